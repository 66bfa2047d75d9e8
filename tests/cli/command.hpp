#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "validate/process.hpp"

namespace kiln::test {

/// Runs the `kiln` command. It can read `input` as the file /dev/stdin.
inline detail::ProcessResult run_kiln(std::vector<std::string> arguments, std::string_view input = "") {
  arguments.insert(arguments.begin(), KILN_COMMAND);
  return detail::run_process(std::move(arguments), input);
}

/// Checks that the command failed, printed no result, and named the cause on standard error.
inline void check_refusal(const detail::ProcessResult& result, const std::string& cause) {
  CAPTURE(result.errors);
  CAPTURE(cause);
  CHECK(result.signal == 0);
  CHECK(result.exit_code != 0);
  CHECK(result.output.empty());
  CHECK(result.errors.starts_with("kiln: "));
  CHECK(result.errors.find(cause) != std::string::npos);
}

}  // namespace kiln::test
