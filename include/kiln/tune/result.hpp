#pragma once

#include <kiln/ir/error.hpp>
#include <kiln/runtime/event.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// One value for each parameter of a search space.
class Configuration {
 public:
  struct Setting {
    std::string name;
    int value = 0;
    friend bool operator==(const Setting&, const Setting&) = default;
  };

  explicit Configuration(std::vector<Setting> settings) noexcept;

  /// The value of a parameter. Throws a `UsageError` that lists the names if there is no such parameter.
  [[nodiscard]] int operator[](std::string_view name) const;
  /// In the order of the search space.
  [[nodiscard]] const std::vector<Setting>& settings() const noexcept { return settings_; }
  /// Such as "group=64 unroll=4".
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Configuration&, const Configuration&) = default;

 private:
  std::vector<Setting> settings_;
};

/// How a trial ended. Later releases may add causes of failure.
enum class TrialStatus : std::uint8_t {
  ok,
  unsupported,   ///< It exceeds a limit of the device, or needs a feature that the device lacks.
  build_failed,  ///< Kiln could not record it, or the driver could not build it.
  run_failed,    ///< Its launch was refused or ended in an error.
  wrong_result,  ///< Its result differs from the reference, or it wrote nothing.
};

/// Such as "wrong result".
[[nodiscard]] std::string_view to_string(TrialStatus status) noexcept;

/// What became of one configuration.
struct Trial {
  Configuration configuration;
  TrialStatus status = TrialStatus::ok;
  double seconds = 0;  ///< On the device, for one launch. Infinite if the trial failed.
  std::string cause;   ///< Why it failed, or else empty.

  [[nodiscard]] bool ok() const noexcept { return status == TrialStatus::ok; }
};

/// No configuration passed. The message gives the first causes.
class TuneError : public Error {
 public:
  explicit TuneError(std::vector<Trial> trials);
  [[nodiscard]] const std::vector<Trial>& trials() const noexcept { return *trials_; }

 private:
  std::shared_ptr<const std::vector<Trial>> trials_;  // Shared, so that copying the exception cannot throw.
};

namespace detail::tuning {
struct Findings;
}

/// The winner of a search, and all its trials. Immutable and cheap to copy; it keeps the winner's arrays
/// alive.
class TuneResult {
 public:
  explicit TuneResult(std::shared_ptr<const detail::tuning::Findings> findings) noexcept;

  /// The winner's value of a parameter.
  [[nodiscard]] int operator[](std::string_view name) const { return winner().configuration[name]; }
  /// Queues the winner on the caller's own arrays.
  Event launch() const;  // NOLINT(modernize-use-nodiscard)

  /// The fastest trial that passed.
  [[nodiscard]] const Trial& winner() const noexcept;
  /// Every trial, in the order made. The first is the default configuration's.
  [[nodiscard]] const std::vector<Trial>& trials() const noexcept;
  /// The winner's OpenCL C.
  [[nodiscard]] const std::string& source() const noexcept;

 private:
  std::shared_ptr<const detail::tuning::Findings> findings_;
};

}  // namespace kiln
