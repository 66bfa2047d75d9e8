// How a system call is retried and checked.
#pragma once

#include <cerrno>
#include <system_error>

#include "os/file.hpp"

namespace kiln::detail::os {

inline int descriptor(const Handle& handle) { return static_cast<int>(handle.native()); }

/// Makes a system call, and repeats it if a signal interrupts it.
auto uninterrupted(const auto& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// The same, but throws if the call fails.
auto checked(const char* name, const auto& call) {
  const auto result = uninterrupted(call);
  if (result < 0) throw std::system_error(errno, std::generic_category(), name);
  return result;
}

}  // namespace kiln::detail::os
