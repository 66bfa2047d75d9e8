#include "validate/process.hpp"

#include "io/descriptor.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace kiln::detail {
namespace {

/// Passes on the result of a system call, or throws if it failed.
auto system_call(const char* name, const auto& call) {
  const auto result = uninterrupted(call);
  if (result < 0) throw std::system_error(errno, std::generic_category(), name);
  return result;
}

/// Unlike a pipe, a file never blocks its writer nor raises SIGPIPE in the host.
class MemoryFile {
 public:
  int descriptor() const { return file_.get(); }

  /// Leaves the position at the start, where the child begins to read.
  void fill(std::string_view text) const {
    for (std::size_t done = 0; done < text.size();) {
      const std::string_view rest = text.substr(done);
      done += system_call(
          "pwrite", [&] { return pwrite(descriptor(), rest.data(), rest.size(), static_cast<off_t>(done)); });
    }
  }

  std::string contents() const {
    std::string text;
    std::array<char, 16384> block{};
    const auto read_block = [&] {
      return pread(descriptor(), block.data(), block.size(), static_cast<off_t>(text.size()));
    };
    while (const auto count = system_call("pread", read_block)) text.append(block.data(), count);
    return text;
  }

 private:
  Descriptor file_{system_call("memfd_create", [] { return memfd_create("kiln", MFD_CLOEXEC); })};
};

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

}  // namespace

pid_t spawn(std::vector<std::string> command, const SpawnOptions& options) {
  const std::vector<char*> arguments = pointers_to(command);
  std::vector<std::string> environment = whole_environment();
  const std::vector<char*> variables = pointers_to(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  int failure = options.leads_group ? posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) : 0;
  for (const auto [from, to] : options.redirections) {
    if (failure == 0) failure = posix_spawn_file_actions_adddup2(&actions, from, to);
  }
  pid_t child = 0;
  if (failure == 0) {
    const auto start = options.searches_path ? posix_spawnp : posix_spawn;
    failure = start(&child, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  return child;
}

ProcessResult run_process(std::vector<std::string> command, std::string_view input) {
  const MemoryFile in, out, errors;
  in.fill(input);
  const pid_t child = spawn(std::move(command), {.redirections = {{in.descriptor(), STDIN_FILENO},
                                                                  {out.descriptor(), STDOUT_FILENO},
                                                                  {errors.descriptor(), STDERR_FILENO}},
                                                 .searches_path = true});
  int status = 0;
  system_call("waitpid (SIGCHLD must not be ignored)", [&] { return waitpid(child, &status, 0); });
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .output = out.contents(),
          .errors = errors.contents()};
}

}  // namespace kiln::detail
