// What the searches of the library's algorithms share.
#pragma once

#include <kiln/algo/scratch.hpp>
#include <kiln/tune/tune.hpp>

#include <cstdint>
#include <vector>

#include "algo/rehearsal.hpp"

namespace kiln::cli {

/// A parameter's values. The first is the default.
using Values = std::vector<int>;

inline bool is_cpu(const Queue& queue) { return queue.target().kind == DeviceKind::cpu; }

/// Tunes the launches that `work` makes under each configuration, within `scratch_bytes` of scratch memory.
template <class Space>
TuneResult search_policies(const Queue& queue, const Space& space, TuneOptions options,
                           std::size_t scratch_bytes, FunctionRef<void(const Configuration&)> work) {
  Array<std::uint8_t> scratch(queue, scratch_bytes, uninitialized);
  use_scratch(queue, scratch);
  options.poison = false;
  const auto make = [&](const Configuration& c) {
    return detail::algo::rehearse(queue, [&] { work(c); }).with_scratch(scratch);
  };
  return tune(queue, space, make, options);
}

}  // namespace kiln::cli
