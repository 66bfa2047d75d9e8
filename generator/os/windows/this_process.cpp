// os/this_process.hpp on Windows.
#include "os/this_process.hpp"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "os/windows/calls.hpp"

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();  // NOLINT(readability-identifier-naming)

namespace kiln::detail::os {
namespace {

// Windows names no main thread, but that one loads the program and the libraries that it links.
const DWORD loading_thread = GetCurrentThreadId();

HMODULE module_at(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<const wchar_t*>(address), &module);
  return module;
}

std::filesystem::path file_of(HMODULE module) {
  return text_from([&](wchar_t* text, DWORD room) { return GetModuleFileNameW(module, text, room); });
}

/// Null unless standard error goes to a console.
HANDLE error_console() {
  DWORD mode = 0;
  HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
  return _isatty(_fileno(stderr)) != 0 && GetConsoleMode(stream, &mode) != FALSE ? stream : nullptr;
}

}  // namespace

std::string environment_text(const char* name, std::string_view fallback) {
  const std::filesystem::path key = name;
  const std::wstring value =
      text_from([&](wchar_t* text, DWORD room) { return GetEnvironmentVariableW(key.c_str(), text, room); });
  return value.empty() ? std::string(fallback) : text_of(value);
}

// It also reaches the C library's copy of the environment, which SetEnvironmentVariable would not.
void set_environment_default(const char* name, const char* value) {
  if (environment_text(name).empty()) _putenv_s(name, value);
}

std::filesystem::path user_cache_folder() { return path_of(environment_text("LOCALAPPDATA")); }

std::int64_t process_id() { return GetCurrentProcessId(); }

std::size_t usable_cores() {
  DWORD_PTR allowed = 0, present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  return std::max(1, std::popcount(allowed));
}

std::optional<std::size_t> terminal_columns() {
  HANDLE console = error_console();
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (console == nullptr || GetConsoleMode(console, &mode) == FALSE ||
      SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) == FALSE ||
      GetConsoleScreenBufferInfo(console, &screen) == FALSE) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void write_to_standard_error(const std::string& text) {
  // A console would show the bytes in its own code page.
  if (HANDLE console = error_console()) {
    const std::wstring wide = path_of(text);
    WriteConsoleW(console, wide.data(), piece_of(wide.size()), nullptr, nullptr);
  } else {
    std::fputs(text.c_str(), stderr);
  }
}

void pass_output_unchanged() {
  static const UINT code_page = GetConsoleOutputCP();
  std::atexit([] { SetConsoleOutputCP(code_page); });
  SetConsoleOutputCP(CP_UTF8);
  _setmode(_fileno(stdout), _O_BINARY);
}

MappingCount count_memory_mappings() { return {}; }

std::filesystem::path program_path() { return file_of(nullptr); }

std::filesystem::path module_path(const void* address) {
  HMODULE module = module_at(address);
  return module == nullptr ? std::filesystem::path() : file_of(module);
}

bool is_in_plug_in() {
  HMODULE module = module_at(&loading_thread);
  const std::filesystem::path name = file_of(module).stem();
  return module != GetModuleHandleW(nullptr) && name != "kiln" && name != "libkiln";
}

void watch_for_forks() {}
bool has_lost_threads() noexcept { return RtlDllShutdownInProgress() != FALSE; }

// It is still 0 while the statics of files that were linked earlier are made.
bool is_main_thread() { return loading_thread == 0 || loading_thread == GetCurrentThreadId(); }

std::uintptr_t stack_floor() {
  ULONG_PTR low = 0, high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  return low;
}

// Ctrl-C starts a thread of its own.
bool is_interrupting() { return false; }

// A driver's statics outlast the program's, and go only once `has_lost_threads` holds.
bool is_exiting() { return false; }

}  // namespace kiln::detail::os
