// kiln-worker, in which `tune` runs candidates, so that one that crashes or hangs costs only itself.
#include "os/process.hpp"
#include "tune/workers/job.hpp"
#include "tune/workers/wire.hpp"
#include "tune/workers/worker.hpp"

#include <cstdio>
#include <cstdlib>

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

/// The arguments are Kiln's version, and those that name the parent, the channel and the shared memory.
int worker_main(std::span<char* const> arguments) {
  if (arguments.size() != 4 || arguments[0] != std::string_view(KILN_VERSION)) {
    std::fputs("This is the worker program of Kiln " KILN_VERSION ". Only that version's tune can run it.\n",
               stderr);
    return 2;
  }
  std::vector<os::Handle> handles = os::attach_to_parent(arguments.subspan(1));
  const os::Channel channel(std::move(handles[0]));
  const SharedMemory memory(std::move(handles[1]));
  try {
    serve(assigned_queue(Wire::decode<WorkerSetup>(channel.receive().value_or(""))), channel, memory);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(1);  // The parent kills a worker whose channel has closed, which would hide the status.
  }
  return 0;
}

}  // namespace
}  // namespace kiln::detail::tuning

int main(int argc, char** argv) { return kiln::detail::tuning::worker_main({argv + 1, argv + argc}); }
