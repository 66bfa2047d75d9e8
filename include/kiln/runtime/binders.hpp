// How each kind of kernel parameter judges and passes its argument.
#pragma once

#include <kiln/lang/functions/kernel.hpp>
#include <kiln/lang/memory/view.hpp>
#include <kiln/runtime/array_view.hpp>
#include <kiln/runtime/image.hpp>
#include <kiln/runtime/program.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace kiln {

template <class T>
class DeviceScalar;

/// The argument for a `Local<T>` parameter. Made by `local_memory`.
template <class T>
struct LocalMemory {
  std::size_t size = 0;  ///< Elements for each group.
};

/// `size` elements of local memory for each group. The launch throws a `LimitError` if the device has less.
template <class T>
[[nodiscard]] constexpr LocalMemory<T> local_memory(detail::Count size) {
  return {size.checked("a size of local memory")};
}

namespace detail {

/// Why an argument does not fit its parameter.
enum class Mismatch : std::uint8_t {
  none,
  missing,
  extra,
  value_type,
  array_for_value,
  device_scalar,
  host_memory,
  not_an_array,
  element_type,
  read_only,
  slice_for_pointer,
  not_local_memory,
  not_a_view,
  not_an_image,
};

/// How a launch passes one kind of parameter. A specialization has two static members:
/// `mismatch<Arg>()` judges an argument's type (with its const, without its reference), and
/// `bind(argument, name)` returns an `Argument`, or a temporary that converts to one.
template <class Param>
struct Binder;

/// Gives an argument's name on demand, so that a launch which succeeds does not look it up.
template <class Named>
struct NameOf {
  const Named& kernel;
  std::size_t index;
  ArgumentName operator()() const { return {kernel.name(), kernel.parameter_name(index), index + 1}; }
};

template <class Arg>
concept DeviceElements = std::derived_from<Arg, Elements<typename Arg::value_type>>;

template <class Arg>
inline constexpr bool is_device_scalar = false;
template <class T>
inline constexpr bool is_device_scalar<DeviceScalar<T>> = true;

template <class Arg>
concept DeviceView = std::same_as<Arg, ArrayView<typename Arg::value_type, Arg::rank>> ||
                     std::same_as<Arg, ArrayView<const typename Arg::value_type, Arg::rank>>;

[[noreturn]] void throw_out_of_range(const ArgumentName& name, bool is_negative, std::uint64_t bits,
                                     std::int64_t lowest, std::uint64_t highest);
[[noreturn]] void throw_out_of_range(const ArgumentName& name, double value, const char* type);

/// Throws if the host value `x` would wrap, or become 0 or infinite, as a `T`. `name()` is an `ArgumentName`.
template <class T, class X>
void require_in_range([[maybe_unused]] const X& x, [[maybe_unused]] const auto& name) {
  if constexpr (Complex<X>) {
    require_in_range<T>(x.real(), name);
    require_in_range<T>(x.imag(), name);
  } else if constexpr (Complex<T>) {
    require_in_range<typename T::value_type>(x, name);
  } else if constexpr (HostInteger<X> && HostInteger<T>) {
    // Unary plus turns characters, which these comparisons refuse, into integers.
    constexpr auto lowest = +std::numeric_limits<T>::min(), highest = +std::numeric_limits<T>::max();
    if (std::cmp_less(+x, lowest) || std::cmp_greater(+x, highest))
      throw_out_of_range(name(), std::cmp_less(+x, 0), static_cast<std::uint64_t>(+x), lowest, highest);
  } else if constexpr (std::is_arithmetic_v<X> && Number<T> && Floating<T> && !std::same_as<X, T>) {
    if (!keeps_magnitude<T>(static_cast<double>(x)))
      throw_out_of_range(name(), static_cast<double>(x),
                         std::same_as<T, half> ? "half"
                         : ShortFloat<T>       ? "bfloat16"
                                               : "float");
  }
}

template <class T>
struct Binder<Val<T>> {
  struct Converted {
    T value;
    operator Argument() const noexcept {
      return {.kind = Argument::Kind::value, .value = &value, .bytes = sizeof(T)};
    }
  };

  template <class Arg>
  static constexpr Mismatch mismatch() {
    using From = std::remove_const_t<Arg>;
    constexpr bool is_real = std::floating_point<From> || HostInteger<From>;
    constexpr bool rounds =
        Complex<T> ? is_real || Complex<From> : is_real && (std::floating_point<T> || ShortFloat<T>);
    if (std::same_as<From, T> || Lossless<From, T> || rounds || (HostInteger<From> && HostInteger<T>)) {
      return Mismatch::none;
    }
    if (is_device_scalar<From>) return Mismatch::device_scalar;
    return DeviceElements<From> ? Mismatch::array_for_value : Mismatch::value_type;
  }

  template <class Arg>
  static Converted bind(const Arg& argument, const auto& name) {
    require_in_range<T>(argument, name);
    if constexpr (Complex<T> && !Complex<Arg>) {
      return {T(static_cast<typename T::value_type>(argument))};
    } else {
      return {static_cast<T>(argument)};
    }
  }
};

template <class T, Argument::Kind kind>
struct BufferBinder {
  using Value = std::remove_const_t<T>;
  static constexpr bool writes = !std::is_const_v<T> && kind != Argument::Kind::constant;

  template <class Arg>
  static constexpr Mismatch mismatch() {
    using Plain = std::remove_const_t<Arg>;
    if (HostRange<Plain> || std::is_pointer_v<Plain>) return Mismatch::host_memory;
    if (!DeviceElements<Plain>) return Mismatch::not_an_array;
    if (!std::derived_from<Plain, Elements<Value>>) return Mismatch::element_type;
    constexpr bool is_array = std::derived_from<Plain, Array<Value>>;
    if (!is_array && kind != Argument::Kind::span) return Mismatch::slice_for_pointer;
    constexpr bool read_only = is_array ? std::is_const_v<Arg> : !std::derived_from<Plain, Slice<Value>>;
    return writes && read_only ? Mismatch::read_only : Mismatch::none;
  }

  static Argument bind(const Elements<Value>& elements, const auto& /*name*/) noexcept {
    return {.kind = kind, .writable = writes, .region = &region_of(elements)};
  }
};

template <class T>
struct Binder<Global<T>> : BufferBinder<T, Argument::Kind::global> {};

template <class T>
struct Binder<Constant<T>> : BufferBinder<T, Argument::Kind::constant> {};

template <class T>
struct Binder<Span<T>> : BufferBinder<T, Argument::Kind::span> {};

template <class T>
struct Binder<Local<T>> {
  using Memory = LocalMemory<std::remove_const_t<T>>;

  template <class Arg>
  static constexpr Mismatch mismatch() {
    return std::same_as<std::remove_const_t<Arg>, Memory> ? Mismatch::none : Mismatch::not_local_memory;
  }

  static Argument bind(Memory memory, const auto& /*name*/) noexcept {
    // A product that would wrap saturates, and so fails the check of the limit.
    constexpr std::size_t most = std::numeric_limits<std::size_t>::max();
    return {.kind = Argument::Kind::local,
            .bytes = memory.size > most / sizeof(T) ? most : memory.size * sizeof(T)};
  }
};

template <class T, class Sizes, class Order>
struct Binder<View<T, Sizes, Order>> {
  using Value = std::remove_const_t<T>;
  static constexpr std::size_t rank = View<T, Sizes, Order>::rank;
  static constexpr StaticShape<rank> shape = View<T, Sizes, Order>::shape;

  struct Converted {
    const Region* footprint;
    std::int64_t words[1 + 2 * rank];
    std::size_t count;
    operator Argument() const noexcept {
      return {.kind = Argument::Kind::view,
              .writable = !std::is_const_v<T>,
              .region = footprint,
              .value = words,
              .bytes = count * sizeof(words[0])};
    }
  };

  template <class Arg>
  static constexpr Mismatch mismatch() {
    using Plain = std::remove_const_t<Arg>;
    if constexpr (DeviceView<Plain>) {
      if (Plain::rank != rank) return Mismatch::not_a_view;
      if (!std::same_as<typename Plain::value_type, Value>) return Mismatch::element_type;
      return std::is_convertible_v<Plain, ArrayView<T, rank>> ? Mismatch::none : Mismatch::read_only;
    } else {
      return Mismatch::not_a_view;
    }
  }

  template <class U>
  static Converted bind(const ArrayView<U, rank>& argument, const auto& name) {
    const StridedLayout& layout = layout_of(argument);
    Converted result{&layout.footprint(), {static_cast<std::int64_t>(layout.origin())}, 1};
    for (std::size_t d = 0; d < rank; ++d) {
      layout.require(d, shape.extents[d], shape.strides[d], name());
      if (shape.extents[d] == dynamic)
        result.words[result.count++] = static_cast<std::int64_t>(argument.extent(d));
      if (shape.strides[d] == dynamic) result.words[result.count++] = argument.stride(d);
    }
    return result;
  }
};

template <class T, int Dimensions>
struct Binder<Texture<T, Dimensions>> {
  using Wanted = Image<std::remove_const_t<T>, Dimensions>;

  template <class Arg>
  static constexpr Mismatch mismatch() {
    if (!std::same_as<std::remove_const_t<Arg>, Wanted>) return Mismatch::not_an_image;
    return std::is_const_v<Arg> && !std::is_const_v<T> ? Mismatch::read_only : Mismatch::none;
  }

  static Argument bind(const Wanted& image, const auto& /*name*/) noexcept {
    return {.kind = Argument::Kind::image, .writable = !std::is_const_v<T>, .region = &image_region(image)};
  }
};

}  // namespace detail
}  // namespace kiln
