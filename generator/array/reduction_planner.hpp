// Decides where each reduction of an expression is computed.
#pragma once

#include <map>
#include <optional>

#include "array/row_tiling.hpp"

namespace kiln::detail::lazy {

/// For each dimension of a term, the dimension of its kernel's domain that gives the index, or `unmapped`.
using DimensionMap = PerDimension<std::int8_t>;
inline constexpr std::int8_t unmapped = -1;

/// A reduction goes one of three ways. The kernel of the statement reduces its rows, if the result is used in
/// those same rows. Or it is inline, if it is short and its operand is made of broadcasts. Or else earlier
/// kernels compute it into scratch memory.
class ReductionPlanner {
 public:
  /// Assignments whose reductions are all inline, or over the rows of `rows`.
  struct Plan {
    SmallVector<Statement, 1> statements;
    std::optional<RowProblem> rows;
  };

  explicit ReductionPlanner(const Queue& queue) : queue_(queue) {}

  /// Launches the earlier kernels that an assignment needs.
  Plan plan(const Statement& statement);
  /// One kernel for all assignments, unless they need earlier ones or different domains. It launches nothing.
  std::optional<Plan> plan_together(std::span<const Statement> statements);
  /// The same elements, with only inline reductions, for any kernel to compute. It launches the earlier
  /// kernels.
  Term without_rows(const Term& term);

 private:
  class Rewriter;

  /// It also lets one reduction stand for those that repeat it, as the two maxima of a log-sum-exp do.
  [[nodiscard]] std::optional<RowProblem> find_rows(const Statement& statement);
  /// What stands for a term by now.
  [[nodiscard]] const Term& current(const Term& term) const;
  /// The term's elements in scratch memory.
  Term computed(const Term& term);
  /// The reduction of the totals of its rows' parts, which are in scratch memory.
  Term reduction_of_parts(const Term& reduction);

  const Queue& queue_;
  /// What stands for each reduction that repeats another, or that earlier kernels have worked on. The first
  /// term keeps the key alive.
  std::map<const TermNode*, std::pair<Term, Term>> replacements_;
};

/// Launches one kernel for a plan, unless that would differ from running its statements in order.
/// Returns the reason, or null.
const char* try_launch(const ReductionPlanner::Plan& plan);

/// Elements in scratch memory, which have no values yet.
Term scratch_term(const Queue& queue, const ElementType& type, const TermShape& shape);

/// Throws that an expression reads the memory in which its intermediate results were to go.
[[noreturn]] void refuse_use_of_scratch();

}  // namespace kiln::detail::lazy
