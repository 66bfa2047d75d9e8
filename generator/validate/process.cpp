#include "validate/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace kiln::detail {
namespace {

/// Makes a system call, again if a signal interrupts it.
auto system_call(const char* name, auto call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), name);
  }
}

/// Unlike a pipe, a file never blocks its writer nor raises SIGPIPE in the host.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(system_call("memfd_create", [] { return memfd_create("kiln", MFD_CLOEXEC); })) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  /// Leaves the position at the start, where the child begins to read.
  void fill(std::string_view text) const {
    for (std::size_t done = 0; done < text.size();) {
      const std::string_view rest = text.substr(done);
      done += system_call(
          "pwrite", [&] { return pwrite(descriptor_, rest.data(), rest.size(), static_cast<off_t>(done)); });
    }
  }

  std::string contents() const {
    std::string text;
    std::array<char, 16384> block{};
    const auto read_block = [&] {
      return pread(descriptor_, block.data(), block.size(), static_cast<off_t>(text.size()));
    };
    while (const auto count = system_call("pread", read_block)) text.append(block.data(), count);
    return text;
  }

 private:
  int descriptor_;
};

/// A child's standard input, output and error, in the order of their descriptors.
using Streams = std::array<MemoryFile, 3>;

pid_t spawn(std::vector<std::string>& command, const Streams& streams) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int failure = 0;
  for (int i = 0; i < 3 && failure == 0; ++i) {
    failure = posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  }
  pid_t child = 0;
  if (failure == 0)
    failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  return child;
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, std::string_view input) {
  const Streams streams;
  streams[STDIN_FILENO].fill(input);
  const pid_t child = spawn(command, streams);
  int status = 0;
  system_call("waitpid (SIGCHLD must not be ignored)", [&] { return waitpid(child, &status, 0); });
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .output = streams[STDOUT_FILENO].contents(),
          .errors = streams[STDERR_FILENO].contents()};
}

}  // namespace kiln::detail
