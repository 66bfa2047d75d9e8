#pragma once

#include <kiln/runtime/queue.hpp>
#include <kiln/tune/options.hpp>
#include <kiln/tune/result.hpp>
#include <kiln/tune/shape.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// How one of the library's algorithms is tuned for one shape.
struct AlgorithmSearch {
  std::string_view name;
  std::string record_name;
  ProblemShape shape;
  /// Nothing else may use the queue, and it is left with some candidate's policy and scratch memory.
  std::function<TuneResult(const Queue& queue, const TuneOptions& options)> run;
};

/// `size` is a power of two from 4096 to 2^30.
std::vector<AlgorithmSearch> statement_searches(std::size_t size);
std::vector<AlgorithmSearch> primitive_searches(std::size_t size);

/// These two throw for a type or a size that they do not take.
AlgorithmSearch gemm_search(const Device& device, const std::string& type, std::size_t m, std::size_t n,
                            std::size_t k);
AlgorithmSearch fft_search(const std::string& type, std::size_t length);

}  // namespace kiln::cli
