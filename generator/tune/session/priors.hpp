// Turns journals, records and measurements into the priors of a search.
#pragma once

#include <kiln/tune/tune.hpp>

#include <limits>

#include "tune/records/record.hpp"

namespace kiln::detail::tuning {

/// The value of a setting that is no `int`, and so matches only by its label.
inline constexpr int only_labelled = std::numeric_limits<int>::min();

/// What a search's winner will be stored as, and the records that are already under that name.
struct Precedents {
  const Queue& queue;
  std::string_view name;
  ProblemShape shape;
  std::vector<records::SharedRecord> records;
};

/// The priors that are `given`, and then the closest `precedents`, on these axes. A parameter that a prior
/// lacks is as in `usual`. Throws an `Error` if one that is given cannot be read, or says nothing of the
/// axes.
std::vector<SearchPrior> priors_on(const std::vector<ErasedParam>& axes, const SearchPoint& usual,
                                   const std::vector<Prior>& given, const Precedents* precedents = nullptr);

/// Whether this is the text of a file that a `Prior` can name.
bool is_journal_or_records(std::string_view text);

}  // namespace kiln::detail::tuning
