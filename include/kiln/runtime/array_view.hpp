#pragma once

#include <kiln/lang/memory/view_shape.hpp>
#include <kiln/runtime/array.hpp>
#include <kiln/runtime/strided_layout.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

/// Elements of an `Array` in several dimensions, for a `View` parameter. Made by `view`.
/// It keeps its buffer alive, and all of its elements lie inside it. An `ArrayView<const T, Rank>` only
/// reads.
template <class T, std::size_t Rank>
class ArrayView {
  static_assert(Rank >= 1 && Rank <= detail::StridedLayout::rank_limit, "kiln: a view has 1 to 8 dimensions");

 public:
  using value_type = std::remove_const_t<T>;
  static constexpr std::size_t rank = Rank;

  explicit ArrayView(detail::StridedLayout layout) noexcept : layout_(std::move(layout)) {}
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  ArrayView(const ArrayView<U, Rank>& other) noexcept : layout_(layout_of(other)) {}
  ArrayView(const ArrayView&) noexcept = default;
  ~ArrayView() = default;

  // Containers and algorithms would take `=` between named views for a move of the handle, and lose elements.
  ArrayView& operator=(const ArrayView&) & = delete;  // kiln: write the elements with target.write(source)
  friend void swap(ArrayView& a, ArrayView& b) noexcept { std::swap(a.layout_, b.layout_); }

  /// Writes the elements of a view, an array or an expression of the same shape, as if all were read first.
  /// One host value fills the view.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  ArrayView& operator=(const ArrayView& source) && {
    write(source);
    return *this;
  }
  template <class Source>
    requires(!std::same_as<Source, ArrayView> &&
             (detail::Elementwise<Source> || detail::FillValue<Source, value_type>))
  ArrayView& operator=(const Source& source) {
    write(source);
    return *this;
  }
  /// The same as `=`.
  template <class Source>
    requires detail::Elementwise<Source> || detail::FillValue<Source, value_type>
  void write(const Source& source) const {
    detail::ViewAsExpression<ArrayView>::write(*this, source);
  }
  void fill(const value_type& value) const { write(value); }

  [[nodiscard]] std::array<std::size_t, Rank> shape() const {
    std::array<std::size_t, Rank> extents{};
    for (std::size_t d = 0; d < Rank; ++d) extents[d] = extent(d);
    return extents;
  }
  [[nodiscard]] std::size_t extent(std::size_t dimension) const {
    return layout_.dimension(dimension).extent;
  }
  [[nodiscard]] std::ptrdiff_t stride(std::size_t dimension) const {
    return layout_.dimension(dimension).stride;
  }
  /// The product of the extents.
  [[nodiscard]] std::size_t size() const noexcept { return layout_.size(); }
  [[nodiscard]] const Queue& queue() const { return layout_.footprint().queue(); }

  /// The same elements, with this view's dimensions `D...` in that order.
  template <std::size_t... D>
    requires detail::Permutation<Rank, D...>
  [[nodiscard]] ArrayView permuted() const {
    return ArrayView(layout_.permuted(std::array{D...}));
  }

  /// The same elements, with the dimensions in reverse order.
  [[nodiscard]] ArrayView transposed() const {
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return permuted<Rank - 1 - D...>();
    }(std::make_index_sequence<Rank>());
  }

  /// Every `step`th of the indices [begin, end) of one dimension.
  template <std::size_t Dimension>
    requires(Dimension < Rank)
  [[nodiscard]] ArrayView slice(detail::Count begin, detail::Count end, detail::Count step = 1) const {
    return ArrayView(layout_.slice(Dimension, begin, end, step));
  }

  /// The same elements, with one dimension running backwards.
  template <std::size_t Dimension>
    requires(Dimension < Rank)
  [[nodiscard]] ArrayView reversed() const {
    return ArrayView(layout_.reversed(Dimension));
  }

  /// The view of one dimension less in which `Dimension` has this index: `at<0>(i)` is row `i`.
  template <std::size_t Dimension>
    requires(Dimension < Rank && Rank > 1)
  [[nodiscard]] auto at(detail::Count index) const {
    return ArrayView<T, Rank - 1>(layout_.at(Dimension, index));
  }

  /// Waits for earlier work and returns the elements, with the last index running fastest.
  [[nodiscard]] std::vector<value_type> to_vector() const {
    return detail::read_vector<value_type>(size(), [&](void* host) { layout_.read(host); });
  }

  /// For Kiln's own layers.
  template <class U>
  void assign_to(const Slice<U>& target) const {
    detail::ViewAsExpression<ArrayView>::write(target, *this);
  }
  [[nodiscard]] auto bind(auto& call) const { return detail::ViewAsExpression<ArrayView>::bind(*this, call); }

 private:
  friend const detail::StridedLayout& layout_of(const ArrayView& elements) noexcept {
    return elements.layout_;
  }

  detail::StridedLayout layout_;
};

namespace detail {

template <class T>
std::type_identity<T> viewed_element(Array<T>&);
template <class T>
std::type_identity<const T> viewed_element(const Array<T>&);
template <class T>
std::type_identity<T> viewed_element(const Slice<T>&);

/// The element of an array or a slice, which is const if it cannot be written through it.
template <class Source>
using ViewedElement = typename decltype(detail::viewed_element(std::declval<Source&>()))::type;

}  // namespace detail

/// All of an array or a slice as a dense view: `view(a, {rows, columns})`.
template <class Source, std::size_t Rank, detail::DenseOrder Order = RowMajor>
[[nodiscard]] ArrayView<detail::ViewedElement<Source>, Rank> view(Source&& elements,
                                                                  const detail::Count (&extents)[Rank],
                                                                  Order /*order*/ = {}) {
  return ArrayView<detail::ViewedElement<Source>, Rank>(
      detail::StridedLayout(detail::region_of(elements), extents, std::is_same_v<Order, RowMajor>));
}

/// A view with any strides, negative and zero too. `elements[origin]` is its element with all indices 0.
template <class Source, std::size_t Rank>
[[nodiscard]] ArrayView<detail::ViewedElement<Source>, Rank> view(Source&& elements,
                                                                  const detail::Count (&extents)[Rank],
                                                                  const detail::SignedCount (&strides)[Rank],
                                                                  detail::Count origin = 0) {
  return ArrayView<detail::ViewedElement<Source>, Rank>(
      detail::StridedLayout(detail::region_of(elements), extents, strides, origin));
}

}  // namespace kiln
