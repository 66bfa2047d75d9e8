// What this process can ask about itself: its environment, its limits, its modules and how it is ending.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::detail::os {

/// The value of an environment variable, or `fallback` if it is unset or empty.
std::string environment_text(const char* name, std::string_view fallback = "");
/// Sets a variable for this process and its children, unless it is set already.
void set_environment_default(const char* name, const char* value);
/// Where the user's programs keep their caches. Empty if there is no such place.
std::filesystem::path user_cache_folder();

std::int64_t process_id();
/// How many cores it may run on.
std::size_t usable_cores();
/// The width of the terminal that shows standard error, or nothing if that is no terminal.
std::optional<std::size_t> terminal_columns();
void write_to_standard_error(const std::string& text);
/// Keeps the system from translating standard output's line ends and letters. It is for Kiln's own programs.
void pass_output_unchanged();

struct MappingCount {
  std::ptrdiff_t used = 0;
  std::ptrdiff_t limit = 0;  ///< 0 if there is none, or it is not known.
};
MappingCount count_memory_mappings();

/// The absolute path of the program. Empty if it is not known.
std::filesystem::path program_path();
/// The same for the program or shared library that holds `address`.
std::filesystem::path module_path(const void* address);
/// Whether Kiln is linked into a shared library other than its own, which the host may want to unload.
bool is_in_plug_in();

/// From this call on, `has_lost_threads` is true in a copy that fork() makes of this process.
void watch_for_forks();
/// Whether the drivers' threads are gone: after a fork, or while Windows unloads the libraries of a process
/// that exits.
[[nodiscard]] bool has_lost_threads() noexcept;
bool is_main_thread();
/// The lowest address of this thread's stack, or 0 if it is not known.
std::uintptr_t stack_floor();
/// Whether the caller runs in a handler that has interrupted this thread.
bool is_interrupting();
/// Whether `exit` is among the callers, and so may have destroyed a driver's statics.
bool is_exiting();

}  // namespace kiln::detail::os
