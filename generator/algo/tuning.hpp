// What the searches of the library's algorithms share. Each algorithm's own is in the tuning.cpp beside it.
#pragma once

#include <kiln/algo/policy.hpp>

#include <algorithm>
#include <bit>
#include <vector>

namespace kiln::detail::algo {

/// A parameter's values. The first is the default.
using Values = std::vector<int>;

inline Values led_by(int first, Values others) {
  std::erase(others, first);
  others.insert(others.begin(), first);
  return others;
}

inline bool is_cpu(const Queue& queue) { return queue.device().target().kind == DeviceKind::cpu; }

/// For an algorithm that cuts any policy down to one that it can use.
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
inline float level_at(std::size_t i) { return static_cast<float>(i * 2654435761U >> 20U & 63U); }

template <class F>
auto tabulated(std::size_t begin, std::size_t end, const F& value_at) {
  std::vector<decltype(value_at(begin))> values(end - begin);
  auto* next = values.data();
  for (std::size_t i = begin; i < end; ++i) *next++ = value_at(i);
  return values;
}

/// Those from `begin` up to `end` sum to `level_at(end) - level_at(begin)`, in any order.
inline Array<float> level_steps(const Queue& queue, std::size_t size) {
  return {queue, tabulated(0, size, [](std::size_t i) { return level_at(i + 1) - level_at(i); })};
}

/// Reading back all of a large output would take longer than the trial, so its end stands for it.
template <class T, class F>
Expected ending_with(const Array<T>& output, const F& value_at) {
  const std::size_t begin = output.size() - std::min<std::size_t>(output.size(), 1U << 20U);
  return {output.slice(begin, output.size()), tabulated(begin, output.size(), value_at)};
}

/// Those of a matrix of `size` elements that is about square.
inline std::size_t rows_for(std::size_t size) { return std::size_t{1} << (std::countr_zero(size) / 2); }

}  // namespace kiln::detail::algo
