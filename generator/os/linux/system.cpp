// The calls in which Linux differs from other POSIX systems.
#include "os/posix/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "os/channel.hpp"
#include "os/library.hpp"
#include "os/posix/calls.hpp"
#include "os/this_process.hpp"

namespace kiln::detail::os {

File File::temporary() {
  return File(Handle(checked("memfd_create", [] { return memfd_create("kiln", MFD_CLOEXEC); })));
}

void File::discard(ByteRange range) const noexcept {
  fallocate(descriptor(*this), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(range.offset),
            static_cast<off_t>(range.size));
}

timespec time_written(const struct stat& status) { return status.st_mtim; }

std::pair<Channel, Channel> Channel::pair() {
  int ends[2]{};
  checked("socketpair", [&] { return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); });
  return {Channel(Handle(ends[0])), Channel(Handle(ends[1]))};
}

// Khronos's ICD loader cuts OCL_ICD_FILENAMES in place at each colon, which would leave a child only the
// first driver. The pieces still follow each other where the process got them.
std::vector<std::string> whole_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; variable && *variable; ++variable) variables.emplace_back(*variable);
  const auto drivers = std::ranges::find_if(
      variables, [](const std::string& one) { return one.starts_with("OCL_ICD_FILENAMES="); });
  if (drivers == variables.end()) return variables;
  std::ifstream original("/proc/self/environ");
  std::string piece;
  while (std::getline(original, piece, '\0') && piece != *drivers) continue;
  while (std::getline(original, piece, '\0') && piece.find('=') == std::string::npos) *drivers += ':' + piece;
  return variables;
}

void die_with(pid_t /*parent*/) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

const char* opencl_loader_name() { return "libOpenCL.so.1"; }

std::filesystem::path user_cache_folder() {
  const std::filesystem::path caches = environment_text("XDG_CACHE_HOME"), home = environment_text("HOME");
  return !caches.empty() || home.empty() ? caches : home / ".cache";
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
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

const void* address_in_program() { return reinterpret_cast<const void*>(getauxval(AT_PHDR)); }

bool is_main_thread() { return gettid() == getpid(); }

std::uintptr_t stack_floor() {
  thread_local void* floor = nullptr;  // For the main thread, finding it reads a file.
  if (pthread_attr_t attributes; floor == nullptr && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &floor, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return reinterpret_cast<std::uintptr_t>(floor);
}

}  // namespace kiln::detail::os
