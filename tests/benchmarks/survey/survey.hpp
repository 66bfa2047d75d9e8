// `kiln_bench --survey`, which times random shapes of each class and sums up each family.
#pragma once

#include "draw.hpp"

namespace bench::survey {

struct Options {
  std::uint64_t seed = 1;
  bool portable = false;
  std::size_t array_mib = 0;  ///< With 0, the kind of device decides.
};

/// Runs the shapes whose family or class contains `filter`. Returns whether all ran and were right.
bool run(const Options& options, const std::string& filter, bool json);

}  // namespace bench::survey
