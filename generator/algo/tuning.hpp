// What the searches in each algorithm's tuning.cpp share.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/policy.hpp>

#include <algorithm>
#include <bit>
#include <vector>

namespace kiln::detail::algo {

/// A parameter's values. The first is the default.
using Values = std::vector<int>;

inline Values with_default(int first, Values others) {
  std::erase(others, first);
  others.insert(others.begin(), first);
  return others;
}

inline bool is_cpu(const Queue& queue) { return queue.device().target().kind == DeviceKind::cpu; }

/// The `is_valid` of an algorithm that clamps any policy to one that it can use.
inline constexpr auto any_policy = [](const auto& /*policy*/) { return true; };

/// One search that `tune_algorithm` asks for.
struct TuningRequest {
  const Queue& queue;
  std::string record;  ///< The name under which the algorithm asks for its policy.
  std::string type;
  ProblemShape shape;
  TuneOptions options;
  const char* worker_clue;

  /// As `tune_policy`, with the right results given.
  template <class Space>
  [[nodiscard]] TuneResult search(const Space& space, std::vector<Expected> expected,
                                  FunctionRef<void()> work) const {
    TuneOptions with = options;
    with.expected = std::move(expected);
    return search_policy(queue, record, tuning::ErasedAccess::erased(space), work, with, worker_clue);
  }
};

/// Small integers in no order, so that any sum of a few is exact.
inline float test_value(std::size_t i) { return static_cast<float>(i * 2654435761U >> 20U & 63U); }

/// The elements from `begin` up to `end` sum to `test_value(end) - test_value(begin)`, in any order.
inline Array<float> test_differences(const Queue& queue, std::size_t size) {
  return {queue, tabulate(size, [](std::size_t i) { return test_value(i + 1) - test_value(i); })};
}

/// Reading back all of a large output would take longer than the trial, so only its end is compared.
template <class T, class F>
Expected ending_with(const Array<T>& output, const F& value_at) {
  const std::size_t begin = output.size() - std::min<std::size_t>(output.size(), 1U << 20U);
  return {output.slice(begin, output.size()),
          tabulate(output.size() - begin, [&](std::size_t i) { return value_at(begin + i); })};
}

/// The rows of a matrix of `size` elements that is about square.
inline std::size_t rows_for(std::size_t size) { return std::size_t{1} << (std::countr_zero(size) / 2); }

}  // namespace kiln::detail::algo
