// Records each kind of step in a `Schedule`.
#include "array/evaluation.hpp"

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

Evaluation::Evaluation(const Schedule& schedule, const algo::At& first, int lanes,
                       std::span<const Integer> indices, const KnownSteps& known)
    : schedule_(schedule),
      first_(first),
      k_(first.builder()),
      known_(known),
      lanes_(static_cast<std::size_t>(lanes)) {
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane].reserve(schedule.steps().size());
    lanes_[lane].push_back(
        {0, indices.empty() ? indices_at(at(lane)) : std::vector(indices.begin(), indices.end())});
  }
  for (const Step& step : schedule.steps().subspan(1)) {
    const auto index = static_cast<Schedule::Index>(lanes_.front().size());
    if (const std::optional<Id> value = known.given ? (*known.given)(index) : std::nullopt) {
      for (Results& lane : lanes_) lane.push_back({*value, {}});
      continue;
    }
    if (evaluate_as_vector(step)) continue;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane].push_back(evaluate(step, lane));
  }
}

algo::At Evaluation::at(std::size_t lane) const { return {first_.run, first_.lane + static_cast<int>(lane)}; }

Integer Evaluation::integer(Schedule::Index slot) const {
  return first_.frame().value(ValueSlot<std::int64_t>{{slot}});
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
      return {node.type->load(at(lane), links[0], index ? &*index : nullptr), {}};
    }
    case Step::Kind::value:
      return {node.type->value(first_.frame(), links[0]), {}};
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
  if (step.has_own_layout) return cast<std::int64_t>(position_of(first_.frame(), schedule_, indices));
  const auto strides = algo::tabulate(indices.size(), [&](std::size_t d) {
    return layout[1 + d] != Schedule::none ? integer(layout[1 + d]) : Integer(1);
  });
  return strided_position(schedule_, layout[0] != Schedule::none ? integer(layout[0]) : Integer(), indices,
                          strides);
}

// A CPU's compiler vectorizes arithmetic by itself, but not calls to the math library.
bool Evaluation::evaluate_as_vector(const Step& step) {
  if (step.kind != Step::Kind::apply || lanes_.size() == 1 || k_.target().kind != DeviceKind::cpu)
    return false;
  const auto record_as_vector = std::get<Applied>(step.node->what).operation->record_as_vector;
  if (record_as_vector == nullptr) return false;

  std::vector<Id> operands;
  for (const Schedule::Index operand : std::span(schedule_.links(step), step.node->operands.size())) {
    for (const Results& lane : lanes_) operands.push_back(lane[operand].value);
  }
  std::vector<Id> results(lanes_.size());
  record_as_vector(k_, operands.data(), results);
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane].push_back({results[lane], {}});
  return true;
}

void Evaluation::store() const {
  for (const Step& step : schedule_.steps()) {
    if (step.kind != Step::Kind::store) continue;
    const Schedule::Index* const links = schedule_.links(step);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      const std::optional<Integer> index = position(step, links + 2, lanes_[lane]);
      step.node->type->store(at(lane), links[1], index ? &*index : nullptr, lanes_[lane][links[0]].value);
    }
  }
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
