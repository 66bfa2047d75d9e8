// The time from starting a process to its first result, with the caches cold and warm.
#include <algorithm>
#include <chrono>
#include <sstream>

#include "../support/files.hpp"
#include "bench.hpp"
#include "os/process.hpp"

namespace {

/// Starts start/main.cpp again and again, with Kiln's cache and the drivers' in a folder of its own.
class Starter {
 public:
  Starter(const kiln::Queue& queue, std::string library, std::string limit, bool cold)
      : device_(queue.device().name()), library_(std::move(library)), limit_(std::move(limit)), cold_(cold) {}

  double operator()() {
    const std::string caches = folder_.path + "/caches";
    if (cold_) std::filesystem::remove_all(caches);
    std::filesystem::create_directories(caches);
    const std::vector<std::string> command({"env", "KILN_CACHE_LIMIT=" + limit_, "KILN_CACHE_DIR=" + caches,
                                            "XDG_CACHE_HOME=" + caches, "POCL_CACHE_DIR=" + caches + "/pocl",
                                            "CUDA_CACHE_PATH=" + caches + "/cuda", KILN_FIRST_RESULT,
                                            library_, device_});
    const double started = now();
    const auto run = kiln::detail::os::run_process(command, "");
    whole = std::min(whole, now() - started);
    double opened = 0, result = 0;
    bench::require(
        run.exit_code == 0 && run.crash.empty() && std::istringstream(run.output) >> opened >> result,
        "the " + library_ + " program failed: " + run.errors);
    from_queue = std::min(from_queue, result - opened);
    return result - started;
  }

  // The least so far.
  double from_queue = 1e9;
  double whole = 1e9;

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  kiln::test::TemporaryFolder folder_;
  std::string device_, library_, limit_;
  bool cold_;
};

bench::Result compare_starts(int rounds, Starter ours, Starter peer, const std::string& peer_name) {
  const std::vector<double> times = bench::best_times(rounds, {std::ref(ours), std::ref(peer)});
  return {.peer = peer_name,
          .seconds = times[0],
          .peer_seconds = times[1],
          .figures = {{"from the open queue, ms", ours.from_queue * 1e3},
                      {"from the open queue, peer ms", peer.from_queue * 1e3},
                      {"whole process, ms", ours.whole * 1e3},
                      {"whole process, peer ms", peer.whole * 1e3}}};
}

const bench::Add warm_start_row("start warm", [](const kiln::Queue& queue) {
  // A GPU's driver takes far longer to open than the rest, and varies by more than the two sides differ.
  return compare_starts(40, {queue, "kiln", "", false}, {queue, "raw", "", false}, "raw OpenCL, warm")
      .at_least(1);
});

const bench::Add cold_start_row("start cold", [](const kiln::Queue& queue) {
  return compare_starts(5, {queue, "kiln", "", true}, {queue, "kiln", "0", true}, "Kiln, cache off")
      .at_least(1 / 1.1);
});

}  // namespace
