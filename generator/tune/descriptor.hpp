#pragma once

#include <kiln/ir/error.hpp>

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace kiln::detail::tuning {

inline std::string error_text(int code) { return std::generic_category().message(code); }

/// Makes a system call, again if a signal interrupts it.
auto uninterrupted(const auto& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// Passes on the result of a system call, or throws if it failed.
template <class Result>
Result succeeded(Result result, const char* action) {
  if (result < 0) throw Error(std::string("tune: ") + action + " failed: " + error_text(errno));
  return result;
}

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace kiln::detail::tuning
