#pragma once

#include "cli/html.hpp"
#include "cli/report_summary.hpp"

namespace kiln::cli::report {

// Each is one SVG element, and needs a trial that passed.

/// Each trial's time in order, and the best so far.
Html progress_chart(const Summary& summary);

/// The times at each value of one parameter, on a scale that all parameters share.
Html effect_chart(const Summary& summary, const Effect& effect);

/// A finalist's fastest, median and slowest run, on a scale that all finalists share.
Html range_chart(const std::vector<Finalist>& finalists, const Finalist& finalist);

}  // namespace kiln::cli::report
