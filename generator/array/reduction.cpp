// The terms that reduce another along some of its axes.
#include <kiln/array/indexing.hpp>

#include <bit>
#include <map>

#include "array/term_node.hpp"

namespace kiln::detail::lazy {
namespace {

using Indices = Expression<std::int64_t>;

Dimensions dimensions_of(const Axis& axis) {
  Dimensions dimensions;
  for (const std::size_t d : axis.dimensions()) dimensions.set(d);
  return dimensions;
}

/// Each element's place, in row-major order, among those that differ from it only in `dimensions`.
Indices positions_in(const Queue& queue, const TermShape& shape, Dimensions dimensions) {
  const SmallVector<Count, 8> extents(shape.extents.begin(),
                                      shape.extents.begin() + static_cast<std::ptrdiff_t>(shape.rank));
  const auto index = [&](std::size_t d) {
    return Indices(Term::indices(queue, {extents.data(), extents.size()}, d));
  };
  auto d = static_cast<std::size_t>(std::countr_zero(dimensions.to_ulong()));
  Indices position = index(d);
  while (++d < shape.rank) {
    if (dimensions[d]) position = position * static_cast<std::int64_t>(shape.extents[d]) + index(d);
  }
  return position;
}

/// Gives terms another shape with as many elements.
class Reshaper {
 public:
  explicit Reshaper(const TermShape& shape) : shape_(shape) {}

  Term reshaped(const Term& term) {
    const TermNode& node = term.node();
    if (node.shape.rank == 0 || node.shape == shape_) return term;
    if (const auto done = done_.find(&node); done != done_.end()) return done->second;
    return done_.emplace(&node, of_node(term)).first->second;
  }

 private:
  // Dense arrays take the shape as they are, and so need no arithmetic on indices.
  Term of_node(const Term& term) {
    const TermNode& node = term.node();
    if (const auto* stored = std::get_if<Stored>(&node.what); stored != nullptr && stored->is_dense)
      return dense_term(*node.type, stored->footprint, shape_);
    if (const auto* applied = std::get_if<Applied>(&node.what)) {
      auto operands =
          algo::tabulate(node.operands.size(), [&](std::size_t i) { return reshaped(node.operands[i]); });
      return Term::apply(*applied->operation, operands, applied->function, applied->owner);
    }
    std::vector<Term> indices;
    Indices rest = positions_in(term.queue(), shape_, Dimensions().set());
    for (std::size_t d = node.shape.rank - 1; d != 0; --d) {
      const auto extent = static_cast<std::int64_t>(std::max<std::size_t>(node.shape.extents[d], 1));
      indices.insert(indices.begin(), (rest % extent).term());
      rest = rest / extent;
    }
    indices.insert(indices.begin(), rest.term());
    return term.gathered(indices, EdgeMode::clamped);
  }

  TermShape shape_;
  std::map<const TermNode*, Term> done_;
};

/// The shape of the results, and where those are in one that keeps all dimensions.
std::pair<TermShape, Reindexed> results_of(const TermShape& shape, const Axis& axis) {
  const Dimensions reduced = dimensions_of(axis);
  TermShape results;
  Reindexed how;
  for (std::size_t d = 0; d < shape.rank; ++d) {
    how.axes[d] = {reduced[d] ? 0 : results.rank, reduced[d] ? 0 : 1};
    if (!reduced[d] || axis.is_kept()) results.extents[results.rank++] = reduced[d] ? 1 : shape.extents[d];
  }
  return {results, how};
}

}  // namespace

Term Term::shaped_for(const Axis& axis) const {
  const SmallVector<Count, 8> given(axis.shape().begin(), axis.shape().end());
  TermShape wanted = given.empty() ? node().shape : shape_from({given.data(), given.size()});
  if (wanted.rank == 0) wanted = {{1}, 1};
  algo::require_fit(axis, size(), std::span(wanted.extents).first(wanted.rank));
  return node().shape.rank == 0 ? broadcast_to(*this, wanted) : Reshaper(wanted).reshaped(*this);
}

std::size_t Term::length_along(const Axis& axis) const {
  std::size_t length = 1;
  for (const std::size_t d : axis.dimensions()) length *= node().shape.extents[d];
  return length;
}

Term Term::positions_along(const Axis& axis) const {
  return positions_in(queue(), node().shape, dimensions_of(axis)).term();
}

Term Term::reduced(const Axis& axis, const Term& pair, const Combiner& combiner) const {
  auto kept = std::make_shared<TermNode>(
      *node().type, Reduced{std::get<Applied>(pair.node().what), combiner, dimensions_of(axis)});
  kept->shape = node().shape;
  for (const std::size_t d : axis.dimensions()) kept->shape.extents[d] = 1;
  kept->adopt(Term(*this));
  const Term all = finished(std::move(kept));
  const auto [shape, how] = results_of(node().shape, axis);
  return axis.is_kept() ? all : reindexed_term(all, how, shape);
}

Term Term::filled(const Axis& axis, const Term& value) const {
  // The second operand is never read. It gives the queue.
  auto repeated = std::make_shared<TermNode>(*value.node().type, Reindexed());
  repeated->shape = results_of(node().shape, axis).first;
  repeated->adopt(Term(value));
  repeated->adopt(Term::indices(queue(), std::array{Count(1)}, 0));
  repeated->has_reductions = true;  // So that it stretches as other results do.
  return finished(std::move(repeated));
}

}  // namespace kiln::detail::lazy
