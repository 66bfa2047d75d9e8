// Records each kind of step in a `Schedule`.
#include "array/evaluation.hpp"

#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

namespace kiln::detail::lazy {
namespace {

/// `origin` plus each index times its stride, in arithmetic of `T`.
template <class T>
Integer weighted_sum(const Integer& origin, std::span<const Integer> indices,
                     std::span<const Integer> strides) {
  Val<T> sum = cast<T>(origin);
  for (std::size_t d = indices.size(); d-- != 0;) sum = sum + cast<T>(indices[d]) * cast<T>(strides[d]);
  return cast<std::int64_t>(sum);
}

Integer strided_position(const Schedule& schedule, const Integer& origin, std::span<const Integer> indices,
                         std::span<const Integer> strides) {
  return (schedule.is_narrow() ? weighted_sum<std::uint32_t> : weighted_sum<std::int64_t>)(origin, indices,
                                                                                           strides);
}

template <class T>
std::vector<Integer> indices_of(Frame& frame, const Schedule& schedule, Val<T> rest) {
  std::vector<Integer> indices(schedule.shape().rank);
  for (std::size_t d = indices.size() - 1; d != 0; --d) {
    const auto extent = cast<T>(extent_in(frame, schedule, d));
    const auto quotient = rest / extent;
    indices[d] = cast<std::int64_t>(rest - quotient * extent);
    rest = quotient;
  }
  indices[0] = cast<std::int64_t>(rest);
  return indices;
}

}  // namespace

Integer extent_in(Frame& frame, const Schedule& schedule, std::size_t dimension) {
  return frame.value(ValueSlot<std::int64_t>{{schedule.steps()[Schedule::root].extents + dimension}});
}

Val<std::size_t> position_of(Frame& frame, const Schedule& schedule, std::span<const Integer> indices) {
  std::vector<Integer> strides(indices.size(), Integer(1));
  for (std::size_t d = indices.size() - 1; d != 0; --d)
    strides[d - 1] = strides[d] * extent_in(frame, schedule, d);
  return cast<std::size_t>(strided_position(schedule, 0, indices, strides));
}

// There are fewer than 2^32 groups, and narrow division is much faster.
std::vector<Integer> other_indices(Frame& frame, const Schedule& schedule, Val<unsigned> number,
                                   std::size_t skipped, std::size_t also_skipped) {
  std::vector<Integer> indices(schedule.shape().rank);
  std::size_t left = indices.size() - (skipped == also_skipped ? 1 : 2);
  for (std::size_t d = indices.size(); d-- != 0;) {
    if (d == skipped || d == also_skipped) continue;
    const auto extent = cast<unsigned>(extent_in(frame, schedule, d));
    indices[d] = --left == 0 ? number : number % extent;
    number = number / extent;
  }
  return indices;
}

Variable::Variable(Builder& k, const ElementType& type, Id initial)
    : recorder_(&Access::recorder(k)),
      id_(recorder_->add({.op = Op::copy, .type = type.type, .name = "total"}, {initial})) {
  recorder_->add({Op::anchor}, {id_});
}

Id Variable::read() const { return recorder_->add({Op::copy, recorder_->graph()[id_].type}, {id_}); }
void Variable::assign(Id value) const { recorder_->write(id_, value, Op::constant); }

Id combined(Builder& k, const Schedule::Step& reduction, Id earlier, Id later) {
  const std::array both{earlier, later};
  return std::get<Reduced>(reduction.node->what).combine.function(k, both.data());
}

Evaluation::Evaluation(const Schedule& schedule, const algo::At& first, int lanes,
                       std::span<const Integer> indices, const KnownSteps& known)
    : schedule_(schedule), frame_(first.frame()), k_(first.builder()), known_(known) {
  for (int lane = 0; lane < lanes; ++lane) {
    const algo::At at{first.run, first.lane + lane};
    add_lane(at, indices.empty() ? indices_at(at) : std::vector(indices.begin(), indices.end()));
  }
  // The steps between a loop and its reduction are that reduction's to record.
  const auto steps = schedule.steps();
  for (Schedule::Index index = 1, open_loops = 0; index < steps.size(); ++index) {
    if (steps[index].kind == Step::Kind::loop) ++open_loops;
    if (steps[index].kind == Step::Kind::reduce) --open_loops;
    if (open_loops == 0) require(index);
  }
}

Evaluation::Evaluation(const Schedule& schedule, std::span<const Element> elements)
    : schedule_(schedule), frame_(elements.front().at.frame()), k_(frame_.builder()) {
  for (const Element& element : elements) add_lane(element.at, element.indices);
}

void Evaluation::add_lane(const algo::At& at, std::vector<Integer> indices) {
  places_.push_back(at);
  lanes_.emplace_back(schedule_.steps().size())[Schedule::root].indices = std::move(indices);
  is_done_.resize(schedule_.steps().size());
  is_done_[Schedule::root] = true;
}

void Evaluation::provide(Schedule::Index index, FunctionRef<Id(std::size_t)> value) {
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane][index].value = value(lane);
  is_done_[index] = true;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the expression
void Evaluation::require(Schedule::Index index) {
  if (is_done_[index]) return;
  if (const std::optional<Id> value = known_.given ? (*known_.given)(index) : std::nullopt)
    return provide(index, [&](std::size_t /*lane*/) { return *value; });
  const Step& step = schedule_.steps()[index];
  if (step.kind == Step::Kind::reduce) return reduce_inline(index);
  require(step.index_step);
  for (const Schedule::Index operand : schedule_.operands(step)) require(operand);
  if (!evaluate_as_vector(index)) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane][index] = evaluate(step, lane);
  }
  is_done_[index] = true;
}

// One loop serves all lanes, so that the driver's compiler can merge the loads that they share.
// NOLINTNEXTLINE(misc-no-recursion)
void Evaluation::reduce_inline(Schedule::Index index) {
  const Step &step = schedule_.steps()[index], &loop = schedule_.steps()[step.index_step];
  const Dimensions axes = std::get<Reduced>(step.node->what).axes;
  const auto extent_of = [&](std::size_t d) {
    return integer(loop.extents + static_cast<Schedule::Index>(d));
  };
  require(loop.index_step);
  std::vector<Variable> totals;
  // NOLINTNEXTLINE(misc-no-recursion)
  const auto add_element = [&](const Val<unsigned>& number, bool is_first) {
    Evaluation inner = *this;
    for (Results& lane : inner.lanes_) {
      std::vector<Integer> indices = lane[loop.index_step].indices;
      spread_over(indices, axes, number, extent_of);
      lane[step.index_step].indices = std::move(indices);
    }
    inner.is_done_[step.index_step] = true;
    const Schedule::Index operand = schedule_.links(step)[0];
    inner.require(operand);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (is_first) {
        totals.emplace_back(k_, *step.node->type, inner.value(operand, lane));
      } else {
        totals[lane].assign(combined(k_, step, totals[lane].read(), inner.value(operand, lane)));
      }
    }
  };
  add_element(0U, true);
  if (const std::size_t length = length_of(*step.node); length <= Schedule::baked_length) {
    for (unsigned number = 1; number < length; ++number) add_element(number, false);
  } else {
    Val<unsigned> count = 1U;
    for (std::size_t d = 0; d < axes.size(); ++d) {
      if (axes[d]) count = count * cast<unsigned>(extent_of(d));
    }
    for (auto number : k_.range(1U, count)) add_element(number, false);
  }
  provide(index, [&](std::size_t lane) { return totals[lane].read(); });
}

Integer Evaluation::integer(Schedule::Index slot) const {
  return frame_.value(ValueSlot<std::int64_t>{{slot}});
}

std::vector<Integer> Evaluation::indices_at(const algo::At& element) const {
  if (!schedule_.needs_indices()) return {cast<std::int64_t>(element.index())};
  if (schedule_.is_narrow())
    return indices_of<std::uint32_t>(element.frame(), schedule_, cast<std::uint32_t>(element.index()));
  return indices_of<std::size_t>(element.frame(), schedule_, element.index());
}

Evaluation::Result Evaluation::evaluate(const Step& step, std::size_t lane) const {
  const Results& earlier = lanes_[lane];
  const Schedule::Index* const links = schedule_.links(step);
  const TermNode& node = *step.node;
  switch (step.kind) {
    case Step::Kind::move:
      return move(step, earlier);
    case Step::Kind::gather:
      return gather(step, earlier);
    case Step::Kind::load: {
      const std::optional<Integer> index = position(step, links + 1, earlier);
      return {node.type->load(places_[lane], links[0], index ? &*index : nullptr), {}};
    }
    case Step::Kind::value:
      return {node.type->value(frame_, links[0]), {}};
    case Step::Kind::count:
      return {register_of(k_, earlier[step.index_step].indices[std::get<Iota>(node.what).dimension]), {}};
    case Step::Kind::apply: {
      std::vector<Id> operands(node.operands.size());
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = earlier[links[i]].value;
      const auto& applied = std::get<Applied>(node.what);
      return {applied.function(k_, operands.data()), {}};
    }
    case Step::Kind::edge:
      return {node.type->choose(k_, value_in<bool>(k_, earlier[step.index_step].value),
                                earlier[links[0]].value, earlier[links[1]].value),
              {}};
    default:
      return {};
  }
}

Evaluation::Result Evaluation::move(const Step& step, const Results& earlier) const {
  const auto& reindexed = std::get<Reindexed>(step.node->what);
  const Schedule::Index* slots = schedule_.links(step);
  Result result{0, std::vector<Integer>(step.node->operands[0].node().shape.rank)};
  Val<bool> is_inside = true;
  for (Schedule::Index d = 0; d < result.indices.size(); ++d, slots += 2) {
    const Reindexed::IndexMap& axis = reindexed.axes[d];
    Integer& index = result.indices[d];
    if (axis.step != 0) index = earlier[step.index_step].indices[axis.from];
    if (slots[0] != Schedule::none) index = index * integer(slots[0]);
    if (axis.offset == 0) continue;
    const bool is_baked = slots[1] == Schedule::none;
    index = index + (is_baked ? Integer(axis.offset) : integer(slots[1]));
    const bool is_known_inside = is_baked && step.index_step == Schedule::root &&
                                 -known_.before[axis.from] <= axis.offset &&
                                 axis.offset <= known_.after[axis.from];
    if (reindexed.edge == EdgeMode::none || known_.is_interior || is_known_inside) continue;

    // Even with constant edges the index ends inside, since the operand's statements run regardless.
    const Integer extent = integer(step.extents + d);
    const bool goes_down = axis.offset < 0;
    const Val<bool> fits = goes_down ? index >= 0 : index < extent;
    is_inside = is_inside && fits;
    if (reindexed.edge == EdgeMode::periodic) {
      index = select(fits, index, goes_down ? index + extent : index - extent);
    } else {
      index = goes_down ? max(index, 0) : min(index, extent - 1);
    }
  }
  result.value = register_of(k_, is_inside);
  return result;
}

Evaluation::Result Evaluation::gather(const Step& step, const Results& earlier) const {
  Result result{0, std::vector<Integer>(step.node->operands.size() - 1)};
  for (Schedule::Index d = 0; d < result.indices.size(); ++d) {
    const Integer given = value_in<std::int64_t>(k_, earlier[schedule_.links(step)[d]].value);
    const Integer extent = integer(step.extents + d);
    result.indices[d] = std::get<Gathered>(step.node->what).edge == EdgeMode::clamped
                            ? clamp(given, 0, extent - 1)
                            : k_.enforced_index(given, extent, "the source of a gather");
  }
  return result;
}

std::optional<Integer> Evaluation::position(const Step& step, const Schedule::Index* layout,
                                            const Results& earlier) const {
  if (step.is_own) return std::nullopt;
  const auto indices = std::span(earlier[step.index_step].indices).first(step.node->shape.rank);
  if (step.has_own_layout) return cast<std::int64_t>(position_of(frame_, schedule_, indices));
  const auto strides = algo::tabulate(indices.size(), [&](std::size_t d) {
    return layout[1 + d] != Schedule::none ? integer(layout[1 + d]) : Integer(1);
  });
  return strided_position(schedule_, layout[0] != Schedule::none ? integer(layout[0]) : Integer(), indices,
                          strides);
}

// A CPU's compiler vectorizes arithmetic by itself, but not calls to the math library.
bool Evaluation::evaluate_as_vector(Schedule::Index index) {
  const Step& step = schedule_.steps()[index];
  if (step.kind != Step::Kind::apply || k_.target().kind != DeviceKind::cpu ||
      !algo::is_power_within(static_cast<int>(lanes_.size()), 2, 16))
    return false;
  const auto record_as_vector = std::get<Applied>(step.node->what).operation->record_as_vector;
  if (record_as_vector == nullptr) return false;

  std::vector<Id> operands;
  for (const Schedule::Index operand : std::span(schedule_.links(step), step.node->operands.size())) {
    for (const Results& lane : lanes_) operands.push_back(lane[operand].value);
  }
  std::vector<Id> results(lanes_.size());
  record_as_vector(k_, operands.data(), results);
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane][index].value = results[lane];
  return true;
}

void Evaluation::store() const {
  for (const Step& step : schedule_.steps()) {
    if (step.kind != Step::Kind::store) continue;
    const Schedule::Index* const links = schedule_.links(step);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane)
      step.is_own ? step.node->type->store(places_[lane], links[1], nullptr, value(links[0], lane))
                  : store_now(step, lane);
  }
}

void Evaluation::store_now(const Step& step, std::size_t lane) const {
  const Schedule::Index* const links = schedule_.links(step);
  const Integer index =
      position(step, links + 2, lanes_[lane]).value_or(cast<std::int64_t>(places_[lane].index()));
  step.node->type->store(places_[lane], links[1], &index, value(links[0], lane));
}

void RunBatch::add(const Val<std::size_t>& position, int lanes, std::span<const Integer> indices,
                   const KnownSteps& known) {
  runs_.emplace_back(frame_, position, lanes);
  evaluations_.emplace_back(schedule_, algo::At{runs_.back()}, lanes, indices, known);
}

void RunBatch::store() {
  for (const Evaluation& evaluation : evaluations_) evaluation.store();
  for (algo::Run& run : runs_) run.flush();
}

}  // namespace kiln::detail::lazy
