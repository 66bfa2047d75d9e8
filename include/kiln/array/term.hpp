// The untyped core of array expressions and statements.
#pragma once

#include <kiln/algo/reduce/axis.hpp>
#include <kiln/array/element_type.hpp>
#include <kiln/ir/shared_function.hpp>
#include <kiln/runtime/strided_layout.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace kiln::detail::lazy {

/// Records one element from those of its operands.
using ElementFunction = FunctionRef<Id(Builder&, const Id* operands)>;

/// What is known of an `ElementFunction` from its type. Its address identifies it in a `Call`'s key.
struct Operation {
  const ElementType* result;
  bool is_pure;  ///< Whether it always records the same code. A user's function may not.
  bool guards;   ///< Whether its first operand decides if the others are needed.
  bool may_fault;
  /// Null, or records 2, 4, 8 or 16 elements as one vector. `operands` has each operand's elements in turn.
  void (*record_as_vector)(Builder&, const Id* operands, std::span<Id> results);
  /// Set for a `LongFunction`, which adds to the key by itself.
  void (*add_to_key)(const void* function, Call&);
};

/// What a reduction knows of its operator, beyond what it records.
struct Combiner {
  bool commutes;
  std::size_t words;  ///< At least as many as a value has, of 32 bits.
  /// The value with each of those replaced by `move(word)`, which is how it passes between work-items.
  Id (*move_words)(Builder&, Id value, FunctionRef<Val<std::uint32_t>(const Val<std::uint32_t>&)> move);
};

/// What a shifted expression has beyond its edges.
enum class EdgeMode : std::uint8_t { none, clamped, periodic, constant };

struct TermNode;

/// The untyped core of `Expression`: a node of an immutable graph, which keeps its buffers alive.
/// A term of rank 0 has one element, and combines with terms of any shape.
class Term {
 public:
  static Term elements(const ElementType& type, const Region& region);
  static Term elements(const ElementType& type, const StridedLayout& layout, std::size_t rank);
  /// The one element of `region`, with rank 0.
  static Term element(const ElementType& type, const Region& region);
  /// A copy of a host value.
  static Term value(const ElementType& type, const void* bytes);
  /// Each element's index in one dimension, as `std::int64_t`.
  static Term indices(const Queue& queue, std::span<const Count> extents, Count dimension);
  /// Elements that `compute` writes to scratch memory before each kernel that reads them, or else a prologue
  /// does.
  static Term deferred(const ElementType& type, const Queue& queue, Count size,
                       SharedFunction<void(const Region&)> compute,
                       SharedFunction<std::shared_ptr<Prologue>(const Region&)> make_prologue);
  /// Moves from `operands`, whose shapes and contexts must agree. `owner` keeps `function` alive.
  static Term apply(const Operation& operation, std::span<Term> operands, ElementFunction function,
                    std::shared_ptr<const void> owner = {});

  [[nodiscard]] Term slice(std::size_t dimension, Count begin, Count end, Count step) const;
  [[nodiscard]] Term reversed(std::size_t dimension) const;
  [[nodiscard]] Term permuted(std::span<const std::size_t> order) const;
  [[nodiscard]] Term transposed() const;
  [[nodiscard]] Term broadcast(std::span<const Count> extents) const;
  /// `outside` is for `EdgeMode::constant`.
  [[nodiscard]] Term shifted(std::span<const SignedCount> offsets, EdgeMode edge, const Term* outside) const;
  /// `indices` are of `std::int64_t`, one for each dimension. With no `edge`, they are checked.
  [[nodiscard]] Term gathered(std::span<const Term> indices, EdgeMode edge) const;

  /// The address of the elements in row-major order, with rank 0. Unless they are stored so, it is deferred.
  [[nodiscard]] Term address(const ElementType& pointer) const;

  /// The term in the shape that `axis` gives it, if any. Throws unless that has its dimensions.
  [[nodiscard]] Term shaped_for(const Axis& axis) const;
  /// The following need a term that has that shape. This is how many elements go into each result.
  [[nodiscard]] std::size_t length_along(const Axis& axis) const;
  /// Each element's place among those, as `std::int64_t`.
  [[nodiscard]] Term positions_along(const Axis& axis) const;
  /// `pair` is the operator, applied to any two terms of this type. There are elements to combine.
  [[nodiscard]] Term reduced(const Axis& axis, const Term& pair, const Combiner& combiner) const;
  /// The scalar `value` in the shape of those results.
  [[nodiscard]] Term filled(const Axis& axis, const Term& value) const;

  [[nodiscard]] std::span<const std::size_t> shape() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const Queue& queue() const;
  [[nodiscard]] bool is_stored() const;

  explicit Term(std::shared_ptr<const TermNode> node) noexcept : node_(std::move(node)) {}
  [[nodiscard]] const TermNode& node() const {
    if (!node_) throw_moved_from();
    return *node_;
  }
  [[nodiscard]] bool is_shared() const noexcept { return node_.use_count() > 1; }

 private:
  [[noreturn]] static void throw_moved_from();

  std::shared_ptr<const TermNode> node_;
};

/// Records a term's elements for an algorithm's kernel.
class TermLoader {
 public:
  /// Adds the term's arguments to `call`.
  TermLoader(const Term& term, Call& call);
  [[nodiscard]] Id load(const algo::At& at) const;

 private:
  struct Bound;
  std::shared_ptr<const Bound> bound_;
};

/// One statement. An assignment writes each element of `target`; a reduction combines `source` into it.
struct Statement {
  static Statement assignment(Term target, Term source);
  static Statement reduction(Term target, Term source);

  Term target;
  Term source;
  bool is_reduction = false;
};

/// Runs assignments as if in order, in one launch if they allow it.
void run_assignments(std::span<const Statement> statements);

/// Runs assignments as if all their sources were read before any target is written.
void run_simultaneously(std::span<const Statement> statements);

/// Calls `run`, whose statements launch nothing, and returns which kernels they would have launched.
std::string explanation_of(FunctionRef<void()> run);

/// Writes the elements of `source`, of any shape, to as many in `target`.
void evaluate_into(const Region& target, const Term& source);

/// The launch of statements with reductions among them.
class Fusion {
 public:
  /// The statements must outlive it. A single reduction is always one launch.
  explicit Fusion(std::span<const Statement> statements);
  Fusion(const Fusion&) = delete;
  Fusion& operator=(const Fusion&) = delete;
  ~Fusion();

  /// Whether one launch does what the statements do in order. If not, nothing else may be called.
  [[nodiscard]] bool is_one_launch() const;
  /// Calls `fold` with the call and the number of elements, unless the statements are only explained.
  void launch(FunctionRef<void(Call&, std::size_t)> fold) const;
  /// Records one element's assignments, and sets the value that each reduction takes from it.
  void record(const algo::At& at, std::span<Id> reduced) const;

 private:
  struct Bound;
  std::shared_ptr<Bound> bound_;  // It compiles faster than a `std::unique_ptr`.
};

}  // namespace kiln::detail::lazy
