// Steps through the points that satisfy a constraint.
#pragma once

#include <kiln/tune/domain.hpp>

#include "tune/search/point_table.hpp"

namespace kiln::detail::search {

struct DomainData {
  std::vector<SearchAxis> axes;
  Constraint constraint;  ///< Always true if the points were given as a list.
  PointTable points;  ///< All the valid points if `listed`, or else a sample that starts with the default.
  bool listed = false;
};

/// Visits each valid point once. It backtracks over the axes that the constraint read, in the order read, so
/// one refusal skips all values of the axes that played no part in it.
class Enumerator {
 public:
  explicit Enumerator(const DomainData& data);
  /// For a domain that has no `size()`. The enumerator must not outlive it.
  explicit Enumerator(const SearchDomain& domain) : Enumerator(*domain.data_) {}

  /// Starts again from a random point, going round each axis from there.
  void restart(SearchRandom& random);
  /// Starts again from the first point that begins with `prefix`, and visits only those that do.
  void restart_within(const SearchPoint& prefix);
  /// Moves to the next valid point, and counts `tests` down for each point that it tries. False if it is
  /// `done()`, or if the tests ran out, in which case it can be called again.
  bool advance(std::size_t& tests);

  [[nodiscard]] bool done() const noexcept { return done_; }
  [[nodiscard]] const SearchPoint& point() const noexcept { return probe_.point_; }

 private:
  void step();

  const DomainData* data_;
  SearchPoint origin_;
  SearchProbe probe_;
  bool judged_ = false;
  bool done_ = false;
};

}  // namespace kiln::detail::search
