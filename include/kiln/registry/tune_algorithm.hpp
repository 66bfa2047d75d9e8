// Tunes one of the library's algorithms by name, as the command `kiln tune` does.
#pragma once

#include <kiln/tune/shape.hpp>
#include <kiln/tune/tune.hpp>

namespace kiln {

// The empty initializers let callers name only some fields without a missing-initializer warning.
// NOLINTBEGIN(readability-redundant-member-init)

/// The element type and the budget of `tune_algorithm`.
struct AlgorithmTuneOptions {
  /// For `fft`, "float" or "double". `gemm` also takes "int8", "half", "tf32", "complex_float" and
  /// "complex_double". The others have one record for all types.
  std::string type = "float";
  /// The most configurations to try. With neither limit it is all of them, but `gemm` stops after a minute,
  /// or with priors as `TuneOptions::quick` says.
  std::optional<std::size_t> trials{};
  /// No trial starts after this long.
  std::optional<double> seconds{};
  /// Whether to report on standard error.
  bool progress = false;
  /// Results to start from, beside the algorithm's records for other devices and shapes.
  std::vector<Prior> priors{};
};

// NOLINTEND(readability-redundant-member-init)

namespace detail::algo {
TuneResult tune_registered(const Queue& queue, std::string_view name, const ProblemShape& shape,
                           const AlgorithmTuneOptions& options, const char* worker_clue);
}  // namespace detail::algo

/// Finds the fastest policy of one of Kiln's algorithms on the queue's device, and stores it for later calls.
/// `name` is one that `kiln tune` takes, such as "sort". `shape` is `{m, n, k}` for "gemm", the length for
/// "fft", and else a number of elements from 4096 to 2^30, which is rounded down to a power of two.
inline TuneResult tune_algorithm(const Queue& queue, std::string_view name, const ProblemShape& shape,
                                 const AlgorithmTuneOptions& options = {}) {
  return detail::algo::tune_registered(queue, name, shape, options, detail::tuning::worker_clue);
}

}  // namespace kiln
