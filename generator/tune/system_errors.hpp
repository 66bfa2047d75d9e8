#pragma once

#include <kiln/ir/error.hpp>

#include <cerrno>
#include <string>
#include <system_error>

namespace kiln::detail::tuning {

inline std::string error_text(int code) { return std::generic_category().message(code); }

/// Passes on the result of a system call, or throws if it failed.
template <class Result>
Result succeeded(Result result, const char* action) {
  if (result < 0) throw Error(std::string("tune: ") + action + " failed: " + error_text(errno));
  return result;
}

}  // namespace kiln::detail::tuning
