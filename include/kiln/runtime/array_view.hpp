// ArrayView and `view`: an array's elements in several dimensions, on the host's side.
#pragma once

#include <kiln/lang/memory/view_shape.hpp>
#include <kiln/runtime/array.hpp>
#include <kiln/runtime/strided_layout.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

/// Elements of an `Array` in several dimensions, for a `View` parameter. Made by `view`. It keeps its
/// buffer alive, and all of its elements lie inside that. An `ArrayView<const T, Rank>` only reads.
template <class T, std::size_t Rank>
class ArrayView {
  static_assert(Rank >= 1 && Rank <= detail::StridedLayout::rank_limit, "kiln: a view has 1 to 8 dimensions");

 public:
  using value_type = std::remove_const_t<T>;  ///< The type of an element, without const.
  static constexpr std::size_t rank = Rank;   ///< The number of dimensions, 1 to 8.

  /// For Kiln's own layers.
  explicit ArrayView(detail::StridedLayout layout) noexcept : layout_(std::move(layout)) {}
  /// A view of the same elements that only reads.
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  ArrayView(const ArrayView<U, Rank>& other) noexcept : layout_(layout_of(other)) {}
  ArrayView(const ArrayView&) noexcept = default;
  ~ArrayView() = default;

  /// Deleted, since containers and algorithms would take it for a move of the handle, and lose elements.
  ArrayView& operator=(const ArrayView&) & = delete;  // kiln: write the elements with target.write(source)
  /// Exchanges the two handles, and touches no element.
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
  /// Does what `=` does.
  template <class Source>
    requires detail::Elementwise<Source> || detail::FillValue<Source, value_type>
  void write(const Source& source) const {
    detail::ViewAsExpression<ArrayView>::write(*this, source);
  }
  void fill(const value_type& value) const { write(value); }  ///< Sets every element.

  /// The extents of all dimensions.
  [[nodiscard]] std::array<std::size_t, Rank> shape() const {
    std::array<std::size_t, Rank> extents{};
    for (std::size_t d = 0; d < Rank; ++d) extents[d] = extent(d);
    return extents;
  }
  /// The number of indices in dimension `d`. Throws a `UsageError` if there is no such dimension.
  [[nodiscard]] std::size_t extent(std::size_t d) const { return layout_.dimension(d).extent; }
  /// The distance in elements between neighbours in dimension `d`, which may be negative or 0.
  [[nodiscard]] std::ptrdiff_t stride(std::size_t d) const { return layout_.dimension(d).stride; }
  /// The product of the extents.
  [[nodiscard]] std::size_t size() const noexcept { return layout_.size(); }
  [[nodiscard]] const Queue& queue() const { return layout_.footprint().queue(); }  ///< The array's queue.
  /// The array's elements from this view's lowest to its highest, for a `Call` that computes the addresses.
  [[nodiscard]] Slice<T> footprint() const { return Slice<T>(layout_.footprint()); }
  /// The place in the footprint of the element whose indices are all 0.
  [[nodiscard]] std::size_t origin() const noexcept { return layout_.origin(); }
  /// Whether each stride steps over all that the smaller ones reach, so that no two elements coincide.
  [[nodiscard]] bool has_nested_strides() const noexcept { return layout_.has_nested_strides(); }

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
  /// For Kiln's own layers.
  [[nodiscard]] auto bind(auto& call) const { return detail::ViewAsExpression<ArrayView>::bind(*this, call); }

 private:
  friend const detail::StridedLayout& layout_of(const ArrayView& elements) noexcept {
    return elements.layout_;
  }

  detail::StridedLayout layout_;
};

namespace detail {

template <std::size_t Rank, class T>
ArrayView<T, Rank> view_type(Array<T>&);
template <std::size_t Rank, class T>
ArrayView<const T, Rank> view_type(const Array<T>&);
template <std::size_t Rank, class T>
ArrayView<T, Rank> view_type(const Slice<T>&);

/// A view of an array or a slice, with const elements if those cannot be written.
template <class Source, std::size_t Rank>
using ViewOf = decltype(detail::view_type<Rank>(std::declval<Source&>()));

}  // namespace detail

/// All of an array or a slice as a dense view: `view(a, {rows, columns})`. The sizes must agree.
template <class Source, std::size_t Rank, detail::DenseOrder Order = RowMajor>
[[nodiscard]] detail::ViewOf<Source, Rank> view(Source&& elements, const detail::Count (&extents)[Rank],
                                                Order /*order*/ = {}) {
  return detail::ViewOf<Source, Rank>(
      detail::StridedLayout{detail::region_of(elements), extents, std::is_same_v<Order, RowMajor>});
}

/// A view with any strides, negative and zero too. `elements[origin]` is its element with all indices 0.
/// Throws a `UsageError` if it would reach outside `elements`.
template <class Source, std::size_t Rank>
[[nodiscard]] detail::ViewOf<Source, Rank> view(Source&& elements, const detail::Count (&extents)[Rank],
                                                const detail::SignedCount (&strides)[Rank],
                                                detail::Count origin = 0) {
  return detail::ViewOf<Source, Rank>(
      detail::StridedLayout{detail::region_of(elements), extents, strides, origin});
}

}  // namespace kiln
