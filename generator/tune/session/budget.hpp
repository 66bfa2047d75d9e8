// How much searching is allowed, and how much is done.
#pragma once

#include <kiln/tune/options.hpp>
#include <kiln/tune/result.hpp>

#include "tune/stopwatch.hpp"

#include <cstddef>
#include <optional>
#include <string>

namespace kiln::detail::tuning {

class Budget {
 public:
  /// `size` is the number of configurations, if that is known.
  Budget(const TuneOptions& options, std::optional<std::size_t> size, bool has_priors);

  /// Whether every configuration will be tried, so that their order is of no account.
  [[nodiscard]] bool covers_all() const;
  /// The most candidates that may yet be built.
  [[nodiscard]] std::size_t builds_left() const;
  /// How many candidates to choose before any of their results are known.
  [[nodiscard]] std::size_t batch_size(std::size_t workers) const;
  [[nodiscard]] bool is_out_of_time() const;

  void charge(const Trial& trial);

  /// Seconds of searching, with those of the runs that were resumed.
  [[nodiscard]] double elapsed() const { return resumed_seconds_ + stopwatch_.seconds(); }
  /// From 0 to 1.
  [[nodiscard]] double fraction() const;
  /// Such as "12/200".
  [[nodiscard]] std::string count_text() const;

 private:
  std::optional<std::size_t> size_;
  std::optional<std::size_t> trials_;
  std::optional<double> seconds_;
  bool is_quick_;
  std::size_t ended_ = 0;
  std::size_t built_ = 0;
  double resumed_seconds_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace kiln::detail::tuning
