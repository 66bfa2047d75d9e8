// The calls in which macOS differs from other POSIX systems.
#include "os/posix/system.hpp"

#include <crt_externs.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/event.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "os/channel.hpp"
#include "os/library.hpp"
#include "os/posix/calls.hpp"
#include "os/this_process.hpp"

namespace kiln::detail::os {

// The system's shared memory can be sized only once, so this is a file whose name is removed at once.
File File::temporary() {
  std::string name = std::filesystem::temp_directory_path() / "kiln-XXXXXX";
  File file(Handle(checked("mkostemp", [&] { return mkostemp(name.data(), O_CLOEXEC); })));
  unlink(name.c_str());
  return file;
}

void File::discard(ByteRange range) const noexcept {
  fpunchhole_t hole{0, 0, static_cast<off_t>(range.offset), static_cast<off_t>(range.size)};
  fcntl(descriptor(*this), F_PUNCHHOLE, &hole);
}

timespec time_written(const struct stat& status) { return status.st_mtimespec; }

std::pair<Channel, Channel> Channel::pair() {
  int ends[2]{};
  checked("socketpair", [&] { return socketpair(AF_UNIX, SOCK_STREAM, 0, ends); });
  // The default of 8 KiB would make a sender wait for its receiver on almost every job.
  const int buffer_bytes = 1 << 18;
  for (const int end : ends) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    for (const int buffer : {SO_SNDBUF, SO_RCVBUF})
      setsockopt(end, SOL_SOCKET, buffer, &buffer_bytes, sizeof(buffer_bytes));
  }
  return {Channel(Handle(ends[0])), Channel(Handle(ends[1]))};
}

std::vector<std::string> whole_environment() {
  std::vector<std::string> variables;
  for (char** variable = *_NSGetEnviron(); variable && *variable; ++variable)
    variables.emplace_back(*variable);
  return variables;
}

void die_with(pid_t parent) {
  std::thread([parent] {
    struct kevent ending{};
    EV_SET(&ending, parent, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr);
    const int events = kqueue();
    uninterrupted([&] { return kevent(events, &ending, 1, &ending, 1, nullptr); });
    _exit(1);
  }).detach();
}

const char* opencl_loader_name() { return "/System/Library/Frameworks/OpenCL.framework/OpenCL"; }

std::filesystem::path user_cache_folder() {
  const std::filesystem::path home = environment_text("HOME");
  return home.empty() ? home : home / "Library/Caches";
}

std::size_t usable_cores() { return std::max(1U, std::thread::hardware_concurrency()); }

MappingCount count_memory_mappings() { return {}; }

std::filesystem::path program_path() { return module_path(address_in_program()); }

std::filesystem::path module_path(const void* address) {
  Dl_info module{};
  if (dladdr(address, &module) == 0 || module.dli_fname[0] != '/') return {};
  std::error_code ignored;
  return std::filesystem::canonical(module.dli_fname, ignored);
}

const void* address_in_program() { return _NSGetMachExecuteHeader(); }

bool is_main_thread() { return pthread_main_np() != 0; }

std::uintptr_t stack_floor() {
  return reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self())) -
         pthread_get_stacksize_np(pthread_self());
}

}  // namespace kiln::detail::os
