// Starts and stops a worker, as a process or as a thread.
#include "tune/workers/worker.hpp"

#include "os/process.hpp"
#include "runtime/text.hpp"
#include "tune/workers/job.hpp"
#include "tune/workers/wire.hpp"

#include <algorithm>
#include <thread>

namespace kiln::detail::tuning {

namespace {

class WorkerProcess final : public Worker {
 public:
  WorkerProcess(std::pair<os::Channel, os::Channel> ends, const std::string& program,
                const SharedMemory& memory)
      : Worker(std::move(ends.first)), process_({program, KILN_VERSION}, {&ends.second, &memory.handle()}) {}

  void stop() override { process_.kill(); }

  std::string wait_for_end() override {
    auto [code, crash, output, errors] = process_.finish(1000);
    const std::string end = crash.empty() ? join("exited with status ", code) : "died of " + crash;
    output.erase(output.find_last_not_of('\n') + 1);
    return output.empty() ? end : join(end, ", after writing: ", output);
  }

 private:
  os::ChildProcess process_;
};

class WorkerThread final : public Worker {
 public:
  WorkerThread(std::pair<os::Channel, os::Channel> ends, const Queue& queue, const SharedMemory& memory)
      : Worker(std::move(ends.first)), thread_([this, queue, &memory, end = std::move(ends.second)] {
          try {
            serve(queue, end, memory);
          } catch (const std::exception& error) {
            failure_ = error.what();
          }
        }) {}

  ~WorkerThread() override { wait_for_end(); }

  void stop() override { hang_up(); }

  std::string wait_for_end() override {
    stop();
    if (thread_.joinable()) thread_.join();
    return "failed: " + failure_;
  }

 private:
  std::string failure_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Worker> start_process(const std::string& program, const Device& device,
                                      const BuildOptions& options, const SharedMemory& memory) {
  std::vector<Device> all = devices();
  std::erase_if(all, [&](const Device& other) { return other.name() != device.name(); });
  const auto found = std::ranges::find(all, device);
  if (found == all.end()) {
    throw UsageError(join("tune: another process cannot reach a sub-device, such as this ",
                          device_text(device), isolation_remedy));
  }
  try {
    auto worker = std::make_unique<WorkerProcess>(os::Channel::pair(), program, memory);
    worker->channel().send(Wire::encode(WorkerSetup{static_cast<std::size_t>(found - all.begin()),
                                                    device.name(), options.math, options.flags}));
    return worker;
  } catch (const std::system_error& error) {
    throw Error(join("tune: cannot start the worker program ", program, ": ", error.code().message(),
                     isolation_remedy));
  }
}

std::unique_ptr<Worker> start_thread(const Queue& queue, const SharedMemory& memory) {
  return std::make_unique<WorkerThread>(or_complain("tune: connecting to a worker failed", os::Channel::pair),
                                        queue, memory);
}

}  // namespace kiln::detail::tuning
