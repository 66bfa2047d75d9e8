#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <string>

namespace kiln::test {

/// What reaches the descriptor of `stream` while `action` runs, be it from a driver.
std::string written_to(std::FILE* stream, const auto& action) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  REQUIRE(file != nullptr);
  const auto redirect = [stream](int descriptor) {
    std::fflush(stream);
    dup2(descriptor, fileno(stream));
  };
  const int original = dup(fileno(stream));
  const int copy = fileno(file.get());
  redirect(copy);
  action();
  redirect(original);
  close(original);
  std::string text(static_cast<std::size_t>(lseek(copy, 0, SEEK_END)), '\0');
  REQUIRE(pread(copy, text.data(), text.size(), 0) == std::ssize(text));
  return text;
}

}  // namespace kiln::test
