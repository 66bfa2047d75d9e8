// The terms that have another term's elements at other indices.
#include <algorithm>
#include <numeric>

#include "array/term_node.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::lazy {
namespace {

Reindexed same_indices() {
  Reindexed reindexed;
  for (std::size_t d = 0; d < reindexed.axes.size(); ++d) reindexed.axes[d].from = d;
  return reindexed;
}

void require_one_a_dimension(const TermShape& shape, std::size_t given, const char* call, const char* what) {
  if (given == shape.rank) return;
  throw UsageError(
      join(call, " was given ", given, " ", what, " for ", shape.text(), "; give one for each dimension"));
}

}  // namespace

Term reindexed_term(const Term& source, const Reindexed& how, const TermShape& shape, const Term* outside) {
  auto node = std::make_shared<TermNode>(*source.node().type, how);
  node->shape = shape;
  node->adopt(Term(source));
  if (outside != nullptr) node->adopt(Term(*outside));
  return finished(std::move(node));
}

Term broadcast_to(const Term& source, const TermShape& shape) {
  const TermShape& own = source.node().shape;
  Reindexed how;
  for (std::size_t d = 0; d < own.rank; ++d) {
    const std::size_t from = d + shape.rank - own.rank;
    if (own.rank > shape.rank || (own.extents[d] != 1 && own.extents[d] != shape.extents[from])) {
      throw UsageError(join("cannot broadcast ", own.text(), " to ", shape.text(),
                            "; counted from the last, each extent must be the new one or 1"));
    }
    how.axes[d] = {from, own.extents[d] == 1 ? 0 : 1};
  }
  return reindexed_term(source, how, shape);
}

Term Term::slice(std::size_t dimension, Count begin, Count end, Count step) const {
  TermShape shape = node().shape;
  const std::size_t first = begin.checked("the begin of a slice");
  const std::size_t last = end.checked("the end of a slice");
  const std::size_t every = step.checked("the step of a slice");
  if (every == 0) throw UsageError("the step of a slice must be at least 1");
  shape.require_dimension(dimension);
  if (last > shape.extents[dimension] || first > last) {
    throw UsageError(join("slice(", first, ", ", last, ") is out of bounds for dimension ", dimension, " of ",
                          shape.text(), "; it takes [begin, end) with begin <= end <= extent"));
  }
  shape.extents[dimension] = first == last ? 0 : (last - first - 1) / every + 1;
  Reindexed how = same_indices();
  how.axes[dimension] = {dimension, static_cast<std::int64_t>(every), static_cast<std::int64_t>(first)};
  return reindexed_term(*this, how, shape);
}

Term Term::reversed(std::size_t dimension) const {
  node().shape.require_dimension(dimension);
  const auto extent = static_cast<std::int64_t>(node().shape.extents[dimension]);
  Reindexed how = same_indices();
  how.axes[dimension] = {dimension, -1, extent - 1};
  return reindexed_term(*this, how, node().shape);
}

Term Term::permuted(std::span<const std::size_t> order) const {
  TermShape shape = node().shape;
  require_one_a_dimension(shape, order.size(), "permuted", "dimensions");
  Reindexed how;
  for (std::size_t d = 0; d < shape.rank; ++d) {
    shape.extents[d] = node().shape.extents[order[d]];
    how.axes[order[d]].from = d;
  }
  return reindexed_term(*this, how, shape);
}

Term Term::transposed() const {
  PerDimension<std::size_t> order{};
  std::iota(order.rbegin(), order.rend(), 0);
  return permuted(std::span(order).last(node().shape.rank));
}

Term Term::broadcast(std::span<const Count> extents) const {
  return broadcast_to(*this, shape_from(extents));
}

Term Term::shifted(std::span<const SignedCount> offsets, EdgeMode edge, const Term* outside) const {
  const TermShape& shape = node().shape;
  require_one_a_dimension(shape, offsets.size(), "neighbour", "offsets");
  Reindexed how = same_indices();
  how.edge = edge;
  for (std::size_t d = 0; d < shape.rank && shape.size() != 0; ++d) {
    // Within one extent, so that the kernel neither overflows nor divides.
    const auto extent = static_cast<std::int64_t>(shape.extents[d]);
    const std::int64_t offset = offsets[d].value;
    how.axes[d].offset = edge == EdgeMode::periodic ? offset % extent : std::clamp(offset, -extent, extent);
  }
  return reindexed_term(*this, how, shape, outside);
}

Term Term::gathered(std::span<const Term> indices, EdgeMode edge) const {
  require_one_a_dimension(node().shape, indices.size(), "gather", "arrays of indices");
  auto gathering = std::make_shared<TermNode>(*node().type, Gathered{edge});
  gathering->adopt(Term(*this));
  SmallVector<Term, 3> all(indices.begin(), indices.end());
  gathering->adopt_with_shape({all.data(), all.size()});
  if (size() == 0 && gathering->shape.size() != 0)
    throw UsageError(join("cannot gather ", gathering->shape.text(), " from an empty array"));
  return finished(std::move(gathering));
}

}  // namespace kiln::detail::lazy
