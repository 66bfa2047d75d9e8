// os/this_process.hpp on POSIX systems.
#include "os/this_process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <cstdlib>

#include "os/posix/system.hpp"

namespace kiln::detail::os {
namespace {

// Set only in a new child, which has one thread. Reading it is cheaper than the system call in getpid().
bool forked = false;

/// Whether `test` holds for a frame of this thread's stack.
bool any_caller(bool (*test)(_Unwind_Context*)) {
  std::pair search{test, false};
  const auto visit = [](_Unwind_Context* frame, void* state) {
    auto& [holds, found] = *static_cast<decltype(search)*>(state);
    found = holds(frame);
    return found ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &search);
  return search.second;
}

}  // namespace

std::string environment_text(const char* name, std::string_view fallback) {
  const char* const value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : fallback);
}

void set_environment_default(const char* name, const char* value) { setenv(name, value, 0); }

std::int64_t process_id() { return getpid(); }

std::optional<std::size_t> terminal_columns() {
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

void write_to_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

void pass_output_unchanged() {}

bool is_in_plug_in() {
  Dl_info own{}, program{};
  return dladdr(reinterpret_cast<void*>(&any_caller), &own) == 0 ||
         dladdr(address_in_program(), &program) == 0 ||
         (own.dli_fbase != program.dli_fbase &&
          std::string_view(own.dli_fname).find("/libkiln.") == std::string_view::npos);
}

void watch_for_forks() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool has_lost_threads() noexcept { return forked; }

bool is_interrupting() {
  return any_caller([](_Unwind_Context* frame) {
    int was_interrupted = 0;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    return was_interrupted != 0;
  });
}

bool is_exiting() {
  return any_caller([](_Unwind_Context* frame) {
    Dl_info function{};
    return dladdr(reinterpret_cast<void*>(_Unwind_GetRegionStart(frame)), &function) != 0 &&
           function.dli_sname != nullptr && std::string_view(function.dli_sname) == "exit";
  });
}

}  // namespace kiln::detail::os
