// Builds the nodes of an expression, and checks their shapes and contexts.
#include <kiln/ir/compiler.hpp>

#include <algorithm>

#include "array/term_node.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::lazy {
namespace {

// Visitors and destructors recurse once for each level.
constexpr std::size_t depth_limit = 1000;
constexpr std::size_t saturated_bytes = std::size_t{1} << 40U;

void require_countable(const TermShape& shape) {
  std::uint64_t product = 1;
  for (std::size_t d = 0; d < shape.rank; ++d) {
    if (multiply_overflows(product, shape.extents[d]) || product > INT64_MAX)
      throw LimitError(join("an expression of ", shape.text(), " is beyond the limit of 2^63 - 1"));
  }
}

std::shared_ptr<TermNode> dense_node(const ElementType& type, const Region& region,
                                     std::span<const std::size_t> extents) {
  auto node = std::make_shared<TermNode>(type, std::in_place_type<Stored>, region);
  auto& stored = std::get<Stored>(node->what);
  node->queue = &stored.footprint.queue();
  node->shape.rank = extents.size();
  std::size_t stride = 1;
  for (std::size_t d = extents.size(); d-- != 0; stride *= extents[d]) {
    node->shape.extents[d] = extents[d];
    stored.strides[d] = static_cast<std::int64_t>(stride);
  }
  return node;
}

}  // namespace

std::size_t TermShape::size() const {
  std::size_t product = 1;
  for (std::size_t d = 0; d < rank; ++d) product *= extents[d];
  return product;
}

std::string TermShape::text() const {
  return rank == 0 ? "a scalar" : join_each(std::span(extents).first(rank), " x ") + " elements";
}

void TermShape::require_dimension(std::size_t d) const {
  if (d >= rank) throw UsageError(join("an expression of ", text(), " has no dimension ", d));
}

TermShape shape_from(std::span<const Count> extents) {
  if (extents.size() > StridedLayout::rank_limit) {
    throw LimitError(join("an expression of ", extents.size(), " dimensions is beyond the limit of ",
                          StridedLayout::rank_limit));
  }
  TermShape shape{.rank = extents.size()};
  for (std::size_t d = 0; d < shape.rank; ++d) shape.extents[d] = extents[d].checked("an extent");
  require_countable(shape);
  return shape;
}

void require_same_context(const Queue& a, const Queue& b) {
  if (a == b || a.native_context() == b.native_context()) return;
  throw UsageError(join("an array expression has an array on ", device_text(a.device()),
                        " and one in another context, on ", device_text(b.device()), context_remedy));
}

void TermNode::adopt(Term&& operand) {
  const TermNode& other = operand.node();
  if (other.depth >= depth_limit) {
    throw LimitError(join("an array expression is nested beyond the limit of ", depth_limit,
                          " levels; assign a part of it to an array first"));
  }
  if (queue == nullptr) queue = other.queue;
  if (other.queue != nullptr && other.queue != queue) require_same_context(*queue, *other.queue);
  depth = std::max(depth, other.depth + 1);
  may_fault = may_fault || other.may_fault;
  has_reductions = has_reductions || other.has_reductions;
  has_deferred = has_deferred || other.has_deferred;
  argument_bytes += other.argument_bytes;
  operands.push_back(std::move(operand));
}

// An array of one element beside a longer one is more likely a mistake than a scalar.
bool stretches_to(const TermNode& node, const TermShape& shape) {
  bool stretches = node.shape.rank == shape.rank && (shape.rank > 1 || node.has_reductions);
  for (std::size_t d = 0; stretches && d < shape.rank; ++d)
    stretches = node.shape.extents[d] == 1 || node.shape.extents[d] == shape.extents[d];
  return stretches;
}

void TermNode::adopt_with_shape(std::span<Term> all) {
  bool differ = false;
  for (const Term& operand : all) {
    const TermShape& other = operand.node().shape;
    if (shape.rank == 0) {
      shape = other;
    } else if (other.rank != 0 && other != shape) {
      differ = true;
      for (std::size_t d = 0; other.rank == shape.rank && d < shape.rank; ++d) {
        if (shape.extents[d] == 1) shape.extents[d] = other.extents[d];
      }
    }
  }
  const auto fits = [&](const Term& operand) {
    return operand.shape().empty() || operand.node().shape == shape || stretches_to(operand.node(), shape);
  };
  if (const auto odd = differ ? std::ranges::find_if_not(all, fits) : all.end(); odd != all.end()) {
    const auto other = std::ranges::find_if(all, [&](const Term& each) {
      return !each.shape().empty() && each.node().shape != odd->node().shape;
    });
    throw UsageError(join("an array expression has operands of ", std::min(odd, other)->node().shape.text(),
                          " and of ", std::max(odd, other)->node().shape.text(),
                          "; their shapes must be equal, so slice, view or broadcast one of them, or keep() "
                          "the axis of a reduction"));
  }
  if (differ) require_countable(shape);
  for (Term& operand : all) {
    const bool stretches = differ && !operand.shape().empty() && operand.node().shape != shape;
    adopt(stretches ? broadcast_to(operand, shape) : std::move(operand));
  }
}

std::size_t TermNode::own_argument_bytes() const {
  constexpr std::size_t word = sizeof(std::int64_t);
  if (std::holds_alternative<Applied>(what)) return 0;
  if (std::holds_alternative<HostValue>(what)) return (type->bytes + word - 1) / word * word;
  if (const auto* stored = std::get_if<Stored>(&what))
    return word * (stored->is_dense && shape.rank <= 1 ? 3 : 4 + shape.rank);
  return operands.empty() ? word : 3 * word * operands[0].node().shape.rank;
}

Term finished(std::shared_ptr<TermNode>&& node) {
  node->argument_bytes = std::min(node->argument_bytes + node->own_argument_bytes(), saturated_bytes);
  if (const auto* applied = std::get_if<Applied>(&node->what);
      applied != nullptr && applied->operation->may_fault)
    node->may_fault = true;
  if (const auto* gathered = std::get_if<Gathered>(&node->what);
      gathered != nullptr && gathered->edge == EdgeMode::none)
    node->may_fault = true;
  if (std::holds_alternative<Reduced>(node->what)) node->has_reductions = true;
  return Term(std::move(node));
}

Term with_operands(const TermNode& node, std::span<Term> operands, const TermNode::What& what) {
  auto copy = std::make_shared<TermNode>(*node.type, what);
  copy->shape = node.shape;
  for (Term& operand : operands) copy->adopt(std::move(operand));
  return finished(std::move(copy));
}

Term dense_term(const ElementType& type, const Region& region, const TermShape& shape) {
  return finished(dense_node(type, region, std::span(shape.extents).first(shape.rank)));
}

Term Term::elements(const ElementType& type, const Region& region) {
  return finished(dense_node(type, region, std::array{region.size()}));
}

Term Term::elements(const ElementType& type, const StridedLayout& layout, std::size_t rank) {
  PerDimension<std::size_t> extents{};
  for (std::size_t d = 0; d < rank; ++d) extents[d] = layout.dimension(d).extent;
  auto node = dense_node(type, layout.footprint(), std::span(extents).first(rank));
  auto& stored = std::get<Stored>(node->what);
  stored.origin = layout.origin();
  for (std::size_t d = 0; d < rank; ++d) {
    if (extents[d] == 1 || stored.strides[d] == layout.dimension(d).stride) continue;
    stored.strides[d] = layout.dimension(d).stride;
    stored.is_dense = false;
  }
  return finished(std::move(node));
}

Term Term::element(const ElementType& type, const Region& region) { return dense_term(type, region, {}); }

Term Term::value(const ElementType& type, const void* bytes) {
  auto node = std::make_shared<TermNode>(type, std::in_place_type<HostValue>, static_cast<const char*>(bytes),
                                         type.bytes);
  return finished(std::move(node));
}

Term Term::indices(const Queue& queue, std::span<const Count> extents, Count dimension) {
  const TermShape shape = shape_from(extents);
  const std::size_t d = dimension.checked("a dimension");
  shape.require_dimension(d);
  auto node = std::make_shared<TermNode>(element_type<std::int64_t>, Iota{queue, d});
  node->shape = shape;
  node->queue = &std::get<Iota>(node->what).queue;
  return finished(std::move(node));
}

Term Term::apply(const Operation& operation, std::span<Term> operands, ElementFunction function,
                 std::shared_ptr<const void> owner) {
  auto node = std::make_shared<TermNode>(*operation.result, Applied{&operation, function, std::move(owner)});
  node->adopt_with_shape(operands);
  return finished(std::move(node));
}

void Term::throw_moved_from() { throw UsageError("this expression was moved from"); }

std::span<const std::size_t> Term::shape() const { return {node().shape.extents.data(), node().shape.rank}; }
std::size_t Term::size() const { return node().shape.size(); }
const Queue& Term::queue() const { return *node().queue; }

}  // namespace kiln::detail::lazy
