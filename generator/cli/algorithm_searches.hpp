#pragma once

#include <kiln/runtime/queue.hpp>
#include <kiln/tune/options.hpp>
#include <kiln/tune/result.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// How one of the library's algorithms is tuned.
struct AlgorithmSearch {
  std::string_view name;
  std::string_view record_name;
  /// `size` is a power of two from 4096 to 2^30. Nothing else may use the queue, and it is left with some
  /// candidate's policy.
  TuneResult (*run)(const Queue& queue, std::size_t size, const TuneOptions& options);
};

std::vector<AlgorithmSearch> algorithm_searches();

}  // namespace kiln::cli
