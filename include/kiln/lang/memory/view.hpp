// `View`, memory as an array of several dimensions.
#pragma once

#include <array>
#include <utility>

#include <kiln/emit/text.hpp>
#include <kiln/lang/functions/calling_convention.hpp>
#include <kiln/lang/functions/parameter.hpp>
#include <kiln/lang/memory/view_dimension.hpp>

namespace kiln {

template <class T, class Sizes, class Order = RowMajor, Space In = Space::global>
class View;

/// A view of two dynamic extents.
template <class T, class Order = RowMajor, Space In = Space::global>
using View2 = View<T, Extents<dynamic, dynamic>, Order, In>;
/// A view of three dynamic extents.
template <class T, class Order = RowMajor, Space In = Space::global>
using View3 = View<T, Extents<dynamic, dynamic, dynamic>, Order, In>;

namespace detail {

template <class T, auto>
using Repeated = T;

template <std::size_t... D>
auto dynamic_extents(std::index_sequence<D...>) -> Extents<(static_cast<void>(D), dynamic)...>;

template <std::size_t Rank>
using DynamicExtents = decltype(dynamic_extents(std::make_index_sequence<Rank>()));

}  // namespace detail

/// Memory in any address space as an array of several dimensions. Made by `view`, or a kernel's parameter.
/// `Order` is `RowMajor`, `ColumnMajor`, `AnyStrides` or `Strides<...>`.
template <class T, std::ptrdiff_t... N, class Order, Space In>
class View<T, Extents<N...>, Order, In> {
  using Index = detail::Index;

 public:
  using value_type = std::remove_const_t<T>;             ///< The type of an element.
  using reference = typename Pointer<T, In>::reference;  ///< What a subscript gives.
  /// Of extents and strides: `std::ptrdiff_t` in global memory, and `int` elsewhere.
  using index_type = detail::ViewInteger<In>;
  static constexpr std::size_t rank = sizeof...(N);  ///< The number of dimensions.

  /// For Kiln's own layers.
  ///@{
  using Dimensions = std::array<detail::ViewDimension<index_type>, rank>;
  static constexpr detail::StaticShape<rank> shape{{N...}, detail::strides_for<rank>({N...}, Order{})};
  constexpr View(detail::Raw /*tag*/, const Pointer<T, In>& data, const Dimensions& dims)
      : data_(data), dims_(copy_of(dims)) {}
  ///@}

  constexpr View(const View& other) : View(detail::Raw{}, other.data_, other.dims_) {}
  constexpr View& operator=(const View&) = default;
  constexpr ~View() = default;

  /// A view converts to one with const elements, or with less in its type.
  template <class U, std::ptrdiff_t... M, class OtherOrder>
    requires(std::is_convertible_v<U*, T*> && sizeof...(M) == rank &&
             shape.admits(View<U, Extents<M...>, OtherOrder, In>::shape))
  constexpr View(const View<U, Extents<M...>, OtherOrder, In>& other)
      : View(detail::Raw{}, other.data_, other.dims_) {}

  /// The element itself: reading it loads, and assigning to it stores.
  constexpr reference operator()(detail::Repeated<const Index&, N>... indices) const {
    using detail::Op;
    detail::Recorder& recorder = locate(indices...);
    const detail::Id ids[] = {indices.value().read(recorder)...};
    const Val<index_type> offset = offset_of(recorder, ids);
    detail::Id check = 0;
    if (const detail::OptionalBounds& memory = detail::Access::bounds(data_)) {
      check = memory->check(recorder, detail::Access::of(offset)->read(recorder));
      for (std::size_t d = rank; d-- != 0;)
        check = detail::joined_checks(recorder, dims_[d].bounds->check(recorder, ids[d]), check);
    }
    return detail::make_place<value_type>({.op = Op::element, .bits = check},
                                          {detail::Access::of(data_), detail::Access::of(offset)});
  }

  /// Whether each index is at least 0 and less than its extent.
  [[nodiscard]] constexpr Val<bool> contains(detail::Repeated<const Index&, N>... indices) const {
    detail::Recorder& recorder = locate(indices...);
    const Val<std::size_t> positions[] = {detail::as_integer<std::size_t>(recorder, indices)...};
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return (... && (positions[D] < detail::as<std::size_t>(dims_[D].extent)));
    }(std::make_index_sequence<rank>());
  }

  /// The number of indices in a dimension, counted from 0.
  [[nodiscard]] constexpr Val<index_type> extent(std::size_t dimension) const {
    return dim(dimension).extent;
  }
  /// The distance between neighbours in a dimension, in elements.
  [[nodiscard]] constexpr Val<index_type> stride(std::size_t dimension) const {
    return dim(dimension).stride;
  }
  /// The address of the element whose indices are all 0.
  [[nodiscard]] constexpr Pointer<T, In> data() const { return data_; }

  /// The same elements, with this view's dimensions `D...` in that order.
  template <std::size_t... D>
    requires detail::Permutation<rank, D...>
  [[nodiscard]] constexpr auto permuted() const {
    return with_dimensions<D...>(data_);
  }

  /// The same elements, with the dimensions in reverse order.
  [[nodiscard]] constexpr auto transposed() const {
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return permuted<rank - 1 - D...>();
    }(std::make_index_sequence<rank>());
  }

  /// The indices [begin, end) of one dimension.
  template <std::size_t Dimension>
    requires(Dimension < rank)
  [[nodiscard]] constexpr auto slice(const Index& begin, const Index& end) const {
    detail::Recorder& recorder = locate(begin);
    const auto first = detail::as_integer<index_type>(recorder, begin);
    const auto count = detail::as_integer<index_type>(recorder, end) - first;
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      using Result = View<T, Extents<(D == Dimension ? dynamic : shape.extents[D])...>,
                          Strides<shape.strides[D]...>, In>;
      return Result(detail::Raw{}, data_ + first * dims_[Dimension].stride,
                    {(D == Dimension ? dims_[D].slice(recorder, begin, count) : dims_[D])...});
    }(std::make_index_sequence<rank>());
  }

  /// The part with the extents `M...` that starts at `first...`. It may reach past this view's edge, as long
  /// as the elements there are left alone.
  template <std::ptrdiff_t... M>
    requires(sizeof...(M) == rank && ((M >= 0) && ...))
  [[nodiscard]] constexpr auto block(detail::Repeated<const Index&, N>... first) const {
    detail::Recorder& recorder = locate(first...);
    const Index* const starts[] = {&first...};
    const detail::Id ids[] = {first.value().read(recorder)...};
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return View<T, Extents<M...>, Strides<shape.strides[D]...>, In>(
          detail::Raw{}, data_ + offset_of(recorder, ids),
          {dims_[D].slice(recorder, *starts[D], detail::known_integer<index_type>(recorder, M))...});
    }(std::make_index_sequence<rank>());
  }

  /// The view of one dimension less in which `Dimension` has this index: `at<0>(i)` is row `i`.
  template <std::size_t Dimension>
    requires(Dimension < rank && rank > 1)
  [[nodiscard]] constexpr auto at(const Index& index) const {
    detail::Recorder& recorder = locate(index);
    const detail::Id id = index.value().read(recorder);
    Pointer<T, In> first = data_ + detail::as_integer<index_type>(recorder, id) * dims_[Dimension].stride;
    if (detail::OptionalBounds& memory = detail::Access::bounds(first)) {
      // A bad index leaves no memory to touch.
      const detail::Id check = dims_[Dimension].bounds->check(recorder, id);
      const detail::Id begin = memory->begin.read(recorder);
      memory.reset({recorder, begin,
                    detail::CheckBuilder(recorder).choose(check, memory->end.read(recorder), begin),
                    memory->subject.read(recorder)});
    }
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return with_dimensions<(D < Dimension ? D : D + 1)...>(first);
    }(std::make_index_sequence<rank - 1>());
  }

 private:
  template <class, class, class, Space>
  friend class View;
  friend detail::CallingConvention<View>;

  // In constant evaluation, g++ 12 frees what the copies in a whole array's copy have allocated.
  static constexpr Dimensions copy_of(const Dimensions& dims) {
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return Dimensions{dims[D]...};
    }(std::make_index_sequence<rank>());
  }

  constexpr detail::Recorder& locate(const Index& first, const auto&... /*rest*/) const {
    detail::Recorder& recorder = detail::Value::need_recorder({detail::Access::of(data_)});
    recorder.locate(first.where());
    return recorder;
  }

  [[nodiscard]] constexpr const detail::ViewDimension<index_type>& dim(std::size_t dimension) const {
    if (dimension >= rank) detail::refuse("the view has no such dimension: they count from 0");
    return dims_[dimension];
  }

  constexpr Val<index_type> offset_of(detail::Recorder& recorder, const detail::Id (&indices)[rank]) const {
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
      return (... + (detail::as_integer<index_type>(recorder, indices[D]) * dims_[D].stride));
    }(std::make_index_sequence<rank>());
  }

  template <std::size_t... D>
  [[nodiscard]] constexpr auto with_dimensions(const Pointer<T, In>& first) const {
    return View<T, Extents<shape.extents[D]...>, Strides<shape.strides[D]...>, In>(detail::Raw{}, first,
                                                                                   {dims_[D]...});
  }

  Pointer<T, In> data_;
  Dimensions dims_;
};

namespace detail {

template <class T, Space In>
constexpr Pointer<T, In> pointer_to(const Pointer<T, In>& pointer) {
  return pointer;
}

template <class T>
constexpr Global<T> pointer_to(const Span<T>& span) {
  return span.data();
}

/// A pointer or a span.
template <class Memory>
concept Addressable = requires(const Memory& memory) { pointer_to(memory); };

/// `dynamic_value(d, is_stride)` gives the register of each extent or stride that the type `V` lacks.
template <class V>
constexpr typename V::Dimensions make_dimensions(Recorder& recorder, const auto& dynamic_value) {
  using Integer = typename V::index_type;
  const auto value = [&](std::ptrdiff_t known, std::size_t d, bool is_stride) {
    return known == dynamic ? as_integer<Integer>(recorder, dynamic_value(d, is_stride))
                            : known_integer<Integer>(recorder, known);
  };
  return [&]<std::size_t... D>(std::index_sequence<D...>) {
    return typename V::Dimensions{
        ViewDimension<Integer>{value(V::shape.extents[D], D, false), value(V::shape.strides[D], D, true)}...};
  }(std::make_index_sequence<V::rank>());
}

template <class V, class T, Space In>
constexpr V bounded_view(Recorder& recorder, const Pointer<T, In>& data, typename V::Dimensions& dims) {
  for (std::size_t d = 0; d < V::rank; ++d) dims[d].bound(recorder, Access::bounds(data), d);
  return {Raw{}, data, dims};
}

/// With no `strides`, those that are dynamic are dense.
template <class Sizes, class Order, class T, Space In>
constexpr auto make_view(const Pointer<T, In>& data, const Index* extents, const Index* strides) {
  using V = View<T, Sizes, Order, In>;
  Recorder& recorder = Value::need_recorder({Access::of(data)});
  const auto dense_stride = [&](std::size_t d) {
    auto product = known_integer<typename V::index_type>(recorder, 1);
    if constexpr (DenseOrder<Order>) {
      for (std::size_t nth = 0; nth_fastest<Order>(nth, V::rank) != d; ++nth)
        product *= as_integer<typename V::index_type>(recorder, extents[nth_fastest<Order>(nth, V::rank)]);
    }
    return recorder.add({Op::copy, type_of<typename V::index_type>}, {Access::of(product)->read(recorder)});
  };
  auto dims = make_dimensions<V>(recorder, [&](std::size_t d, bool is_stride) {
    if (is_stride && strides == nullptr) return dense_stride(d);
    return (is_stride ? strides : extents)[d].value().read(recorder);
  });
  return bounded_view<V>(recorder, data, dims);
}

/// Calls `action(d, is_stride, suffix)` for each dynamic value of a `V`, in the order of its parameters.
template <class V>
constexpr void for_each_dynamic(Recorder& recorder, const auto& action) {
  for (std::size_t d = 0; d < V::rank; ++d) {
    for (const bool is_stride : {false, true}) {
      if ((is_stride ? V::shape.strides : V::shape.extents)[d] != dynamic) continue;
      Text suffix;
      (suffix << (is_stride ? "_stride" : "_extent")).number(d);
      action(d, is_stride, recorder.module().keep(suffix.view()));
    }
  }
}

/// The signature has the pointer, a `ulong` offset, and for each dimension a `long` extent and a `long`
/// stride, where they are dynamic.
template <class T, class Sizes, class Order>
struct Parameter<View<T, Sizes, Order>> {
  using V = View<T, Sizes, Order>;

  static constexpr DeclaredParameter describe() {
    return {DeclaredParameter::Kind::view, pointer_type<T, Space::global>, V::shape.extents,
            V::shape.strides};
  }

  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    return declare_with_offset<T>(recorder, name, [&] {
      for_each_dynamic<V>(recorder, [&](std::size_t, bool, const char* suffix) {
        recorder.add_parameter(type_of<std::ptrdiff_t>, recorder.module().keep(name, suffix));
      });
    });
  }

  static constexpr V bind(Recorder& recorder, Id first) {
    const Id pointer = recorder.graph().operand(first, 0);
    const char* const name = recorder.graph()[pointer].name;
    Id next = pointer + 2;
    auto dims = make_dimensions<V>(recorder, [&](std::size_t, bool) { return next++; });
    const Global<T> data(recorder, first, [&] { return footprint(recorder, dims, name); });
    return bounded_view<V>(recorder, data, dims);
  }
};

template <class T, class Sizes, class Order, Space In>
struct CallingConvention<View<T, Sizes, Order, In>> {
  using V = View<T, Sizes, Order, In>;

  static constexpr void flatten(Recorder& recorder, const V& given, List<FlatArgument>& flat) {
    for_each_dynamic<V>(recorder, [&](std::size_t d, bool is_stride, const char* suffix) {
      flat.push(
          {Access::of(is_stride ? given.dims_[d].stride : given.dims_[d].extent)->read(recorder), suffix});
    });
    for (const auto& dim : given.dims_) {
      if (!dim.bounds) break;
      flat.push({dim.bounds->begin.read(recorder), "_first"});
      flat.push({dim.bounds->end.read(recorder), "_last"});
      flat.push({dim.bounds->subject.read(recorder), "_axis"});
    }
    CallingConvention<Pointer<T, In>>::flatten(recorder, given.data_, flat);
  }

  static constexpr V rebuild(Recorder& recorder, Id next) {
    auto dims = make_dimensions<V>(recorder, [&](std::size_t, bool) { return next++; });
    for (auto& dim : dims) {
      if (!recorder.is_checked()) break;
      dim.bounds.reset({recorder, next, next + 1, next + 2});
      next += 3;
    }
    return {Raw{}, CallingConvention<Pointer<T, In>>::rebuild(recorder, next), dims};
  }
};

}  // namespace detail

/// A pointer or a span as a dense view: `view(p, {rows, columns})`.
template <detail::Addressable Memory, std::size_t Rank, detail::DenseOrder Order = RowMajor>
constexpr auto view(const Memory& memory, const detail::Index (&extents)[Rank], Order /*order*/ = {}) {
  return detail::make_view<detail::DynamicExtents<Rank>, Order>(detail::pointer_to(memory), extents, nullptr);
}

/// A view with any strides: `view(p, {rows, columns}, {pitch, 1})`.
template <detail::Addressable Memory, std::size_t Rank>
constexpr auto view(const Memory& memory, const detail::Index (&extents)[Rank],
                    const detail::Index (&strides)[Rank]) {
  return detail::make_view<detail::DynamicExtents<Rank>, AnyStrides>(detail::pointer_to(memory), extents,
                                                                     strides);
}

/// A view whose type holds its whole shape: `view<16, 16>(tile, Strides<17, 1>())`.
template <std::ptrdiff_t First, std::ptrdiff_t... Rest, detail::Addressable Memory, class Order = RowMajor>
constexpr auto view(const Memory& memory, Order /*order*/ = {}) {
  static_assert(
      [] {
        const detail::PerDimension<1 + sizeof...(Rest)> extents{First, Rest...};
        const auto strides = detail::strides_for(extents, Order{});
        for (std::size_t d = 0; d < extents.size(); ++d) {
          if (extents[d] == dynamic || strides[d] == dynamic) return false;
        }
        return true;
      }(),
      "kiln: view<...> takes no dynamic extent or stride; write view(memory, {extents...}, {strides...})");
  return detail::make_view<Extents<First, Rest...>, Order>(detail::pointer_to(memory), nullptr, nullptr);
}

}  // namespace kiln
