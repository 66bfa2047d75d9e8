// Child processes. A command is a program and its arguments, and no shell reads it.
#pragma once

#include <memory>
#include <vector>

#include "os/file.hpp"

namespace kiln::detail::os {

struct ProcessResult {
  int exit_code = 0;
  std::string crash;  ///< What killed the process, such as "signal 9 (Killed)"; empty if it exited.
  std::string output;
  std::string errors;
};

/// Runs a program to its end, with `input` as its standard input. A bare name is looked for on the path.
ProcessResult run_process(std::vector<std::string> command, std::string_view input);

/// A program that begins with `attach_to_parent`. It is killed when this object or this process ends, and
/// Ctrl-C does not reach it.
class ChildProcess {
 public:
  /// Appends one argument for this process, and one for each handle that the child inherits.
  ChildProcess(std::vector<std::string> command, std::initializer_list<const Handle*> inherited);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Kills it and its own children, without waiting.
  void kill() const;
  /// Kills it if it still runs, and waits. `output` has the last `bytes` that it wrote to either stream.
  ProcessResult finish(std::size_t bytes) {
    ProcessResult result = reap();
    result.output = log_.read_last(bytes);
    return result;
  }

 private:
  struct Identity;

  ProcessResult reap();

  File log_ = File::temporary();
  std::unique_ptr<Identity> identity_;
};

/// Takes the arguments that `ChildProcess` appended, and returns their handles. No others stay open but the
/// standard streams, and a crash leaves no dump and opens no dialog.
std::vector<Handle> attach_to_parent(std::span<char* const> arguments);

}  // namespace kiln::detail::os
