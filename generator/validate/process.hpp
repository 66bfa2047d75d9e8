#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

/// The child gets the parent's descriptor `from` as its `to`, even if the two are equal and close on exec.
struct Redirection {
  int from;
  int to;
};

struct SpawnOptions {
  std::vector<Redirection> redirections{};
  bool searches_path = false;  ///< For a program whose name has no slash.
  bool leads_group = false;    ///< In a process group of its own, it gets no Ctrl-C from the terminal.
};

/// Starts a program, with no shell. Throws `std::system_error` if it cannot.
pid_t spawn(std::vector<std::string> command, const SpawnOptions& options);

struct ProcessResult {
  int exit_code = 0;
  int signal = 0;  ///< The signal that killed the process, or 0.
  std::string output;
  std::string errors;
};

/// Runs a program to its end, with no shell and with `input` as its standard input.
/// Throws `std::system_error` if it cannot be run.
ProcessResult run_process(std::vector<std::string> command, std::string_view input);

}  // namespace kiln::detail
