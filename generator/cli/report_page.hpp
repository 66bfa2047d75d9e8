#pragma once

#include <string>

#include "cli/report_summary.hpp"

namespace kiln::cli::report {

/// A whole HTML document, which has no script and loads nothing.
std::string page(const Summary& summary);

}  // namespace kiln::cli::report
