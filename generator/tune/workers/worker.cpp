#include "tune/workers/worker.hpp"

#include "runtime/text.hpp"
#include "tune/system_errors.hpp"
#include "tune/workers/executor.hpp"
#include "tune/workers/job.hpp"
#include "tune/workers/wire.hpp"
#include "validate/process.hpp"

#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace kiln::detail::tuning {

namespace {

class WorkerProcess final : public Worker {
 public:
  WorkerProcess(std::pair<Channel, Channel> ends, const std::string& program, int memory)
      : Worker(std::move(ends.first)),
        output_(succeeded(memfd_create("kiln-worker-output", MFD_CLOEXEC), "making a worker's log")) {
    const int socket = ends.second.descriptor();
    const int log = output_.get();
    try {
      // Ctrl-C must not reach it, as that would look like a crash of its candidate.
      id_ = spawn(
          {program, KILN_VERSION, join(getpid()), join(socket), join(memory)},
          {.redirections = {{socket, socket}, {memory, memory}, {log, STDOUT_FILENO}, {log, STDERR_FILENO}},
           .leads_group = true});
    } catch (const std::system_error& error) {
      throw Error(join("tune: cannot start the worker program ", program, ": ", error.code().message(),
                       isolation_remedy));
    }
  }

  ~WorkerProcess() override { reap(); }

  void stop() override {
    // It is no child of a forked process, nor of a host that has reaped it, and its id may be another's by
    // now.
    siginfo_t state{};
    if (id_ != 0 && waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) == 0) kill(-id_, SIGKILL);
  }

  std::string wait_for_end() override {
    const int status = reap();
    const std::string end = WIFSIGNALED(status) ? join("died of signal ", WTERMSIG(status), " (",
                                                       strsignal(WTERMSIG(status)), ")")
                                                : join("exited with status ", WEXITSTATUS(status));
    std::string tail(1000, '\0');
    const off_t first = std::max<off_t>(0, lseek(output_.get(), 0, SEEK_END) - std::ssize(tail));
    tail.resize(std::max<ssize_t>(0, pread(output_.get(), tail.data(), tail.size(), first)));
    tail.erase(tail.find_last_not_of('\n') + 1);
    return tail.empty() ? end : join(end, ", after writing: ", tail);
  }

 private:
  int reap() {
    stop();
    int status = 0;
    if (id_ != 0) uninterrupted([&] { return waitpid(id_, &status, 0); });
    id_ = 0;
    return status;
  }

  Descriptor output_;
  pid_t id_ = 0;
};

class WorkerThread final : public Worker {
 public:
  WorkerThread(std::pair<Channel, Channel> ends, const Queue& queue, int memory)
      : Worker(std::move(ends.first)), thread_([this, queue, memory, end = std::move(ends.second)] {
          try {
            serve(queue, end, memory);
          } catch (const std::exception& error) {
            failure_ = error.what();
          }
        }) {}

  ~WorkerThread() override { wait(); }

  void stop() override { channel().hang_up(); }

  std::string wait_for_end() override {
    wait();
    return "failed: " + failure_;
  }

 private:
  void wait() {
    stop();
    if (thread_.joinable()) thread_.join();
  }

  std::string failure_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Worker> start_process(const std::string& program, const Device& device,
                                      const BuildOptions& options, int memory) {
  std::vector<Device> all = devices();
  std::erase_if(all, [&](const Device& other) { return other.name() != device.name(); });
  const auto found = std::ranges::find(all, device);
  if (found == all.end()) {
    throw UsageError(join("tune: another process cannot reach a sub-device, such as this ",
                          device_text(device), isolation_remedy));
  }
  auto worker = std::make_unique<WorkerProcess>(Channel::pair(), program, memory);
  worker->channel().send(Wire::encode(WorkerSetup{static_cast<std::size_t>(found - all.begin()),
                                                  device.name(), options.math, options.flags}));
  return worker;
}

std::unique_ptr<Worker> start_thread(const Queue& queue, int memory) {
  return std::make_unique<WorkerThread>(Channel::pair(), queue, memory);
}

}  // namespace kiln::detail::tuning
