#pragma once

#include <kiln/runtime/queue.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

// It has a `bfloat16` of its own, so it comes before any `using namespace kiln`, also where sources are
// joined.
#ifdef KILN_BENCH_OPENBLAS
#include <cblas.h>
#endif

namespace bench {

// NOLINTBEGIN(readability-redundant-member-init): callers name only some fields.

/// One row of the table. Its ratio is `peer_seconds / seconds`.
struct Result {
  std::string peer;  ///< What Kiln is compared with; "limit" where `peer_seconds` is only an allowance.
  double seconds = 0;
  double peer_seconds = 0;
  std::string target{};                     ///< In words; empty if this device has none.
  bool met = true;                          ///< Whether the target was reached.
  std::map<std::string, double> figures{};  ///< Other measurements, with the unit in the key.
  std::string note{};
  std::string device{};  ///< Left empty, it is the queue's device.

  /// This result, with the target that its ratio be `least` or more.
  [[nodiscard]] Result at_least(double least) const;
};

// NOLINTEND(readability-redundant-member-init)

/// A benchmark checks its results and throws if they are wrong.
using Function = std::function<Result(const kiln::Queue&)>;

enum class Devices : std::uint8_t { all, gpu_only };

struct Benchmark {
  Function measure;
  Devices devices = Devices::all;
};

/// Adds a row: `const bench::Add row("saxpy", measure);` at namespace scope.
struct Add {
  Add(const std::string& name, Function measure, Devices devices = Devices::all);
};

/// All rows, by name.
std::map<std::string, Benchmark>& benchmarks();

bool is_gpu(const kiln::Queue& queue);

/// The least time of each contender, which returns the seconds of one run. After a warm-up they take turns,
/// so that a change in the machine's load or clock falls on all alike.
std::vector<double> best_times(int rounds, const std::vector<std::function<double()>>& contenders);

/// The seconds that `work` takes on the host's clock.
double host_seconds(const std::function<void()>& work);

/// A contender that calls `enqueue` `count` times and then `wait`, and returns the host's seconds for each
/// call. It is one clock for work of several launches, whichever API queues them.
std::function<double()> batched(int count, std::function<void()> enqueue, std::function<void()> wait);

/// OpenBLAS's threads spin for a while after a call, on the cores that the next contender needs. So each on a
/// CPU starts after a pause, and is given the best of its runs in a tenth of a second, or of two. Threads
/// that have slept often wake on one core, and the system takes some time to spread them.
std::function<double()> after_a_rest(const std::function<double()>& timed);

/// Cuts [0, count) into a range for each of the host's threads, and calls `work(begin, end)` on all at once.
/// No range is shorter than `least`, since a thread takes time to start.
void in_parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work,
                 std::size_t least = std::size_t{1} << 17U);

/// Throws `failure` unless `condition` holds.
void require(bool condition, const std::string& failure);

}  // namespace bench
