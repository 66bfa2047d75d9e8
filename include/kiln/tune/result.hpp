// What a search returns: its winner and its trials.
#pragma once

#include <kiln/ir/error.hpp>
#include <kiln/runtime/event.hpp>
#include <kiln/tune/configuration.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

class Candidate;

/// How a trial ended. Later releases may add causes of failure.
enum class TrialStatus : std::uint8_t {
  ok,            ///< It gave the right result, and was timed.
  unsupported,   ///< It exceeds a limit of the device, or needs a feature that the device lacks.
  build_failed,  ///< Kiln could not record it, or the driver could not build it.
  run_failed,    ///< Its launch was refused or ended in an error.
  wrong_result,  ///< Its result differs from the reference, it wrote nothing, or it wrote out of bounds.
  crashed,       ///< It killed the process that built or ran it.
  timed_out,     ///< It was stopped at a time limit.
};

/// Such as "wrong result".
[[nodiscard]] std::string_view to_string(TrialStatus status) noexcept;

/// What became of one configuration.
struct Trial {
  Configuration configuration;           ///< What was tried.
  TrialStatus status = TrialStatus::ok;  ///< How it ended.
  double seconds = 0;                    ///< The fastest run on the device. Infinite if the trial failed.
  std::string cause;                     ///< Why it failed, or else empty.

  int runs = 0;            ///< Timed runs; fewer than asked for if it was clearly losing.
  bool built = false;      ///< Whether it went to the driver, and so counts against the budget.
  bool duplicate = false;  ///< Whether it has the launches of an earlier trial, and took that one's result.
  bool resumed = false;    ///< Whether it was read from the journal.
  int device = 0;          ///< The position in `TuneOptions::devices` of the device that ran it.
  int rank = 0;            ///< The process of the team that ran it.
  double elapsed = 0;      ///< Seconds of searching when it ended.

  [[nodiscard]] bool ok() const noexcept { return status == TrialStatus::ok; }  ///< Whether it passed.
};

/// One of the fastest configurations, measured again in turns with the others. Times are in seconds.
struct Finalist {
  Configuration configuration;  ///< What was measured.
  double median = 0;            ///< Of its runs; the least wins.
  double fastest = 0;           ///< Its shortest run.
  double slowest = 0;           ///< Its longest run.
  double spread = 0;            ///< The distance between the quartiles, over the median.
  int runs = 0;                 ///< How often it was timed.
};

/// No configuration passed. The message gives the first causes.
class TuneError : public Error {
 public:
  explicit TuneError(std::vector<Trial> trials);  ///< Makes the message from the trials.
  [[nodiscard]] const std::vector<Trial>& trials() const noexcept { return *trials_; }  ///< All that failed.

 private:
  std::shared_ptr<const std::vector<Trial>> trials_;  // Shared, so that copying the exception cannot throw.
};

namespace detail::tuning {
struct ResultData;
}

/// A search's winner and all its trials. Immutable and cheap to copy; it keeps the winner's arrays alive.
class TuneResult {
 public:
  /// For Kiln's own layers.
  explicit TuneResult(std::shared_ptr<const detail::tuning::ResultData> data) noexcept;

  /// The winner's value of a parameter. Throws a `UsageError` if there is no such parameter.
  [[nodiscard]] int operator[](std::string_view name) const { return winner().configuration[name]; }
  /// Queues the winner on the caller's own arrays.
  Event launch() const;

  /// The trial of the first finalist.
  [[nodiscard]] const Trial& winner() const noexcept;
  /// The winner's launches.
  [[nodiscard]] const Candidate& candidate() const noexcept;
  /// At least one; the least median comes first.
  [[nodiscard]] const std::vector<Finalist>& finalists() const noexcept;
  /// Every trial, in the order proposed. The first is the default configuration's.
  [[nodiscard]] const std::vector<Trial>& trials() const noexcept;
  /// The winner's OpenCL C.
  [[nodiscard]] const std::string& source() const noexcept;

 private:
  std::shared_ptr<const detail::tuning::ResultData> data_;
};

}  // namespace kiln
