// What the searches of statements and primitives share. Each rehearses an algorithm's own host code under
// each policy, on 32-bit elements.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "cli/algorithm_searches.hpp"
#include "cli/policy_search.hpp"

namespace kiln::cli {

inline Values led_by(int first, Values others) {
  std::erase(others, first);
  others.insert(others.begin(), first);
  return others;
}

/// Small integers in no order, so that any sum of a few is exact.
inline float level_at(std::size_t i) { return static_cast<float>(i * 2654435761U >> 20U & 63U); }

template <class F>
auto tabulated(std::size_t begin, std::size_t end, const F& value_at) {
  std::vector<decltype(value_at(begin))> values(end - begin);
  auto* next = values.data();
  for (std::size_t i = begin; i < end; ++i) *next++ = value_at(i);
  return values;
}

/// Reading back all of a large output would take longer than the trial, so its end stands for it.
template <class T, class F>
Expected ending_with(const Array<T>& output, const F& value_at) {
  const std::size_t begin = output.size() - std::min<std::size_t>(output.size(), 1U << 20U);
  return {output.slice(begin, output.size()), tabulated(begin, output.size(), value_at)};
}

template <class Space>
TuneResult search_in_process(const Queue& queue, const Space& space, TuneOptions options,
                             const Expected& expected, std::size_t scratch_bytes,
                             FunctionRef<void(const Configuration&)> work) {
  options.expected = {expected};
  options.isolation = Isolation::none;  // Every policy is safe, and each worker would copy the arrays.
  options.resume = false;
  return search_policies(queue, space, options, scratch_bytes + (std::size_t{1} << 20U), work);
}

/// Those of a matrix of `size` elements that is about square.
inline std::size_t rows_for(std::size_t size) { return std::size_t{1} << (std::countr_zero(size) / 2); }

using ArraySearch = TuneResult (*)(const Queue& queue, std::size_t size, const TuneOptions& options);

inline AlgorithmSearch search_at(std::size_t size, std::string_view name, std::string_view record,
                                 ArraySearch run) {
  return {name, std::string(record), {size}, [=](const Queue& queue, const TuneOptions& options) {
            return run(queue, size, options);
          }};
}

}  // namespace kiln::cli
