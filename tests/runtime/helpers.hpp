#pragma once

#include <doctest/doctest.h>
#include <kiln/runtime/queue.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "support/messages.hpp"

namespace kiln::test {

/// Hand-written OpenCL whose kernel is named `k`, for tests that must control the text.
inline detail::Generated written(const std::string& text) {
  detail::Generated generated;
  generated.text = text;
  generated.entry = "k";
  return generated;
}

template <class... Params>
Compiled<Params...> build(const Queue& queue, const detail::Generated& generated) {
  constexpr std::string_view names[] = {"first", "second", "third"};
  return Compiled<Params...>(detail::Program(queue, generated, queue.build_options(), names));
}

/// Adds `amount` to each element of its argument.
inline Compiled<Span<int>> build_adder(const Queue& queue, int amount) {
  return build<Span<int>>(queue, written("kernel void k(global int* p, ulong offset, ulong size) {"
                                         "  if (get_global_id(0) < size) p[offset + get_global_id(0)] += " +
                                         std::to_string(amount) + "; }"));
}

/// Whether `run_child` started this process.
[[nodiscard]] bool is_child();

/// Runs the current test case in a new process, with only the given OpenCL libraries installed and the given
/// "NAME=value" settings. Returns its wait status.
int run_child(const std::vector<std::string>& libraries, std::vector<std::string> settings);

/// Drivers read their settings once, so a test that needs its own runs in a new process. In that process this
/// returns true. Elsewhere it checks that `run_child` passes, and returns false.
[[nodiscard]] bool in_own_process(const std::vector<std::string>& libraries,
                                  std::vector<std::string> settings = {});

}  // namespace kiln::test
