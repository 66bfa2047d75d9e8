// Reads the files that `--prior` names.
#pragma once

#include <kiln/tune/prior.hpp>
#include <kiln/tune/strategy.hpp>

#include "cli/command.hpp"
#include "cli/measured_space.hpp"

namespace kiln::cli {

/// The option `--prior`, which may repeat.
Argument prior_argument(std::vector<std::string>& paths);

/// Each file is a measured space, a journal or a file of records. Throws an `Error` that names the file.
std::vector<Prior> read_priors(const std::vector<std::string>& paths);

/// The same, on the axes of `space`.
std::vector<SearchPrior> read_priors(const std::vector<std::string>& paths, const MeasuredSpace& space);

}  // namespace kiln::cli
