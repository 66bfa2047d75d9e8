// Finds the rows that a statement's kernel can reduce, and rewrites the statement's other reductions.
#include "array/reduction_planner.hpp"

#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include "array/explanation.hpp"

namespace kiln::detail::lazy {
namespace {

/// An inline reduction is one chain of operations, which must keep the bound on a sum's error.
constexpr std::size_t longest_inline = 128;

/// How a term's elements are used by those of a kernel.
struct Use {
  DimensionMap dimensions;
  bool is_direct = true;  ///< Whether the indices are just those of `dimensions`, or 0.
  std::size_t count = 1;  ///< How often it is evaluated.

  friend auto operator<=>(const Use&, const Use&) = default;
};

DimensionMap no_dimensions() {
  DimensionMap map;
  map.fill(unmapped);
  return map;
}

Use use_of_whole(const TermShape& shape) {
  Use use{no_dimensions(), true, shape.size()};
  for (std::size_t d = 0; d < shape.rank; ++d) {
    if (shape.extents[d] != 1) use.dimensions[d] = static_cast<std::int8_t>(d);
  }
  return use;
}

/// The use of an operand. For a reduction, it is that in an inline loop.
Use use_of_operand(const TermNode& node, std::size_t operand, const Use& use) {
  const TermShape& shape = node.operands[operand].node().shape;
  if (shape.rank == 0) return {no_dimensions(), use.is_direct, use.count};
  if (std::holds_alternative<Reduced>(node.what)) return {use.dimensions, false, use.count * length_of(node)};
  if (std::holds_alternative<Gathered>(node.what) && operand == 0) return {no_dimensions(), false, use.count};
  const auto* reindexed = std::get_if<Reindexed>(&node.what);
  if (reindexed == nullptr) return use;
  Use inner{no_dimensions(), use.is_direct, use.count};
  for (std::size_t d = 0; d < shape.rank; ++d) {
    const Reindexed::IndexMap& axis = reindexed->axes[d];
    if (shape.extents[d] == 1) continue;
    inner.dimensions[d] = use.dimensions[axis.from];
    inner.is_direct = inner.is_direct && axis.step == 1 && axis.offset == 0 &&
                      shape.extents[d] == node.shape.extents[axis.from];
  }
  return inner;
}

/// The use of a row's results by a target that has one element for each row, in their order.
std::optional<Use> use_by_results(const TermShape& target, const RowProblem& rows) {
  Use use{no_dimensions(), true, target.size()};
  std::optional<std::size_t> next = rows.row_dimension_before(rows.domain.rank);
  for (std::size_t d = target.rank; d-- != 0;) {
    if (target.extents[d] == 1) continue;
    if (!next || rows.domain.extents[*next] != target.extents[d]) return std::nullopt;
    use.dimensions[d] = static_cast<std::int8_t>(*next);
    next = rows.row_dimension_before(*next);
  }
  return next ? std::nullopt : std::optional(use);
}

std::optional<Use> use_by(const TermShape& target, const RowProblem& rows) {
  return target == rows.domain ? use_of_whole(target) : use_by_results(target, rows);
}

/// Whether the kernel of `rows` has the result of this reduction where it is used.
bool is_of_rows(const TermNode& node, const Use& use, const RowProblem& rows) {
  const auto& reduced = std::get<Reduced>(node.what);
  return use.is_direct && !reduced.is_inline && reduced.axes == rows.axes &&
         node.operands[0].node().shape == rows.domain && (reduced.combiner.commutes || !rows.commutes) &&
         use.dimensions == use_of_whole(node.shape).dimensions;
}

/// Whether two reductions of the same rows are plainly the same.
bool repeats(const TermNode& a, const TermNode& b) {
  const Operation* const operation = std::get<Reduced>(a.what).combine.operation;
  const TermNode &x = a.operands[0].node(), &y = b.operands[0].node();
  return operation->is_pure && operation == std::get<Reduced>(b.what).combine.operation &&
         (&x == &y || is_same_elements(x, y));
}

/// Visits each node of a term once, with the first of its uses. It goes on to the operands if `visit` says
/// so.
class TermWalk {
 public:
  explicit TermWalk(FunctionRef<bool(const Term&, const Use&)> visit) : visit_(visit) {}

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the expression
  void operator()(const Term& term, const Use& use) {
    const TermNode& node = term.node();
    if ((term.is_shared() && !node.operands.empty() && !seen_.insert(&node).second) || !visit_(term, use))
      return;
    for (std::size_t i = 0; i < node.operands.size(); ++i)
      (*this)(node.operands[i], use_of_operand(node, i, use));
  }

 private:
  FunctionRef<bool(const Term&, const Use&)> visit_;
  std::set<const TermNode*> seen_;
};

/// The rows of a reduction, and how its largest operand lies in memory.
RowProblem rows_of(const TermNode& reduction) {
  const auto& reduced = std::get<Reduced>(reduction.what);
  const Term& operand = reduction.operands[0];
  RowProblem rows{.domain = operand.node().shape,
                  .axes = reduced.axes,
                  .widest = reduction.type->bytes,
                  .commutes = reduced.combiner.commutes};
  for (std::size_t d = 0; d < rows.domain.rank; ++d) {
    if (rows.domain.extents[d] > 1) rows.fastest = d;
  }
  std::size_t largest = 0;
  const auto note = [&](const Term& term, const Use& use) {
    const TermNode& node = term.node();
    const auto* stored = std::get_if<Stored>(&node.what);
    if (stored == nullptr) return true;
    rows.widest = std::max(rows.widest, node.type->bytes);
    std::size_t size = 1, fastest = rows.fastest;
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (std::size_t d = 0; d < node.shape.rank; ++d) {
      if (use.dimensions[d] == unmapped || stored->strides[d] == 0) continue;
      const auto own = static_cast<std::size_t>(static_cast<unsigned char>(use.dimensions[d]));
      size *= rows.domain.extents[own];
      if (std::abs(stored->strides[d]) < least) fastest = own;
      least = std::min(least, std::abs(stored->strides[d]));
    }
    if (size > largest && 8 * size > rows.domain.size()) rows.fastest = fastest;
    largest = std::max(largest, size);
    return false;
  };
  TermWalk{note}(operand, use_of_whole(rows.domain));
  rows.is_pairwise = largest > 1 && 8 * largest <= rows.domain.size();
  return rows;
}

/// The dimension in which neighbouring work-items differ, where that decides which loads they share.
std::size_t lane_dimension(const RowProblem& rows) {
  return rows.has_rectangles() ? rows.across() : rows.fastest;
}

/// An assignment in the kernel's own dimensions: the source fills the domain, and the target has its rank.
Statement in_domain(const Statement& statement, const Use& use, const RowProblem& rows) {
  const TermNode& target = statement.target.node();
  if (target.shape == rows.domain) return statement;
  Stored stored = std::get<Stored>(target.what);
  stored.strides = {};
  TermShape results = rows.domain;
  for (std::size_t d = 0; d < results.rank; ++d) results.extents[d] = rows.axes[d] ? 1 : results.extents[d];
  Reindexed how;
  for (std::size_t d = 0; d < target.shape.rank; ++d) {
    const auto own = static_cast<std::size_t>(std::max<int>(use.dimensions[d], 0));
    how.axes[d] = {own, use.dimensions[d] == unmapped ? 0 : 1};
    if (use.dimensions[d] != unmapped) stored.strides[own] = std::get<Stored>(target.what).strides[d];
  }
  auto node = std::make_shared<TermNode>(*target.type, stored);
  node->shape = results;
  node->queue = &std::get<Stored>(node->what).footprint.queue();
  return {finished(std::move(node)), reindexed_term(statement.source, how, rows.domain)};
}

}  // namespace

/// Rewrites terms for one kernel.
class ReductionPlanner::Rewriter {
 public:
  enum class Mode : std::uint8_t {
    one_kernel,  ///< It launches nothing, and `fails` where it would have to.
    whole_rows,
    cut_rows,  ///< The reductions of the rows give way to those of their parts.
    parts,     ///< The kernel reduces parts, so it has no result of a whole row.
  };

  Rewriter(ReductionPlanner& planner, const std::optional<RowProblem>& rows, Mode mode)
      : planner_(planner),
        rows_(rows),
        mode_(mode),
        transposes_(rows && rows->is_pairwise && (mode == Mode::whole_rows || mode == Mode::parts)) {}

  [[nodiscard]] bool fails() const { return fails_; }

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the expression
  Term operator()(const Term& term, const Use& use) {
    const TermNode& node = term.node();
    if (!node.has_reductions && !transposes_) return term;
    // The use of a shared result depends on the path to it, but the kernel must still compute it once.
    const bool is_own = std::holds_alternative<Reduced>(node.what) && rows_ && is_of_rows(node, use, *rows_);
    const std::pair key(&node, is_own ? Use{} : use);
    if (const auto done = done_.find(key); done != done_.end()) return done->second;
    return done_.emplace(key, rewritten(term, use, is_own)).first->second;
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  Term rewritten(const Term& term, const Use& use, bool is_own) {
    const TermNode& node = term.node();
    if (const auto found = planner_.replacements_.find(&node); found != planner_.replacements_.end())
      return (*this)(found->second.second, use);
    if (std::holds_alternative<Stored>(node.what)) return dense_along_lanes(term, use);
    const auto* reduced = std::get_if<Reduced>(&node.what);
    if (reduced == nullptr) return with_rewritten_operands(term, use, node.what);
    if (is_own && mode_ == Mode::cut_rows) return replace(term, planner_.reduction_of_parts(term));
    if (is_own && rows_ && mode_ != Mode::parts) {
      std::array operand{(*this)(node.operands[0], use_of_whole(rows_->domain))};
      return &operand[0].node() == &node.operands[0].node() ? term : with_operands(node, operand, node.what);
    }
    if (mode_ == Mode::cut_rows) return term;
    if (reduced->is_inline || suits_inline(node, use)) {
      Reduced marked = *reduced;
      marked.is_inline = true;
      return with_rewritten_operands(term, use, marked, true);
    }
    fails_ = fails_ || mode_ == Mode::one_kernel;
    if (fails_) return term;
    explain_split([&] {
      return join("a reduction of ", node.operands[0].node().shape.text(),
                  " is computed first, since the kernel that uses it does not have the same whole rows");
    });
    return (*this)(replace(term, planner_.computed(term)), use);
  }

  [[nodiscard]] bool suits_inline(const TermNode& node, const Use& use) const {
    // llvmpipe limits the iterations of all of a work-item's loops together.
    const std::size_t longest = algo::is_llvmpipe(planner_.queue_.device()) ? 4 : longest_inline;
    return length_of(node) <= longest && use.count <= node.shape.size() && rows_of(node).is_pairwise;
  }

  Term replace(const Term& term, const Term& replacement) {
    planner_.replacements_.emplace(&term.node(), std::pair(term, replacement));
    return replacement;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Term with_rewritten_operands(const Term& term, const Use& use, const TermNode::What& what,
                               bool is_new = false) {
    const TermNode& node = term.node();
    SmallVector<Term, 3> operands;
    for (const Term& operand : node.operands) {
      operands.push_back((*this)(operand, use_of_operand(node, operands.size(), use)));
      is_new = is_new || &operands.back().node() != &operand.node();
    }
    return is_new ? with_operands(node, {operands.data(), operands.size()}, what) : term;
  }

  /// A small operand is read many times. So if neighbouring lanes would touch different lines of the cache, a
  /// transposed copy pays.
  // NOLINTNEXTLINE(misc-no-recursion)
  Term dense_along_lanes(const Term& term, const Use& use) {
    if (!transposes_ || !rows_) return term;
    const TermNode& node = term.node();
    const auto& stored = std::get<Stored>(node.what);
    const auto lanes = static_cast<std::size_t>(std::ranges::find(use.dimensions, lane_dimension(*rows_)) -
                                                use.dimensions.begin());
    if (lanes >= node.shape.rank || std::abs(stored.strides[lanes]) <= 4 || use.count < 1U << 22U ||
        use.count < 16 * stored.footprint.size() || node.shape.size() > stored.footprint.size())
      return term;
    explain_split([&] {
      return join("an operand of ", node.shape.text(), " is transposed first, since it is read many times");
    });
    const auto swapped = algo::tabulate(node.shape.rank, [&, last = node.shape.rank - 1](std::size_t d) {
      return d == lanes ? last : d == last ? lanes : d;
    });
    return planner_.computed(term.permuted(swapped)).permuted(swapped);
  }

  ReductionPlanner& planner_;
  const std::optional<RowProblem>& rows_;
  Mode mode_;
  bool transposes_;
  bool fails_ = false;
  std::map<std::pair<const TermNode*, Use>, Term> done_;
};

const Term& ReductionPlanner::current(const Term& term) const {
  const Term* last = &term;
  for (auto other = replacements_.find(&last->node()); other != replacements_.end();
       other = replacements_.find(&last->node()))
    last = &other->second.second;
  return *last;
}

std::optional<RowProblem> ReductionPlanner::find_rows(const Statement& statement) {
  const TermShape& target = statement.target.node().shape;
  std::optional<RowProblem> found;
  SmallVector<const Term*, 4> own_reductions;
  const auto note_own = [&](const Term& term) {
    const auto is_repeated = [&](const Term* other) { return repeats(term.node(), other->node()); };
    const auto first = std::ranges::find_if(own_reductions, is_repeated);
    if (first == own_reductions.end()) return own_reductions.push_back(&term);
    if (&(*first)->node() != &term.node()) replacements_.emplace(&term.node(), std::pair(term, **first));
  };
  const auto note_inner = [&](const Term& given, const Use& use) {
    const Term& term = current(given);
    const bool is_reduction = std::holds_alternative<Reduced>(term.node().what);
    if (is_reduction && is_of_rows(term.node(), use, *found)) {
      found->revisits = true;
      note_own(term);
    }
    return !is_reduction && term.node().has_reductions;
  };
  const auto consider = [&](const Term& given, const Use& use) {
    const Term& term = current(given);
    const TermNode& node = term.node();
    const auto* reduced = std::get_if<Reduced>(&node.what);
    if (reduced == nullptr) return node.has_reductions;
    const RowProblem rows = found.value_or(
        RowProblem{.domain = node.operands[0].node().shape, .axes = reduced->axes, .commutes = false});
    const std::optional<Use> root = use_by(target, rows);
    if (!root) return false;
    Use own = use;
    for (std::int8_t& d : own.dimensions)
      d = d == unmapped ? unmapped : root->dimensions[static_cast<unsigned char>(d)];
    if (!is_of_rows(node, own, rows)) return false;
    if (!found) found = rows_of(node);
    found->revisits = found->revisits || target == rows.domain;
    note_own(term);
    TermWalk{note_inner}(node.operands[0], use_of_whole(rows.domain));
    found->is_pairwise = found->is_pairwise && !(found->revisits && found->has_rectangles());
    return false;
  };
  TermWalk{consider}(statement.source, use_of_whole(target));
  return found;
}

// NOLINTNEXTLINE(misc-no-recursion): each level has fewer or shorter reductions
ReductionPlanner::Plan ReductionPlanner::plan(const Statement& statement) {
  const TermShape& target = statement.target.node().shape;
  const std::optional<RowProblem> rows = find_rows(statement);
  const std::optional<Use> use = rows ? use_by(target, *rows) : std::nullopt;
  if (!rows || !use)
    return {{{statement.target,
              Rewriter(*this, rows, Rewriter::Mode::whole_rows)(statement.source, use_of_whole(target))}},
            std::nullopt};
  if (parts_for(*rows, queue_.device().target()) == 1) {
    const Term source = Rewriter(*this, rows, Rewriter::Mode::whole_rows)(statement.source, *use);
    return {{in_domain({statement.target, source}, *use, *rows)}, rows};
  }
  explain_split([&] {
    return join(rows->rows(), " rows of ", rows->length(),
                " are cut into parts, since they are too few or too long");
  });
  return plan({statement.target, Rewriter(*this, rows, Rewriter::Mode::cut_rows)(statement.source, *use)});
}

std::optional<ReductionPlanner::Plan> ReductionPlanner::plan_together(std::span<const Statement> statements) {
  Plan plan;
  for (const Statement& each : statements) {
    const std::optional<RowProblem> rows = find_rows(each);
    if (rows && (!plan.rows || (rows->revisits && !plan.rows->revisits))) plan.rows = rows;
  }
  for (const Statement& each : statements) {
    if (!plan.rows || each.target.node().shape != plan.rows->domain) continue;
    plan.rows->revisits = true;
    plan.rows->is_pairwise = false;
  }
  if (plan.rows && parts_for(*plan.rows, queue_.device().target()) != 1) return std::nullopt;
  Rewriter rewrite(*this, plan.rows, Rewriter::Mode::one_kernel);
  for (const Statement& each : statements) {
    const TermShape& target = each.target.node().shape;
    const std::optional<Use> use = plan.rows ? use_by(target, *plan.rows) : use_of_whole(target);
    if (!use) return std::nullopt;
    const Statement rewritten{each.target, rewrite(each.source, *use)};
    if (rewrite.fails()) return std::nullopt;
    plan.statements.push_back(plan.rows ? in_domain(rewritten, *use, *plan.rows) : rewritten);
  }
  return plan;
}

Term ReductionPlanner::without_rows(const Term& term) {
  const std::optional<RowProblem> no_rows;
  return Rewriter(*this, no_rows, Rewriter::Mode::whole_rows)(term, use_of_whole(term.node().shape));
}

namespace {

void launch_into_scratch(const ReductionPlanner::Plan& plan) {
  if (try_launch(plan) != nullptr) refuse_use_of_scratch();
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
Term ReductionPlanner::computed(const Term& term) {
  Term target = scratch_term(queue_, *term.node().type, term.node().shape);
  if (term.size() != 0) launch_into_scratch(plan({target, term}));
  return target;
}

// NOLINTNEXTLINE(misc-no-recursion)
Term ReductionPlanner::reduction_of_parts(const Term& reduction) {
  const TermNode& node = reduction.node();
  std::optional<RowProblem> rows = rows_of(node);
  rows->parts = parts_for(*rows, queue_.device().target());
  std::array operand{
      Rewriter(*this, rows, Rewriter::Mode::parts)(node.operands[0], use_of_whole(rows->domain))};
  TermShape shape = node.shape;
  shape.extents[static_cast<std::size_t>(std::countr_zero(rows->axes.to_ulong()))] = rows->parts;
  std::array totals{scratch_term(queue_, *node.type, shape)};
  launch_into_scratch(
      {{{totals[0], broadcast_to(with_operands(node, operand, node.what), rows->domain)}}, rows});
  return rows->parts == 1 ? totals[0] : with_operands(node, totals, node.what);
}

}  // namespace kiln::detail::lazy
