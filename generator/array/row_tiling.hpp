// How a kernel that reduces rows shares them out among its work-items.
#pragma once

#include <optional>

#include "array/term_node.hpp"

namespace kiln::detail::lazy {

/// What such a kernel computes. A *row* is the elements of `domain` that differ only along `axes`.
struct RowProblem {
  TermShape domain;
  Dimensions axes;
  std::size_t fastest = 0;   ///< The dimension in which the elements are closest in memory.
  std::size_t widest = 1;    ///< The most bytes of an element, in memory or as a total.
  bool commutes = true;      ///< Whether the operators let work-items take turns along a row.
  bool revisits = false;     ///< Whether it goes through a row more than once.
  bool is_pairwise = false;  ///< Whether the elements come from far smaller operands, which are broadcast.
  std::size_t parts = 1;     ///< If more than 1, each of this many parts of a row has a result of its own.

  [[nodiscard]] std::size_t length() const;
  [[nodiscard]] std::size_t rows() const { return domain.size() / length(); }
  /// The last dimension before `end` that tells rows apart, if there is one.
  [[nodiscard]] std::optional<std::size_t> row_dimension_before(std::size_t end) const;
  /// Whether work-items take rectangles of rows, which then share the loads of both broadcast operands.
  [[nodiscard]] bool has_rectangles() const;
  /// The faster and the slower dimension of those rectangles.
  [[nodiscard]] std::size_t across() const { return row_dimension_before(domain.rank).value_or(0); }
  [[nodiscard]] std::size_t down() const { return row_dimension_before(across()).value_or(0); }
};

/// A *team* of work-items takes turns along each of its rows.
struct RowTiling {
  int team = 1;          ///< Its work-items in one group.
  int groups = 1;        ///< Those that share a team. They wait for each other's totals.
  int teams = 1;         ///< In a group.
  int rows = 1;          ///< For each team.
  int points = 1;        ///< The elements of a row that a work-item takes at once.
  bool streams = false;  ///< Whether it loops. Otherwise `points` covers the row, which stays in registers.
  bool has_subtotals = false;  ///< Whether the loop is so long that one running total would lose accuracy.
  bool has_adjacent_lanes = false;  ///< Whether a team's work-items are neighbours. Otherwise the teams' are.
  bool has_runs =
      false;  ///< Whether a work-item's rows lie side by side, in one line of the fastest dimension.
  // For rectangles: how many of `teams` and of `rows` lie along the slower of the two dimensions.
  int teams_down = 1;
  int rows_down = 1;

  /// The steps of a loop that go into one subtotal, and the most subtotals.
  static constexpr std::size_t subtotal_steps = 32, most_subtotals = 48;

  [[nodiscard]] int group() const { return team * teams; }
  [[nodiscard]] int lanes() const { return team * groups; }
};

RowTiling row_tiling(const RowProblem& problem, const Target& target);

/// The groups for one part of all rows.
std::size_t groups_for_rows(const RowProblem& problem, const RowTiling& tiling);

/// Into how many parts rows must be cut, to keep the device busy and the sums accurate.
std::size_t parts_for(const RowProblem& problem, const Target& target);

}  // namespace kiln::detail::lazy
