// os/process.hpp on Linux. It uses posix_spawn, since fork would run the fork handlers of the host's drivers.
#include "os/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "os/linux/calls.hpp"

namespace kiln::detail::os {
namespace {

/// This process's environment. Khronos's ICD loader cuts OCL_ICD_FILENAMES in place at each colon, which
/// would leave a child only the first driver; the pieces still follow each other where the process got them.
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

std::string last_bytes(const File& file, std::size_t bytes = SIZE_MAX) {
  const auto size = static_cast<std::size_t>(lseek(descriptor(file), 0, SEEK_END));
  lseek(descriptor(file), static_cast<off_t>(size - std::min(size, bytes)), SEEK_SET);
  return file.read(bytes);
}

std::string crash_of(int status) {
  if (!WIFSIGNALED(status)) return "";
  return "signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) + ")";
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, std::string_view input) {
  // Unlike a pipe, a file never blocks its writer nor raises SIGPIPE in the host.
  const File in = File::temporary(), out = File::temporary(), errors = File::temporary();
  in.write(input);
  lseek(descriptor(in), 0, SEEK_SET);
  const pid_t child =
      spawn(command, {{descriptor(in), 0}, {descriptor(out), 1}, {descriptor(errors), 2}}, false);
  int status = 0;
  checked("waitpid (SIGCHLD must not be ignored)", [&] { return waitpid(child, &status, 0); });
  return {WEXITSTATUS(status), crash_of(status), last_bytes(out), last_bytes(errors)};
}

ChildProcess::ChildProcess(std::vector<std::string> command, std::initializer_list<const Handle*> inherited) {
  Redirections redirections{{descriptor(log_), STDOUT_FILENO}, {descriptor(log_), STDERR_FILENO}};
  command.push_back(std::to_string(getpid()));
  for (const Handle* handle : inherited) {
    command.push_back(std::to_string(handle->native()));
    redirections.emplace_back(descriptor(*handle), descriptor(*handle));  // This clears its close-on-exec.
  }
  id_ = spawn(command, redirections, true);
}

void ChildProcess::kill() const {
  // After a fork, or if the host has reaped it, it is not this process's child, and its id may be another's.
  siginfo_t state{};
  const auto id = static_cast<pid_t>(id_);
  if (id != 0 && waitid(P_PID, id, &state, WEXITED | WNOHANG | WNOWAIT) == 0) ::kill(-id, SIGKILL);
}

ProcessResult ChildProcess::finish(std::size_t bytes) {
  const int status = reap();
  return {WEXITSTATUS(status), crash_of(status), last_bytes(log_, bytes), ""};
}

int ChildProcess::reap() {
  kill();
  int status = 0;
  if (id_ != 0) uninterrupted([&] { return waitpid(static_cast<pid_t>(id_), &status, 0); });
  id_ = 0;
  return status;
}

std::vector<Handle> attach_to_parent(std::span<char* const> arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != std::stoi(arguments[0])) _exit(1);  // The parent died before that call.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  std::vector<int> open;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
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
  return handles;
}

}  // namespace kiln::detail::os
