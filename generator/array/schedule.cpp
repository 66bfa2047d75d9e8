// Flattens terms into steps, and shares those that repeat.
#include "array/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/memory/buffer.hpp"

namespace kiln::detail::lazy {
namespace {

// Nested rearrangements of shared terms can multiply the steps without adding an argument.
constexpr std::size_t step_limit = 10000;
constexpr std::size_t narrow_limit = std::size_t{1} << 31U;

const Stored& stored_of(const TermNode& node) { return *std::get_if<Stored>(&node.what); }

}  // namespace

Schedule::Schedule(Call& call, const TermShape& shape, std::size_t budget, bool by_rows)
    : call_(call),
      shape_(shape),
      budget_(budget),
      by_rows_(by_rows),
      is_narrow_(call.queue().device().target().kind != DeviceKind::cpu &&
                 (by_rows ? std::ranges::max(shape.extents) : shape.size()) < narrow_limit) {
  steps_.push_back({});
}

// Packs numbers as varints, which keeps the key short. A word's highest set bit marks where its bytes start.
inline void Schedule::add_to_key(std::uint64_t number) {
  do {
    if (open_word_ >> 56U != 0) key_words_.push_back(std::exchange(open_word_, 1));
    open_word_ = open_word_ << 8U | (number & 127U) | (number > 127 ? 128U : 0U);
    number >>= 7U;
  } while (number != 0);
}

Schedule::Index Schedule::add(const Term& term) {
  argument_bytes_ += term.node().argument_bytes;
  return visit(term, root);
}

void Schedule::add_store(const Term& target, Index value) {
  argument_bytes_ += target.node().argument_bytes;
  const auto is_overwritten = [&](const Step& step) {
    return step.is_access() && stored_of(*step.node).footprint.overlaps(stored_of(target.node()).footprint);
  };
  if (visits_.size() != 0 && std::ranges::any_of(steps_, is_overwritten)) visits_.clear();
  push_access(target.node(), root, value);
}

void Schedule::add_result(const Region& result) {
  results_.push_back(&result);
  visits_.clear();
}

void Schedule::finish() {
  if (needs_indices()) need_extents(root);
  add_to_key(shape_.rank * 2 + (is_narrow_ ? 1 : 0));
  for (const std::uint64_t word : key_words_) call_.key(word);
  call_.key(open_word_, key_words_.size());
}

Schedule::Index Schedule::visit(const Term& term, Index index_step) {
  if (overflows_) return root;
  const TermNode& node = term.node();
  const auto* reduced = node.has_reductions ? std::get_if<Reduced>(&node.what) : nullptr;
  const bool reduces_rows = reduced != nullptr && !reduced->is_inline;
  if (node.shape.rank == 0 || reduces_rows) index_step = root;
  // A `select` can skip the check of an index or a divisor only if that has no other use. So below one, each
  // use gets its own copy. Deep terms are still shared, since their copies could grow exponentially.
  constexpr std::size_t copied_depth = 6;
  const bool is_copied = guards_ != 0 && node.may_fault && node.depth <= copied_depth;
  const bool may_repeat = reduces_rows || (!node.operands.empty() && term.is_shared() && !is_copied);
  for (const Visit& earlier : visits_) {
    if (earlier.node == &node && earlier.index_step == index_step) return earlier.step;
  }
  const Index step = std::visit([&](const auto& what) { return add(node, what, index_step); }, node.what);
  if (may_repeat) visits_.push_back({&node, index_step, step});
  return step;
}

Schedule::Index Schedule::add(const TermNode& node, const Stored& stored, Index index_step) {
  if (stored.prologue) call_.follow(stored.prologue);
  for (const Region* result : results_) reads_result_ = reads_result_ || result->overlaps(stored.footprint);
  for (auto step = static_cast<Index>(steps_.size()); step-- != 0;) {
    const Step& earlier = steps_[step];
    if (earlier.is_access() && earlier.index_step == index_step && is_same_elements(*earlier.node, node))
      return earlier.kind == Kind::store ? links(earlier)[0] : step;
  }
  return push_access(node, index_step);
}

Schedule::Index Schedule::add(const TermNode& node, const HostValue& value, Index index_step) {
  const auto add_new = [&] { return static_cast<Index>(node.type->add_value(call_, value.bytes.data())); };
  const Index slot = shares_arguments_ ? add_value(*node.type, value.bytes, add_new) : add_new();
  return push({.kind = Kind::value, .index_step = index_step, .node = &node}, {&slot, 1});
}

Schedule::Index Schedule::add(const TermNode& node, const Iota& iota, Index index_step) {
  needs_indices_ = true;
  const Index step = push({.kind = Kind::count, .index_step = index_step, .node = &node}, {});
  add_to_key(iota.dimension);
  return step;
}

Schedule::Index Schedule::add(const TermNode& node, const Applied& applied, Index index_step) {
  Links operands;
  guards_ += applied.operation->guards ? 1 : 0;
  for (const Term& operand : node.operands) operands.push_back(visit(operand, index_step));
  guards_ -= applied.operation->guards ? 1 : 0;
  add_to_key(applied, node, node.operands.size());
  return push({.kind = Kind::apply, .node = &node}, operands);
}

Schedule::Index Schedule::add(const TermNode& node, const Reindexed& reindexed, Index index_step) {
  needs_indices_ = true;
  if (reindexed.edge != EdgeMode::none) need_extents(index_step);
  Links slots;
  const auto axes = std::span(reindexed.axes).first(node.operands[0].node().shape.rank);
  const auto is_baked = [&](const Reindexed::IndexMap& axis) {
    return std::abs(axis.offset) <= (reindexed.edge != EdgeMode::none ? baked_shift : 0);
  };
  for (const Reindexed::IndexMap& axis : axes) {
    slots.push_back(axis.step == 0 || axis.step == 1 ? none : add_integer(axis.step, "step"));
    slots.push_back(is_baked(axis) ? none : add_integer(axis.offset, "shift"));
  }
  const Index extents = reindexed.edge != EdgeMode::none ? steps_[index_step].extents : none;
  const Index there =
      push({.kind = Kind::move, .index_step = index_step, .extents = extents, .node = &node}, slots);
  for (const Reindexed::IndexMap& axis : axes) {
    add_to_key(axis.from * (baked_shift + 1) +
               static_cast<std::size_t>(is_baked(axis) ? std::abs(axis.offset) : 0));
    add_to_key(static_cast<std::uint64_t>(reindexed.edge) * 4 + (axis.step == 0 ? 2 : 0) +
               (axis.offset < 0 ? 1 : 0));
  }
  const Index inside = visit(node.operands[0], there);
  if (reindexed.edge != EdgeMode::constant) return inside;
  return push({.kind = Kind::edge, .index_step = there, .node = &node},
              std::array{inside, visit(node.operands[1], root)});
}

Schedule::Index Schedule::add(const TermNode& node, const Gathered& gathered, Index index_step) {
  Links indices;
  for (std::size_t i = 1; i < node.operands.size(); ++i)
    indices.push_back(visit(node.operands[i], index_step));
  const Index there = push({.kind = Kind::gather, .node = &node}, indices);
  add_to_key(static_cast<std::uint64_t>(gathered.edge));
  need_extents(there);
  return visit(node.operands[0], there);
}

Schedule::Index Schedule::add(const TermNode& node, const Reduced& reduced, Index index_step) {
  add_to_key(reduced.axes.to_ulong());
  if (reduced.is_inline) {
    needs_indices_ = true;
    index_step = push({.kind = Kind::loop, .index_step = index_step, .node = &node}, {});
    need_extents(index_step);
    const std::size_t length = length_of(node);
    add_to_key(length <= baked_length ? length : 0);
  }
  // It runs whatever a `select` around it chooses.
  const int guards = std::exchange(guards_, 0);
  const Index operand = visit(node.operands[0], index_step);
  guards_ = guards;
  add_to_key(reduced.combine, node, 2);
  return push({.kind = Kind::reduce, .index_step = index_step, .node = &node}, {&operand, 1});
}

Schedule::Index Schedule::add(const TermNode& /*node*/, const Deferred& /*deferred*/, Index /*index_step*/) {
  throw Error("a deferred operand reached a kernel before it was computed, which is a fault in Kiln");
}

inline void Schedule::add_to_key(const Applied& applied, const TermNode& node, std::size_t operands) {
  call_.key(reinterpret_cast<std::uintptr_t>(applied.operation));
  if (applied.operation->is_pure) return;
  if (applied.operation->add_to_key != nullptr) {
    call_.note_long_function();
    return applied.operation->add_to_key(applied.owner.get(), call_);
  }
  call_.key_recording([&](Builder& k) {
    SmallVector<Id, 4> elements;
    for (std::size_t i = 0; i < operands; ++i) {
      const Term& operand = node.operands[std::min(i, node.operands.size() - 1)];
      elements.push_back(Access::recorder(k).add_parameter(operand.node().type->type, "x"));
    }
    return applied.function(k, elements.data());
  });
}

std::span<const Schedule::Index> Schedule::operands(const Step& step) const {
  if (step.kind == Kind::apply) return {links(step), step.node->operands.size()};
  if (step.kind == Kind::gather) return {links(step), step.node->operands.size() - 1};
  if (step.kind == Kind::edge) return {links(step), 2};
  return {links(step), step.kind == Kind::reduce || step.kind == Kind::store ? 1U : 0U};
}

Schedule::Index Schedule::push_access(const TermNode& node, Index index_step, Index value) {
  const Stored& stored = stored_of(node);
  const bool is_store = value != none, shares_buffer = shares_arguments_ && node.shape.rank != 0;
  const Region& memory = shares_buffer ? whole_buffer(node) : stored.footprint;
  const bool has_own_layout =
      stored.is_dense && node.shape.rank != 0 && node.shape == shape_ && !shares_buffer;
  const bool is_own = has_own_layout && index_step == root;
  is_narrow_ = is_narrow_ && memory.size() < narrow_limit;
  const algo::Reach reach = is_own ? algo::Reach::own_index : algo::Reach::anywhere;
  std::array<Index, 3 + StridedLayout::rank_limit> all{value};
  all[1] = static_cast<Index>(node.type->add_array(call_, memory, reach, is_store));
  const std::span layout = std::span(all).subspan(2, has_own_layout ? 0 : 1 + node.shape.rank);
  if (!has_own_layout) set_layout(node, layout);
  needs_indices_ = needs_indices_ || (!is_own && node.shape.rank != 0);
  return push({.kind = is_store ? Kind::store : Kind::load,
               .is_own = is_own,
               .has_own_layout = has_own_layout,
               .index_step = index_step,
               .node = &node},
              std::span(all).first(2 + layout.size()).subspan(is_store ? 0 : 1));
}

void Schedule::set_layout(const TermNode& node, std::span<Index> slots) {
  for (const Step& earlier : steps_) {
    if (earlier.kind != Kind::load || earlier.has_own_layout || !is_same_elements(*earlier.node, node))
      continue;
    std::copy_n(links(earlier) + 1, slots.size(), slots.begin());
    return;
  }
  const Stored& stored = stored_of(node);
  const std::size_t origin =
      stored.origin + (shares_arguments_ && node.shape.rank != 0 ? stored.footprint.offset() : 0);
  slots[0] = origin == 0 ? none : add_integer(static_cast<std::int64_t>(origin), "origin");
  for (std::size_t d = 0; d < node.shape.rank; ++d)
    slots[1 + d] = stored.strides[d] == 1 ? none : add_integer(stored.strides[d], "stride");
}

Schedule::Index Schedule::push(const Step& step, std::span<const Index> links) {
  add_to_key(links.size() * 32 + (step.is_own ? 16 : 0) + static_cast<std::size_t>(step.kind) - 1);
  add_to_key(step.index_step);
  steps_.push_back(step).first_link = static_cast<Index>(links_.size());
  for (const Index link : links) {
    add_to_key(static_cast<Index>(link + 1));  // `none` becomes 0.
    links_.push_back(link);
  }
  if (argument_bytes_ > budget_)
    overflows_ = overflows_ || steps_.size() > step_limit || call_.argument_bytes() > budget_;
  return static_cast<Index>(steps_.size() - 1);
}

Schedule::Index Schedule::add_integer(std::int64_t value, const char* name) {
  const auto add_new = [&] { return static_cast<Index>(call_.value(value, name).index); };
  if (!shares_arguments_) return add_new();
  return add_value(element_type<std::int64_t>, {reinterpret_cast<const char*>(&value), sizeof(value)},
                   add_new);
}

Schedule::Index Schedule::add_value(const ElementType& type, std::string_view bytes,
                                    FunctionRef<Index()> add_new) {
  for (const auto& [its_type, its_bytes, slot] : shared_values_) {
    if (its_type == &type && its_bytes == bytes) return slot;
  }
  return std::get<Index>(shared_values_.emplace_back(&type, bytes, add_new()));
}

// The call borrows the region, and reads its size only at the launch.
const Region& Schedule::whole_buffer(const TermNode& node) {
  const Region& part = stored_of(node).footprint;
  const Region up_to_its_end(part.buffer()->shared_from_this(), part.offset() + part.size(),
                             part.element_bytes());
  for (Region& known : buffers_) {
    if (known.buffer() != part.buffer() || known.element_bytes() != part.element_bytes()) continue;
    return known.size() < up_to_its_end.size() ? known = up_to_its_end : known;
  }
  return buffers_.emplace_front(up_to_its_end);
}

void Schedule::need_extents(Index index_step) {
  Step& step = steps_[index_step];
  if (step.extents != none) return;
  const TermShape& shape = index_step == root ? shape_ : step.node->operands[0].node().shape;
  for (std::size_t d = 0; d < shape.rank; ++d) {
    const auto slot =
        static_cast<Index>(call_.value(static_cast<std::int64_t>(shape.extents[d]), "extent").index);
    if (d == 0) step.extents = slot;
  }
}

bool Schedule::has_hazard() const {
  if (reads_result_) return true;
  return std::ranges::any_of(steps_, [&](const Step& store) {
    return store.kind == Kind::store && std::ranges::any_of(steps_, [&](const Step& other) {
             return &other != &store && other.is_access() &&
                    stored_of(*other.node).footprint.overlaps(stored_of(*store.node).footprint) &&
                    (other.index_step != root || !is_same_elements(*other.node, *store.node));
           });
  });
}

PerDimension<double> strides_at_root(const Schedule& schedule, const Schedule::Step& load) {
  PerDimension<double> strides{};
  std::ranges::transform(std::get<Stored>(load.node->what).strides, strides.begin(),
                         [](std::int64_t stride) { return static_cast<double>(stride); });
  for (auto index_step = load.index_step; index_step != Schedule::root;
       index_step = schedule.steps()[index_step].index_step) {
    if (schedule.steps()[index_step].has_edges()) continue;  // It only shifts.
    const TermNode& node = *schedule.steps()[index_step].node;
    const auto* reindexed = std::get_if<Reindexed>(&node.what);
    if (reindexed == nullptr) return {};
    PerDimension<double> outer{};
    for (std::size_t d = 0; d < node.operands[0].node().shape.rank; ++d) {
      const Reindexed::IndexMap& axis = reindexed->axes[d];
      outer[axis.from] += std::abs(strides[d] * static_cast<double>(axis.step));
    }
    strides = outer;
  }
  for (double& stride : strides) stride = std::abs(stride);
  return strides;
}

}  // namespace kiln::detail::lazy
