#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "os/process.hpp"
#include "support/files.hpp"

namespace kiln::test {

/// Runs the `kiln` command. It can read `input` as the file /dev/stdin.
inline detail::os::ProcessResult run_kiln(std::vector<std::string> arguments, std::string_view input = "") {
  arguments.insert(arguments.begin(), KILN_COMMAND);
#ifdef _WIN32
  const TemporaryFolder folder;
  write_text(folder.path + "/stdin", std::string(input));
  std::ranges::replace(arguments, "/dev/stdin", folder.path + "/stdin");
#endif
  return detail::os::run_process(std::move(arguments), input);
}

/// Checks that the command failed, printed no result, and named the cause on standard error.
inline void check_refusal(const detail::os::ProcessResult& result, const std::string& cause) {
  CAPTURE(result.errors);
  CAPTURE(cause);
  CHECK(result.crash.empty());
  CHECK(result.exit_code != 0);
  CHECK(result.output.empty());
  CHECK(result.errors.starts_with("kiln: "));
  CHECK(result.errors.find(cause) != std::string::npos);
}

}  // namespace kiln::test
