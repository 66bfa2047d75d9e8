// The kinds of node in an expression's graph.
#pragma once

#include <kiln/array/term.hpp>

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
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
  std::shared_ptr<Prologue>
      prologue;  ///< If not null, it computes the elements, and may not have been queued.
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

/// A bit for each of some dimensions.
using Dimensions = std::bitset<StridedLayout::rank_limit>;

/// The operand's elements along `axes`, combined. The node has the operand's rank, with extents of 1 there.
struct Reduced {
  Applied combine;
  Combiner combiner;
  Dimensions axes;
  /// Whether each element that needs a result computes it in a loop of its own. Otherwise the reduction is
  /// over the rows of the kernel that holds it.
  bool is_inline = false;
};

/// Elements that earlier kernels compute. No `Schedule` takes it: see `with_deferred_computed`.
struct Deferred {
  Queue queue;
  std::size_t size;
  std::size_t element_bytes;
  SharedFunction<void(const Region&)> compute;
  SharedFunction<std::shared_ptr<Prologue>(const Region&)> make_prologue;  ///< One of the two is empty.
  std::optional<Term> addressed;  ///< For an address, whose elements it stands for.
};

struct TermNode {
  using What = std::variant<Gathered, Stored, HostValue, Iota, Applied, Reindexed, Reduced, Deferred>;

  template <class... Parts>
  explicit TermNode(const ElementType& of, Parts&&... parts)
      : type(&of), what(std::forward<Parts>(parts)...) {}

  /// Adds an operand, whose context must be that of the others.
  void adopt(Term&& operand);
  /// Adds operands, and takes their shape, to which it stretches extents of 1. Throws if they disagree.
  void adopt_with_shape(std::span<Term> all);
  /// The most bytes of arguments that this node takes, without its operands.
  [[nodiscard]] std::size_t own_argument_bytes() const;

  const ElementType* type;
  What what;
  TermShape shape;
  SmallVector<Term, 3> operands;
  const Queue* queue = nullptr;  ///< Of the first leaf that has one, which keeps it alive.
  std::size_t depth = 1;
  bool may_fault = false;  ///< Whether it, or an operand, checks an index or a divisor.
  bool has_reductions = false;
  bool has_deferred = false;
  /// The most bytes of arguments, if no operand were repeated. It saturates.
  std::size_t argument_bytes = 0;
};

/// Whether both are stored, and in the same places.
inline bool is_same_elements(const TermNode& a, const TermNode& b) {
  const auto *x = std::get_if<Stored>(&a.what), *y = std::get_if<Stored>(&b.what);
  return x != nullptr && y != nullptr && x->footprint.offset() == y->footprint.offset() &&
         x->footprint.native() == y->footprint.native() && x->origin == y->origin &&
         a.type->type == b.type->type && a.shape == b.shape && x->strides == y->strides;
}

/// How many elements go into each result of a `Reduced` node.
inline std::size_t length_of(const TermNode& reduction) {
  return reduction.operands[0].size() / std::max<std::size_t>(reduction.shape.size(), 1);
}

/// Completes a node whose shape and operands are set.
Term finished(std::shared_ptr<TermNode>&& node);

/// A node like `node`, with other operands.
Term with_operands(const TermNode& node, std::span<Term> operands, const TermNode::What& what);

Term reindexed_term(const Term& source, const Reindexed& how, const TermShape& shape,
                    const Term* outside = nullptr);
Term broadcast_to(const Term& source, const TermShape& shape);

/// Whether extents of 1 stretch, so that `node` can stand for elements of `shape`.
bool stretches_to(const TermNode& node, const TermShape& shape);

/// All of `region`, in this shape.
Term dense_term(const ElementType& type, const Region& region, const TermShape& shape);

/// Queues the work of the term's deferred parts, and gives the same elements with those parts in scratch
/// memory.
Term with_deferred_computed(const Term& term);

TermShape shape_from(std::span<const Count> extents);

void require_same_context(const Queue& a, const Queue& b);

}  // namespace kiln::detail::lazy
