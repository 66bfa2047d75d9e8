#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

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
