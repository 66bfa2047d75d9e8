#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "support/files.hpp"

namespace kiln::test {

/// What reaches the descriptor of `stream` while `action` runs, be it from a driver.
std::string written_to(std::FILE* stream, const auto& action) {
  const std::string path = (std::filesystem::temp_directory_path() / detail::unique_name()).string();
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
  std::string text = read_text(path);
  std::filesystem::remove(path);
  return text;
}

}  // namespace kiln::test
