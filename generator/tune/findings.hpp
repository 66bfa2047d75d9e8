#pragma once

#include <kiln/tune/result.hpp>

#include "tune/launch.hpp"

#include <cstddef>
#include <vector>

namespace kiln::detail::tuning {

/// What a `TuneResult` holds.
struct Findings {
  std::vector<Trial> trials;
  std::size_t winner = 0;  ///< In `trials`.
  Candidate candidate;
  Program program;  ///< For the caller's queue.
};

}  // namespace kiln::detail::tuning
