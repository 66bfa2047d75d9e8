// What `kiln tune` does with T1 problem files.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace kiln::cli {

/// The command line. What is empty or 0 was not given.
struct ProblemRequest {
  std::string problem;
  std::string output;
  std::string header;
  std::string journal;
  std::string strategy;
  std::string seconds;
  std::string tolerance;
  std::vector<std::string> priors;
  std::uint64_t trials = 0;
  std::uint64_t seed = 0;
  std::uint64_t workers = 0;
  std::uint64_t build_seconds = 0;
  std::uint64_t run_seconds = 0;
  bool no_poison = false;
  bool progress = false;

  friend bool operator==(const ProblemRequest&, const ProblemRequest&) = default;
};

/// The number of valid configurations.
std::uint64_t count_problem(const std::string& path);

/// Searches, writes T4 and the header, and prints the winner.
void tune_problem(const ProblemRequest& request, std::ostream& out, bool json);

/// Writes a first problem for a kernel of the `source` file. `kernel` and `output` may be empty.
void write_first_problem(const std::string& source, const std::string& kernel, const std::string& output,
                         std::ostream& out, bool json);

}  // namespace kiln::cli
