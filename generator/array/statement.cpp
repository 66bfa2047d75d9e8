// Checks array statements, and decides which of them can share a launch.
#include <kiln/algo/scratch.hpp>
#include <kiln/array/fuse.hpp>

#include <algorithm>
#include <limits>

#include "array/evaluation.hpp"
#include "array/explanation.hpp"
#include "array/kernels.hpp"
#include "array/reduction_planner.hpp"
#include "array/splitting.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail::lazy {
namespace {

constexpr std::size_t no_budget = std::numeric_limits<std::size_t>::max();

std::vector<Statement> statements_of(std::span<const Assignment> assignments) {
  return algo::tabulate(assignments.size(), [&](std::size_t i) { return assignments[i].statement; });
}

const Region& footprint_of(const Term& target) { return std::get<Stored>(target.node().what).footprint; }

const TermShape& domain_of(const Statement& statement) {
  return (statement.is_reduction ? statement.source : statement.target).node().shape;
}

/// Throws unless each stride exceeds the span of the smaller ones, so that no two elements coincide.
void require_distinct_elements(const TermNode& target) {
  const auto& stored = std::get<Stored>(target.what);
  if (stored.is_dense || target.shape.size() == 0) return;
  for (std::size_t d = 0; d < target.shape.rank; ++d) {
    std::int64_t reach = 0;
    for (std::size_t other = 0; other < target.shape.rank; ++other) {
      if (other != d && std::abs(stored.strides[other]) <= std::abs(stored.strides[d]))
        reach += std::abs(stored.strides[other]) * static_cast<std::int64_t>(target.shape.extents[other] - 1);
    }
    if (target.shape.extents[d] > 1 && std::abs(stored.strides[d]) <= reach) {
      throw UsageError(join("cannot assign to a view of ", target.shape.text(), " whose stride of ",
                            stored.strides[d], " in dimension ", d,
                            " may reach one element twice; give each element a place of its own"));
    }
  }
}

void require_writable_from(const Term& target, const Term& source) {
  if (source.node().queue != nullptr) require_same_context(target.queue(), source.queue());
  if (footprint_of(target).buffer()->read_only)
    throw UsageError("cannot assign to an array whose buffer was made with CL_MEM_READ_ONLY");
}

void require_one_context(std::span<const Statement> statements) {
  for (const Statement& later : statements.subspan(1))
    require_same_context(statements[0].target.queue(), later.target.queue());
}

bool have_one_domain(std::span<const Statement> statements) {
  return std::ranges::all_of(statements.subspan(1), [&](const Statement& later) {
    return domain_of(later) == domain_of(statements[0]);
  });
}

constexpr const char* shapes_differ = "their shapes differ";
constexpr const char* too_many_arguments = "together they have too many arguments for one launch";
// What a deferred operand reads is unknown, so its kernels cannot run ahead of earlier statements.
constexpr const char* deferred_later = "a deferred operand is in another than the first";
constexpr const char* overlap = "one touches what is written for another element";

bool has_reductions(std::span<const Statement> statements) {
  return std::ranges::any_of(statements,
                             [](const Statement& each) { return each.source.node().has_reductions; });
}

bool has_deferred(std::span<const Statement> statements) {
  return std::ranges::any_of(statements,
                             [](const Statement& each) { return each.source.node().has_deferred; });
}

struct LaunchOptions {
  std::size_t budget = no_budget;
  const RowProblem* rows = nullptr;
  bool is_simultaneous =
      false;  ///< Whether all sources are read first. Otherwise the statements are in order.
  bool shares_arguments = false;
};

/// Launches one kernel for all the assignments, unless its result would differ. Returns the reason, or null.
const char* try_launch_all(std::span<const Statement> statements, const LaunchOptions& options) {
  const RowProblem* const rows = options.rows;
  const TermShape& shape = rows != nullptr ? rows->domain : domain_of(statements[0]);
  if (rows == nullptr && !have_one_domain(statements)) return shapes_differ;
  if (shape.size() == 0) return nullptr;
  Call call(statements[0].target.queue(), rows != nullptr ? "assign_rows" : "assign");
  Schedule schedule(call, shape, options.budget, rows != nullptr);
  if (options.shares_arguments) schedule.share_arguments();
  if (options.is_simultaneous) {
    const auto values =
        algo::tabulate(statements.size(), [&](std::size_t i) { return schedule.add(statements[i].source); });
    for (std::size_t i = 0; i < values.size(); ++i) schedule.add_store(statements[i].target, values[i]);
  } else {
    for (const Statement& each : statements) schedule.add_store(each.target, schedule.add(each.source));
  }
  schedule.finish();
  const bool is_one_element = statements.size() == 1 && shape.size() == 1;
  if (schedule.overflows()) return too_many_arguments;
  if (!is_one_element && schedule.has_hazard()) return overlap;
  call.fit_groups(
      [&] { rows != nullptr ? launch_rows(call, schedule, *rows) : launch_elementwise(call, schedule); });
  return nullptr;
}

const char* try_launch_together(std::span<const Statement> statements, bool is_simultaneous) {
  const Queue& queue = statements[0].target.queue();
  LaunchOptions options{.budget = argument_budget(queue), .is_simultaneous = is_simultaneous};
  std::optional<ReductionPlanner::Plan> plan;
  if (has_reductions(statements)) {
    if (std::ranges::any_of(statements, [](const Statement& each) { return each.target.size() == 0; }))
      return shapes_differ;
    plan = ReductionPlanner(queue).plan_together(statements);
    if (!plan) return "their reductions do not all fit one kernel";
    statements = {plan->statements.data(), plan->statements.size()};
    if (plan->rows) options.rows = &*plan->rows;
  }
  const char* const reason = try_launch_all(statements, options);
  options.shares_arguments = true;
  return reason == too_many_arguments && statements.size() > 1 ? try_launch_all(statements, options) : reason;
}

Term scratch_like(const Term& target) {
  return scratch_term(target.queue(), *target.node().type, target.node().shape);
}

void run_alone(const Statement& statement) {
  if (statement.target.size() == 0) return;
  const Queue& queue = statement.target.queue();
  const Term source = within_budget(with_deferred_computed(statement.source), queue, argument_budget(queue));
  ReductionPlanner planner(queue);
  const auto assigns = [&](const Term& to, const Term& from) {
    const Statement one{to, from};
    return (from.node().has_reductions ? try_launch(planner.plan(one)) : try_launch_all({&one, 1}, {})) ==
           nullptr;
  };
  if (assigns(statement.target, source)) return;
  explain_split([] {
    return "the result goes through scratch memory, since the target overlaps what is read for other "
           "elements";
  });
  const Term buffered = scratch_like(statement.target);
  if (!assigns(buffered, source) || !assigns(statement.target, buffered)) refuse_use_of_scratch();
}

/// A term that any kernel can compute, with at most `budget` bytes of arguments.
Term for_any_kernel(const Term& term, const Queue& queue, std::size_t budget) {
  Term smaller = within_budget(with_deferred_computed(term), queue, budget);
  return smaller.node().has_reductions ? ReductionPlanner(queue).without_rows(smaller) : smaller;
}

/// The statements, with the deferred operands of the first `count` computed.
std::vector<Statement> computing_deferred(std::span<const Statement> statements, std::size_t count) {
  std::vector<Statement> computed(statements.begin(), statements.end());
  for (Statement& each : std::span(computed).first(count)) each.source = with_deferred_computed(each.source);
  return computed;
}

void explain_separate(const char* reason) {
  explain_split([&] { return join("the statements run one by one, since ", reason); });
}

}  // namespace

const char* try_launch(const ReductionPlanner::Plan& plan) {
  return try_launch_all({plan.statements.data(), plan.statements.size()},
                        {.rows = plan.rows ? &*plan.rows : nullptr});
}

Term scratch_term(const Queue& queue, const ElementType& type, const TermShape& shape) {
  return dense_term(type, algo::scratch_region(queue, shape.size(), type.bytes), shape);
}

void refuse_use_of_scratch() {
  throw UsageError(
      "an array expression uses the memory that was given to use_scratch; give that other memory");
}

Statement Statement::assignment(Term target, Term source) {
  const TermShape& to = target.node().shape;
  const TermShape& from = source.node().shape;
  if (from.rank != 0 && from != to) {
    if (stretches_to(source.node(), to)) return assignment(target, broadcast_to(source, to));
    const bool may_be_kept = source.node().has_reductions && from.rank > to.rank &&
                             from.size() == to.size() && std::ranges::count(from.extents, 1U) != 0;
    throw UsageError(join(
        "cannot assign an expression of ", from.text(), " to ", to.text(), "; the shapes must be equal, so ",
        may_be_kept ? "drop keep() from the reduction's axis" : "slice, view or broadcast one of them"));
  }
  require_writable_from(target, source);
  require_distinct_elements(target.node());
  return {std::move(target), std::move(source)};
}

Statement Statement::reduction(Term target, Term source) {
  if (target.size() != 1) {
    throw UsageError(join("cannot assign the result of a reduction to ", target.node().shape.text(),
                          "; give a DeviceScalar, or a slice of one element"));
  }
  require_writable_from(target, source);
  return {std::move(target), std::move(source), true};
}

// NOLINTNEXTLINE(misc-no-recursion): one level
void run_assignments(std::span<const Statement> statements) {
  if (statements.empty()) return;
  require_one_context(statements);
  if (statements.size() == 1 && has_reductions(statements)) return run_alone(statements[0]);
  if (has_deferred(statements.first(1))) return run_assignments(computing_deferred(statements, 1));
  const char* const reason =
      has_deferred(statements) ? deferred_later : try_launch_together(statements, false);
  if (reason == nullptr) return;
  if (statements.size() > 1) explain_separate(reason);
  for (const Statement& each : statements) run_alone(each);
}

// NOLINTNEXTLINE(misc-no-recursion): one level
void run_simultaneously(std::span<const Statement> statements) {
  if (statements.empty()) return;
  require_one_context(statements);
  if (has_deferred(statements)) return run_simultaneously(computing_deferred(statements, statements.size()));
  const char* const reason = try_launch_together(statements, true);
  if (reason == nullptr) return;
  explain_split([&] { return join("the sources are first computed into scratch memory, since ", reason); });
  const auto copies = algo::tabulate(statements.size(), [&](std::size_t i) {
    return Statement{statements[i].target, scratch_like(statements[i].target)};
  });
  for (std::size_t i = 0; i < copies.size(); ++i) run_alone({copies[i].source, statements[i].source});
  run_assignments(copies);
}

void evaluate_into(const Region& target, const Term& source) {
  const TermNode& node = source.node();
  const TermShape shape = node.shape.rank != 0 ? node.shape : TermShape{{1}, 1};
  run_alone({dense_term(*node.type, target, shape), source});
}

struct TermLoader::Bound {
  // An algorithm may take two inputs.
  Bound(const Term& given, Call& call)
      : term(for_any_kernel(given, call.queue(), argument_budget(call.queue()) / 2)),
        schedule(call, term.node().shape, no_budget),
        result(schedule.add(term)) {
    schedule.finish();
    call.key(result);
  }

  Term term;
  Schedule schedule;
  Schedule::Index result;
};

TermLoader::TermLoader(const Term& term, Call& call) : bound_(std::make_shared<Bound>(term, call)) {}

Id TermLoader::load(const algo::At& at) const {
  return Evaluation(bound_->schedule, at, 1).value(bound_->result);
}

struct Fusion::Bound {
  Bound(const Statement& first, std::size_t budget)
      : call(first.target.queue(), "fused"), schedule(call, domain_of(first), budget) {}

  Call call;
  Schedule schedule;
  SmallVector<Term, 4> sources;
  SmallVector<Schedule::Index, 4> reduced;
};

Fusion::Fusion(std::span<const Statement> statements) {
  require_one_context(statements);
  const bool is_alone = statements.size() == 1;
  if (!have_one_domain(statements) || (!is_alone && has_reductions(statements))) {
    explain_separate(have_one_domain(statements) ? "they reduce both along axes and as a whole"
                                                 : shapes_differ);
    return;
  }
  if (has_deferred(statements.subspan(1))) {
    explain_separate(deferred_later);
    return;
  }
  const Queue& queue = statements[0].target.queue();
  std::size_t budget = argument_budget(queue);
  for (const Statement& each : statements) {  // A reduction passes its target and its identity.
    if (each.is_reduction)
      budget -= std::min(budget, each.target.node().argument_bytes + each.target.node().type->bytes);
  }
  auto bound = std::make_shared<Bound>(statements[0], is_alone ? no_budget : budget);

  // Results are written last, so only earlier statements may read them, and no other may write them.
  Schedule& schedule = bound->schedule;
  for (const Statement& each : statements) {
    bound->sources.push_back(is_alone ? for_any_kernel(each.source, queue, budget)
                                      : with_deferred_computed(each.source));
    const Schedule::Index value = schedule.add(bound->sources.back());
    if (!each.is_reduction) {
      schedule.add_store(each.target, value);
      continue;
    }
    bound->reduced.push_back(value);
    bound->call.key(value);
    for (const Statement& other : statements) {
      if (&other != &each && footprint_of(other.target).overlaps(footprint_of(each.target))) {
        explain_separate("another one writes the target of a reduction");
        return;
      }
    }
    schedule.add_result(footprint_of(each.target));
  }
  schedule.finish();
  if (!schedule.overflows() && !schedule.has_hazard()) bound_ = std::move(bound);
  if (!bound_) explain_separate(schedule.overflows() ? too_many_arguments : overlap);
}

Fusion::~Fusion() = default;

bool Fusion::is_one_launch() const { return bound_ != nullptr; }

void Fusion::launch(FunctionRef<void(Call&, std::size_t)> fold) const {
  const TermShape& shape = bound_->schedule.shape();
  bound_->call.join_prologue();
  if (!is_explained(bound_->call, [&] { return join("computes ", shape.text(), " and reduces them all"); }))
    fold(bound_->call, shape.size());
}

void Fusion::record(const algo::At& at, std::span<Id> reduced) const {
  const Evaluation evaluation(bound_->schedule, at, 1);
  for (std::size_t i = 0; i < reduced.size(); ++i) reduced[i] = evaluation.value(bound_->reduced[i]);
  evaluation.store();
}

}  // namespace detail::lazy

void fuse(std::span<const Assignment> assignments) {
  detail::lazy::run_assignments(detail::lazy::statements_of(assignments));
}

void simultaneously(std::span<const Assignment> assignments) {
  detail::lazy::run_simultaneously(detail::lazy::statements_of(assignments));
}

}  // namespace kiln
