// How a T1 problem is searched, and on which device: the command line's word, or else the file's.
#pragma once

#include <kiln/tune/options.hpp>

#include "cli/problem/space.hpp"
#include "cli/tune_problem.hpp"

namespace kiln::cli {

/// Adds to `notes` wherever the search will differ from what the file asks.
TuneOptions search_options(const Field& file, const ProblemRequest& request, const ProblemSpace& space,
                           std::vector<std::string>& notes);

/// `KILN_DEVICE` overrides the field, which may be absent.
Device device_for(const Field& device);

}  // namespace kiln::cli
