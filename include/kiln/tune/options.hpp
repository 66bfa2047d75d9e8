// The options of a search.
#pragma once

#include <kiln/runtime/slice.hpp>
#include <kiln/tune/candidate.hpp>
#include <kiln/tune/configuration.hpp>
#include <kiln/tune/prior.hpp>
#include <kiln/tune/strategy.hpp>
#include <kiln/tune/team.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

namespace detail::tuning {
struct ExpectedValues;
}

/// What an array or a slice must hold after a candidate has run. The values are copied.
class Expected {
 public:
  /// Throws a `UsageError` unless there is one value for each element.
  template <class T, detail::HostRangeOf<T> Range>
  Expected(const detail::Elements<T>& array, const Range& values)
      : Expected(detail::region_of(array), detail::type_of<T>, std::data(values), std::size(values)) {}

 private:
  friend struct detail::tuning::ExpectedValues;
  Expected(const detail::Region& region, const detail::Type& element, const void* values, std::size_t size);
  explicit Expected(std::shared_ptr<const detail::tuning::ExpectedValues> values)
      : values_(std::move(values)) {}

  std::shared_ptr<const detail::tuning::ExpectedValues> values_;
};

/// Where candidates run.
enum class Isolation : std::uint8_t {
  process,  ///< In worker processes, under time limits. A crash or a hang costs only that candidate.
  none,     ///< On threads of the calling process, for hosts that cannot start another.
};

/// How `tune` searches, checks and times. Set fields by name, in this order, as in `{.trials = 50}`.
struct TuneOptions {
  /// The most configurations to build. Those that are pruned, or that repeat another's launches, are free.
  std::optional<std::size_t> trials{};
  /// No trial starts after this long.
  std::optional<double> seconds{};
  /// By default `make_strategy()`.
  std::shared_ptr<SearchStrategy> strategy{};
  std::uint64_t seed = 0;  ///< For the strategy's random choices.
  /// If not empty, the default configuration and these are tried, and no others.
  std::vector<Configuration> only{};

  /// A trusted launch, whose result stands in for the first configuration's. It does not compete.
  std::optional<Candidate> reference{};
  /// The right results, in place of any reference launch. Arrays that are not listed are not checked.
  std::vector<Expected> expected{};
  /// The relative error allowed in floating-point results; by default the square root of the type's epsilon.
  std::optional<double> tolerance{};
  /// Whether checks may use other contents than the caller's: poison in the outputs that the reference does
  /// not read, and varied numbers in arrays that hold mostly one value.
  bool poison = true;

  /// Timed launches of each candidate that is not clearly losing, of which the fastest counts.
  int repetitions = 5;
  /// The most candidates that are measured again at the end, in turns.
  int finalists = 5;

  Isolation isolation = Isolation::process;  ///< Where candidates run.
  /// Candidates built at once for each device; by default as many as the host's cores and the memory allow.
  std::optional<int> workers{};
  /// The time limit for building a candidate.
  double build_seconds = 120;
  /// The time limit for one run. By default 60 s, and once there is a best time, 50 times that and 5 s more.
  std::optional<double> run_seconds{};
  /// Devices to spread the trials over, as from `identical_devices`; by default the queue's.
  std::vector<Device> devices{};
  /// Other processes to spread the trials over.
  std::shared_ptr<TuneTeam> team{};

  /// A file that gets each trial as it ends, and is kept. By default one in the cache folder, which is
  /// removed when the search ends.
  std::string journal{};
  /// Whether trials in the journal are taken over. If not, and no journal is named, none is written.
  bool resume = true;
  /// Whether to report on standard error: a bar in a terminal, and elsewhere a line for each trial.
  bool progress = false;

  /// Results of other devices and shapes to start from, as in `{"a100.jsonl", "records.json"}`.
  std::vector<Prior> priors{};
  /// Whether a search that has priors ends early: after 25 trials, or after 10 s once it has made 5.
  bool quick = false;
};

/// `device` and all others of the same model and driver.
[[nodiscard]] std::vector<Device> identical_devices(const Device& device);

namespace detail::tuning {
/// Throws a `UsageError` for options that make no sense.
void check_options(const Queue& queue, const TuneOptions& options);
}  // namespace detail::tuning

}  // namespace kiln
