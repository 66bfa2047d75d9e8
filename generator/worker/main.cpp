// The program in which `tune` builds and runs candidates, so that one that crashes or hangs costs only
// itself.
#include "tune/workers/executor.hpp"
#include "tune/workers/job.hpp"
#include "tune/workers/wire.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <span>

namespace kiln::detail::tuning {
namespace {

Queue assigned_queue(const WorkerSetup& setup) {
  std::vector<Device> all = devices();
  std::string seen;
  for (const Device& device : all) seen += " '" + device.name() + "'";
  std::erase_if(all, [&](const Device& device) { return device.name() != setup.device_name; });
  if (setup.device >= all.size()) {
    throw Error("it does not see the search's device '" + setup.device_name + "' among [" + seen +
                " ]; has the environment changed since OpenCL was loaded?");
  }
  return Queue(all[setup.device],
               {.build = {.math = setup.math, .flags = setup.flags}, .cache_capacity = 64});
}

/// Or a pipe or a socket that the parent closes would stay open for as long as this process lives.
void close_inherited(int channel, int memory) {
  std::vector<int> open;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    open.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : open) {
    if (descriptor > STDERR_FILENO && descriptor != channel && descriptor != memory) close(descriptor);
  }
}

/// The arguments are Kiln's version, the parent's process id, and the descriptors of the channel and the
/// arena.
int worker_main(std::span<char* const> arguments) {
  if (arguments.size() != 4 || arguments[0] != std::string_view(KILN_VERSION)) {
    std::fputs("This is the worker program of Kiln " KILN_VERSION ". Only that version's tune can run it.\n",
               stderr);
    return 2;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != std::stoi(arguments[1])) return 1;  // The parent died before that.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  const Channel channel{Descriptor(std::stoi(arguments[2]))};
  const int memory = std::stoi(arguments[3]);
  close_inherited(channel.descriptor(), memory);
  // A driver's own children must not keep the channel open when this process dies.
  for (const int descriptor : {channel.descriptor(), memory}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  try {
    serve(assigned_queue(Wire::decode<WorkerSetup>(channel.receive().value_or(""))), channel, memory);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    _exit(1);  // The parent kills a worker whose channel has closed, which would hide the status.
  }
  return 0;
}

}  // namespace
}  // namespace kiln::detail::tuning

int main(int argc, char** argv) { return kiln::detail::tuning::worker_main({argv + 1, argv + argc}); }
