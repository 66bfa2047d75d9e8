// os/process.hpp on POSIX systems. It uses posix_spawn, since fork would run the fork handlers of the host's
// drivers.
#include "os/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "os/posix/calls.hpp"
#include "os/posix/system.hpp"

namespace kiln::detail::os {
namespace {

/// Ends with a null.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

/// Pairs of a descriptor here and its number in the child.
using Redirections = std::vector<std::pair<int, int>>;

/// A `ChildProcess` is not looked for on the path, and leads a process group, which keeps Ctrl-C from it.
pid_t spawn(std::vector<std::string>& command, const Redirections& redirections, bool is_child_process) {
  std::vector<std::string> environment = whole_environment();
  const std::vector<char*> arguments = pointers_to(command), variables = pointers_to(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  int failure = is_child_process ? posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) : 0;
  for (const auto& [from, to] : redirections) {
    if (failure == 0) failure = posix_spawn_file_actions_adddup2(&actions, from, to);
  }
  pid_t child = 0;
  const auto start = is_child_process ? posix_spawn : posix_spawnp;
  if (failure == 0)
    failure = start(&child, arguments[0], &actions, &attributes, &arguments[0], &variables[0]);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  return child;
}

ProcessResult result_of(int status) {
  if (!WIFSIGNALED(status)) return {WEXITSTATUS(status), "", "", ""};
  return {0, "signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) + ")", "", ""};
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, std::string_view input) {
  // Unlike a pipe, a file never blocks its writer nor raises SIGPIPE in the host.
  const File in = File::temporary(), out = File::temporary(), errors = File::temporary();
  in.write(input);
  in.seek_to_last(SIZE_MAX);
  const pid_t child =
      spawn(command, {{descriptor(in), 0}, {descriptor(out), 1}, {descriptor(errors), 2}}, false);
  int status = 0;
  checked("waitpid (SIGCHLD must not be ignored)", [&] { return waitpid(child, &status, 0); });
  ProcessResult result = result_of(status);
  result.output = out.read_last(SIZE_MAX);
  result.errors = errors.read_last(SIZE_MAX);
  return result;
}

struct ChildProcess::Identity {
  pid_t id = 0;
};

ChildProcess::ChildProcess(std::vector<std::string> command, std::initializer_list<const Handle*> inherited)
    : identity_(std::make_unique<Identity>()) {
  Redirections redirections{{descriptor(log_), STDOUT_FILENO}, {descriptor(log_), STDERR_FILENO}};
  command.push_back(std::to_string(getpid()));
  for (const Handle* handle : inherited) {
    command.push_back(std::to_string(handle->native()));
    redirections.emplace_back(descriptor(*handle), descriptor(*handle));  // This clears its close-on-exec.
  }
  identity_->id = spawn(command, redirections, true);
}

ChildProcess::~ChildProcess() { reap(); }

void ChildProcess::kill() const {
  // After a fork, or if the host has reaped it, it is not this process's child, and its id may be another's.
  siginfo_t state{};
  const pid_t id = identity_->id;
  if (id != 0 && waitid(P_PID, id, &state, WEXITED | WNOHANG | WNOWAIT) == 0) ::kill(-id, SIGKILL);
}

ProcessResult ChildProcess::reap() {
  kill();
  int status = 0;
  if (const pid_t id = std::exchange(identity_->id, 0))
    uninterrupted([&] { return waitpid(id, &status, 0); });
  return result_of(status);
}

std::vector<Handle> attach_to_parent(std::span<char* const> arguments) {
  const pid_t parent = std::stoi(arguments[0]);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  std::vector<int> open;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", ignored))
    open.push_back(std::stoi(entry.path().filename()));
  std::vector<Handle> handles;
  for (const char* argument : arguments.subspan(1)) {
    const int given = descriptor(handles.emplace_back(std::stoi(argument)));
    fcntl(given, F_SETFD, FD_CLOEXEC);  // A driver's own children must not keep it open after a crash here.
    std::erase(open, given);
  }
  // A pipe or a socket that the parent closes would otherwise stay open for as long as this process lives.
  for (const int other : open) {
    if (other > STDERR_FILENO) close(other);
  }
  die_with(parent);
  if (getppid() != parent) _exit(1);  // The parent died before that call.
  return handles;
}

}  // namespace kiln::detail::os
