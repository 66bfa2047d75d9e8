#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln::test {

/// Requires that Clang accepts `kernel` without so much as a warning.
void require_valid(const AnyKernel auto& kernel, const Target& target = {}) {
  const Validation verdict = validate(kernel, target);
  REQUIRE_MESSAGE(verdict.diagnostics.empty(), verdict.to_string());
}

template <class T>
T to_device(const Queue& /*queue*/, const T& argument) {
  return argument;
}

template <class T>
Array<T> to_device(const Queue& queue, const std::vector<T>& argument) {
  return {queue, argument};
}

/// Validates `kernel` and launches it on the default device, with each `std::vector` passed as an array.
/// Returns what it left in its first argument.
template <class T, class... Args>
std::vector<T> run(const AnyKernel auto& kernel, const Grid& items, const std::vector<T>& first,
                   const Args&... rest) {
  const Queue queue;
  require_valid(kernel, queue.target());
  Array<T> result(queue, first);
  queue.launch(kernel, items, result, to_device(queue, rest)...);
  return result.to_vector();
}

/// The values of `element` at 0 to `count - 1`.
auto tabulate(int count, auto element) {
  std::vector<decltype(element(0))> values;
  values.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values.push_back(element(i));
  return values;
}

}  // namespace kiln::test
