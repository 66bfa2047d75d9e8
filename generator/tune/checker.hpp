#pragma once

#include <kiln/tune/options.hpp>

#include "tune/launch.hpp"
#include "tune/output.hpp"

#include <optional>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// Decides whether launches give the right result. Unless it is given the results, it learns them from the
/// first launch that runs and writes something.
class Checker {
 public:
  Checker(const Queue& queue, const std::vector<Expected>& expected, std::optional<double> tolerance);

  /// Runs `launch` on copies of its arrays, and says what is wrong with the result, if anything.
  std::optional<std::string> fault(const Program& program, const Launch& launch);

 private:
  /// The outputs before and after a right launch.
  struct Example {
    std::vector<Output> before;
    std::vector<Output> after;
    std::vector<Tolerance> tolerances;
    bool idle_passes = false;  ///< Whether `before` is itself right, within the tolerances.

    [[nodiscard]] std::optional<std::string> difference_from(const std::vector<Output>& actual) const;
  };

  [[nodiscard]] Example example(std::vector<Output> before, std::vector<Output> after) const;
  /// Where doing nothing would pass on the caller's data, checks again with other contents in the outputs.
  std::optional<std::string> fault_if_idle(const Program& program, const Launch& launch,
                                           const Example& given);

  Queue queue_;
  std::optional<double> tolerance_;
  std::optional<Example> given_;      ///< On the caller's data.
  std::optional<Example> scrambled_;  ///< For `fault_if_idle`.
};

}  // namespace kiln::detail::tuning
