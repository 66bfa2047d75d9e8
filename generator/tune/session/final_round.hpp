#pragma once

#include "tune/session/trial_log.hpp"

#include <vector>

namespace kiln::detail::tuning {

struct Contender {
  std::size_t place = 0;  ///< In the ledger.
  Specimen specimen;
  Finalist result;
};

/// Checks the fastest trials again and times them in turns, so that a drift of the clock or the load falls on
/// all alike. Returns them with the least median first; none if no trial passes.
std::vector<Contender> hold_final(Laboratory& laboratory, Ledger& ledger, Peers& peers,
                                  const TuneOptions& options);

}  // namespace kiln::detail::tuning
