// The kinds of node in an expression's graph.
#pragma once

#include <kiln/array/term.hpp>

#include <boost/container/small_vector.hpp>

#include <array>
#include <string>
#include <variant>

namespace kiln::detail::lazy {

/// A vector that allocates nothing for a statement of a usual size.
template <class T, std::size_t Usual>
using SmallVector = boost::container::small_vector<T, Usual>;

template <class T>
using PerDimension = std::array<T, StridedLayout::rank_limit>;

struct TermShape {
  PerDimension<std::size_t> extents{};  ///< Zeros past the rank.
  std::size_t rank = 0;

  [[nodiscard]] std::size_t size() const;
  /// For example "3 x 4 elements".
  [[nodiscard]] std::string text() const;
  void require_dimension(std::size_t d) const;
  friend bool operator==(const TermShape& a, const TermShape& b) {
    bool is_same = a.rank == b.rank;
    for (std::size_t d = 0; is_same && d < a.rank; ++d) is_same = a.extents[d] == b.extents[d];
    return is_same;
  }
};

/// Elements in a buffer.
struct Stored {
  explicit Stored(const Region& region) : footprint(region) {}  // NOLINT(modernize-pass-by-value): one copy

  Region footprint;
  std::size_t origin = 0;
  PerDimension<std::int64_t> strides{};
  bool is_dense = true;  ///< Whether the footprint is the elements, with the last index running fastest.
};

struct HostValue {
  HostValue(const char* first, std::size_t size) : bytes(first, size) {}

  std::string bytes;
};

struct Iota {
  Queue queue;
  std::size_t dimension = 0;
};

struct Applied {
  const Operation* operation = nullptr;
  ElementFunction function;
  std::shared_ptr<const void> owner;
};

/// The first operand at other indices. With `EdgeMode::constant`, the second is what lies outside.
struct Reindexed {
  /// One of the operand's indices is `offset + step * index[from]`.
  struct IndexMap {
    std::size_t from = 0;
    std::int64_t step = 1;
    std::int64_t offset = 0;
  };

  PerDimension<IndexMap> axes{};
  EdgeMode edge = EdgeMode::none;
};

/// The first operand at the indices that the others give.
struct Gathered {
  EdgeMode edge = EdgeMode::none;
};

struct TermNode {
  using What = std::variant<Gathered, Stored, HostValue, Iota, Applied, Reindexed>;

  template <class... Parts>
  explicit TermNode(const ElementType& of, Parts&&... parts)
      : type(&of), what(std::forward<Parts>(parts)...) {}

  /// Adds an operand, whose context must be that of the others.
  void adopt(Term&& operand);
  /// The same, and the node takes its shape. Throws if earlier operands have given it another.
  void adopt_with_shape(Term&& operand);
  /// The most bytes of arguments that this node takes, without its operands.
  [[nodiscard]] std::size_t own_argument_bytes() const;

  const ElementType* type;
  What what;
  TermShape shape;
  SmallVector<Term, 3> operands;
  const Queue* queue = nullptr;  ///< Of the first leaf that has one, which keeps it alive.
  std::size_t depth = 1;
  bool may_fault = false;  ///< Whether it, or an operand, checks an index or a divisor.
  std::size_t argument_bytes =
      0;  ///< The most bytes of arguments, if no operand were repeated. It saturates.
};

/// Completes a node whose shape and operands are set.
Term finished(std::shared_ptr<TermNode>&& node);

/// All of `region`, in this shape.
Term dense_term(const ElementType& type, const Region& region, const TermShape& shape);

TermShape shape_from(std::span<const Count> extents);

void require_same_context(const Queue& a, const Queue& b);

}  // namespace kiln::detail::lazy
