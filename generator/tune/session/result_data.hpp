#pragma once

#include <kiln/tune/result.hpp>

#include "tune/launches.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// What a `TuneResult` holds.
struct ResultData {
  std::vector<Trial> trials;
  std::vector<Finalist> finalists;
  std::size_t winner = 0;  ///< In `trials`.
  Candidate candidate;
  std::string source;
  std::vector<Program> programs;  ///< For the caller's queue.
};

}  // namespace kiln::detail::tuning
