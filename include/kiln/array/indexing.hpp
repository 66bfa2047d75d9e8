// Expressions that depend on an element's position: indices, broadcasts, neighbours and gathers.
#pragma once

#include <kiln/array/operators.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace kiln {
namespace detail::lazy {

template <class X>
concept IntegerElements = Elementwise<X> && HostInteger<typename X::value_type>;

template <EdgeMode Kind>
struct EdgeRule {};

}  // namespace detail::lazy

/// For `neighbour` and `gather`: an index beyond an edge gives the element at that edge.
inline constexpr detail::lazy::EdgeRule<detail::lazy::EdgeMode::clamped> clamped_edges;

/// For `neighbour`: an index beyond an edge wraps around to the opposite one.
inline constexpr detail::lazy::EdgeRule<detail::lazy::EdgeMode::periodic> periodic_edges;

/// What `constant_edges` returns.
template <class T>
struct ConstantEdges {
  T value;  ///< What lies beyond the edges.
};

/// For `neighbour`: an index beyond an edge gives `value`.
template <class T>
[[nodiscard]] constexpr ConstantEdges<T> constant_edges(const T& value) {
  return {value};
}

/// Elements of this shape, each of which is its own index in one dimension, cast to `T`.
template <detail::Number T = std::size_t, std::size_t Rank>
Expression<T> indices(const Queue& queue, const detail::Count (&extents)[Rank], detail::Count dimension) {
  return kiln::cast<T>(Expression<std::int64_t>(detail::lazy::Term::indices(queue, extents, dimension)));
}

/// The numbers from 0 to `size - 1`, cast to `T`.
template <detail::Number T = std::size_t>
Expression<T> indices(const Queue& queue, detail::Count size) {
  return kiln::indices<T>(queue, {size}, 0);
}

/// Repeats `x` to fill a shape. Its dimensions match the last ones, and each has that extent or 1.
template <detail::Elementwise X, std::size_t Rank>
auto broadcast(const X& x, const detail::Count (&extents)[Rank]) {
  return Expression<typename X::value_type>(detail::lazy::term_of(x).broadcast(extents));
}

/// Each element's neighbour: at `(i, j)`, `neighbour(x, {0, 1}, edges)` is `x(i, j + 1)`.
template <detail::Elementwise X, std::size_t Rank, detail::lazy::EdgeMode Kind>
auto neighbour(const X& x, const detail::SignedCount (&offsets)[Rank],
               detail::lazy::EdgeRule<Kind> /*edges*/) {
  return Expression<typename X::value_type>(detail::lazy::term_of(x).shifted(offsets, Kind, nullptr));
}
template <detail::Elementwise X, std::size_t Rank, class Outside>
auto neighbour(const X& x, const detail::SignedCount (&offsets)[Rank], const ConstantEdges<Outside>& edges) {
  using namespace detail::lazy;
  const Term outside = converted<ElementOf<X>>(edges.value);
  return Expression<ElementOf<X>>(term_of(x).shifted(offsets, EdgeMode::constant, &outside));
}

/// What `gather` returns: an expression that takes no `=`, since that would look like a scatter.
template <class T>
class [[nodiscard]] Gather : public Expression<T> {
 public:
  /// For Kiln's own layers.
  explicit Gather(detail::lazy::Term term) noexcept : Expression<T>(std::move(term)) {}

  Gather(const Gather&) = default;
  Gather(Gather&&) noexcept = default;
  Gather& operator=(const Gather&) =
      delete;  // kiln: a gather cannot be written; to rebind it, declare an Expression<T>
  ~Gather() = default;

  /// Does not compile. To write at indices, call `scatter`.
  template <class X>
  void operator=(const X& /*source*/) const {
    static_assert(detail::never<X>,
                  "kiln: a gather only reads, and = would write no element; call scatter, or declare the "
                  "variable as an Expression<T> to give it another value");
  }
};

template <class T>
inline constexpr bool detail::is_elementwise<Gather<T>> = true;

/// The elements of `x` at the given indices, one expression of them for each of its dimensions.
/// An index that is out of bounds makes the queue's next wait throw a `KernelError`.
template <detail::Elementwise X, detail::lazy::IntegerElements... Indices>
  requires(sizeof...(Indices) > 0)
auto gather(const X& x, const Indices&... at) {
  const detail::lazy::Term terms[] = {kiln::cast<std::int64_t>(at).term()...};
  return Gather<typename X::value_type>(
      detail::lazy::term_of(x).gathered(terms, detail::lazy::EdgeMode::none));
}

/// A gather in which an index out of bounds gives the nearest element: `gather(clamped_edges, x, i)`.
template <detail::Elementwise X, detail::lazy::IntegerElements... Indices>
  requires(sizeof...(Indices) > 0)
auto gather(detail::lazy::EdgeRule<detail::lazy::EdgeMode::clamped> /*edges*/, const X& x,
            const Indices&... at) {
  const detail::lazy::Term terms[] = {kiln::saturate_cast<std::int64_t>(at).term()...};
  return Gather<typename X::value_type>(
      detail::lazy::term_of(x).gathered(terms, detail::lazy::EdgeMode::clamped));
}

}  // namespace kiln
