// How a call to Windows gets its handles and its texts, and is checked.
#pragma once

#include <windows.h>

#include <string>
#include <system_error>

#include "os/file.hpp"

namespace kiln::detail::os {

inline HANDLE raw(const Handle& handle) { return reinterpret_cast<HANDLE>(handle.native()); }

[[noreturn]] inline void throw_last_error(const char* name) {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), name);
}

inline void check(const char* name, BOOL succeeded) {
  if (succeeded == FALSE) throw_last_error(name);
}

/// Takes the result of a call that makes a handle. Some of them fail with null, and some with -1.
inline Handle own(const char* name, HANDLE made) {
  if (made == nullptr || made == INVALID_HANDLE_VALUE) throw_last_error(name);
  return Handle(reinterpret_cast<std::intptr_t>(made));
}

/// The most that one read or write is asked for.
inline DWORD piece_of(std::size_t bytes) { return static_cast<DWORD>(std::min<std::size_t>(bytes, 1 << 30)); }

/// Calls a function that fills a buffer of the given length with a text, and returns the length of that text.
/// Empty if it fails.
std::wstring text_from(const auto& fill) {
  constexpr DWORD longest = 32768;  // Of paths and of environment variables.
  std::wstring text(longest, L'\0');
  const DWORD length = fill(text.data(), longest);
  return text.substr(0, length < longest ? length : 0);
}

/// A name that nothing else on this machine has, and that cannot be guessed.
std::wstring random_name();

}  // namespace kiln::detail::os
