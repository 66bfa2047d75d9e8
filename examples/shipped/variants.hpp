// The variants of the n-body kernel, which the tuner and the generator share.
#pragma once

#include "../nbody.hpp"

inline constexpr auto nbody_space =
    kiln::search_space(kiln::param<"bodies", 2, 8>(), kiln::param<"split", 1, 4>());

inline constexpr auto nbody_variant = [](auto bodies, auto split) {
  const auto n = kiln::problem_size(0);
  return kiln::variant(nbody<float, 256, bodies(), 16, split()>,
                       kiln::grid((n + bodies() - 1) / bodies(), split()));
};
