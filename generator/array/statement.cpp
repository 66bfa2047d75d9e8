// Checks array statements, and decides which of them can share a launch.
#include <kiln/algo/scratch.hpp>

#include <algorithm>
#include <limits>

#include "array/evaluation.hpp"
#include "array/kernels.hpp"
#include "array/splitting.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::lazy {
namespace {

constexpr std::size_t no_budget = std::numeric_limits<std::size_t>::max();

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

/// Launches one kernel for all the assignments, unless it would differ from running them in order.
bool try_launch(std::span<const Statement> statements, std::size_t budget) {
  const TermShape& shape = domain_of(statements[0]);
  if (!have_one_domain(statements)) return false;
  if (shape.size() == 0) return true;
  Call call(statements[0].target.queue(), "assign");
  Schedule schedule(call, shape, budget);
  for (const Statement& each : statements) schedule.add_store(each.target, schedule.add(each.source));
  schedule.finish();
  const bool is_one_element = statements.size() == 1 && shape.size() == 1;
  if (schedule.overflows() || (!is_one_element && schedule.has_hazard())) return false;
  call.fit_groups([&] { launch_elementwise(call, schedule); });
  return true;
}

bool try_launch(const Term& target, const Term& source) {
  const Statement statement{target, source};
  return try_launch({&statement, 1}, no_budget);
}

void run_alone(const Statement& statement) {
  const Queue& queue = statement.target.queue();
  const Term source = within_budget(statement.source, queue, argument_budget(queue));
  if (try_launch(statement.target, source)) return;
  // The target overlaps what is read for other elements, so all are computed before any is written.
  const TermNode& target = statement.target.node();
  const Region scratch = algo::scratch_region(queue, target.shape.size(), target.type->bytes);
  const Term buffered = dense_term(*target.type, scratch, target.shape);
  if (!try_launch(buffered, source) || !try_launch(statement.target, buffered))
    throw UsageError(
        "an array expression uses the memory that was given to use_scratch; give that other memory");
}

}  // namespace

Statement Statement::assignment(Term target, Term source) {
  const TermShape& to = target.node().shape;
  const TermShape& from = source.node().shape;
  if (from.rank != 0 && from != to) {
    throw UsageError(join("cannot assign an expression of ", from.text(), " to ", to.text(),
                          "; the shapes must be equal, so slice, view or broadcast one of them"));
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

void run_assignments(std::span<const Statement> statements) {
  require_one_context(statements);
  if (try_launch(statements, argument_budget(statements[0].target.queue()))) return;
  for (const Statement& each : statements) run_alone(each);
}

void evaluate_into(const Region& target, const Term& source) {
  const TermNode& node = source.node();
  const TermShape shape = node.shape.rank != 0 ? node.shape : TermShape{{1}, 1};
  run_alone({dense_term(*node.type, target, shape), source});
}

struct TermLoader::Bound {
  // An algorithm may take two inputs.
  Bound(const Term& given, Call& call)
      : term(within_budget(given, call.queue(), argument_budget(call.queue()) / 2)),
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
  if (!have_one_domain(statements)) return;
  const Queue& queue = statements[0].target.queue();
  const bool is_alone = statements.size() == 1;
  std::size_t budget = argument_budget(queue);
  for (const Statement& each : statements) {  // A reduction passes its target and its identity.
    if (each.is_reduction)
      budget -= std::min(budget, each.target.node().argument_bytes + each.target.node().type->bytes);
  }
  auto bound = std::make_unique<Bound>(statements[0], is_alone ? no_budget : budget);

  // Results are written last, so only earlier statements may read them, and no other may write them.
  Schedule& schedule = bound->schedule;
  for (const Statement& each : statements) {
    bound->sources.push_back(is_alone ? within_budget(each.source, queue, budget) : each.source);
    const Schedule::Index value = schedule.add(bound->sources.back());
    if (!each.is_reduction) {
      schedule.add_store(each.target, value);
      continue;
    }
    bound->reduced.push_back(value);
    bound->call.key(value);
    for (const Statement& other : statements) {
      if (&other != &each && footprint_of(other.target).overlaps(footprint_of(each.target))) return;
    }
    schedule.add_result(footprint_of(each.target));
  }
  schedule.finish();
  if (!schedule.overflows() && !schedule.has_hazard()) bound_ = std::move(bound);
}

Fusion::~Fusion() = default;

bool Fusion::is_one_launch() const { return bound_ != nullptr; }
Call& Fusion::call() const { return bound_->call; }
std::size_t Fusion::size() const { return bound_->schedule.shape().size(); }

void Fusion::record(const algo::At& at, std::span<Id> reduced) const {
  const Evaluation evaluation(bound_->schedule, at, 1);
  for (std::size_t i = 0; i < reduced.size(); ++i) reduced[i] = evaluation.value(bound_->reduced[i]);
  evaluation.store();
}

}  // namespace kiln::detail::lazy
