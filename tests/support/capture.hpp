#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "support/files.hpp"

namespace kiln::test {

/// What reaches the descriptor of `stream` while `action` runs, be it from a driver.
std::string written_to(std::FILE* stream, const auto& action) {
  const TemporaryFolder folder;
  const std::string path = folder.path + "/written";
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  REQUIRE(file != nullptr);
  const auto redirect = [stream](int descriptor) {
    std::fflush(stream);
    dup2(descriptor, fileno(stream));
  };
  const int original = dup(fileno(stream));
  const int copy = fileno(file);
  redirect(copy);
  action();
  redirect(original);
  close(original);
  std::fclose(file);
  return read_text(path);
}

}  // namespace kiln::test
