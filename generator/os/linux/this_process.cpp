// os/this_process.hpp on Linux.
#include "os/this_process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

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

std::string_view environment_text(const char* name, std::string_view fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

void set_environment_default(const char* name, const char* value) { setenv(name, value, 0); }

std::filesystem::path user_cache_folder() {
  const std::filesystem::path caches = environment_text("XDG_CACHE_HOME"), home = environment_text("HOME");
  return !caches.empty() || home.empty() ? caches : home / ".cache";
}

long process_id() { return getpid(); }

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::optional<std::size_t> terminal_columns() {
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

MappingCount count_memory_mappings() {
  std::ifstream maps("/proc/self/maps");
  MappingCount count{.used = std::count(std::istreambuf_iterator<char>(maps), {}, '\n')};
  std::ifstream("/proc/sys/vm/max_map_count") >> count.limit;
  return count;
}

std::filesystem::path program_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::filesystem::path module_path(const void* address) {
  if (Dl_info module{}; dladdr(address, &module) != 0 && module.dli_fname[0] == '/') return module.dli_fname;
  // A relative name says nothing, since the working folder may have changed since it was loaded.
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* dash = nullptr;
    const auto begin = std::strtoull(line.c_str(), &dash, 16), end = std::strtoull(dash + 1, nullptr, 16);
    const std::size_t path = line.find('/');
    if (begin <= wanted && wanted < end && path != std::string::npos) return line.substr(path);
  }
  return {};
}

bool is_in_plug_in() {
  Dl_info own{}, program{};
  return dladdr(reinterpret_cast<void*>(&any_caller), &own) == 0 ||
         dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program) == 0 ||
         (own.dli_fbase != program.dli_fbase &&
          std::string_view(own.dli_fname).find("/libkiln.so") == std::string_view::npos);
}

void watch_for_forks() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool in_forked_child() noexcept { return forked; }
bool is_main_thread() { return gettid() == getpid(); }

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
