// `Span`, global memory with its length.
#pragma once

#include <kiln/lang/memory/pointer.hpp>

namespace kiln {

/// Global memory with its length: an array or a slice, as a kernel sees it.
template <class T>
class Span {
 public:
  using value_type = std::remove_const_t<T>;        ///< The type of an element.
  using reference = typename Global<T>::reference;  ///< What a subscript gives.

  /// The `size` elements from `data` on.
  constexpr Span(const Global<T>& data, const Val<std::size_t>& size) : data_(data), size_(size) {
    if (detail::OptionalBounds& bounds = detail::Access::bounds(data_)) {
      detail::Recorder& recorder = detail::Value::need_recorder({detail::Access::of(data_)});
      bounds.reset(bounds->narrowed(recorder, detail::Access::of(size_)->read(recorder)));
    }
  }

  /// A span converts to a span of const.
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  constexpr Span(const Span<U>& other) : Span(other.data(), other.size()) {}

  /// The element itself: reading it loads, and assigning to it stores.
  constexpr reference operator[](const detail::Index& index) const { return data_[index]; }

  [[nodiscard]] constexpr Val<std::size_t> size() const { return size_; }  ///< The number of elements.
  [[nodiscard]] constexpr Global<T> data() const { return data_; }         ///< The first element.

  /// The elements from `begin` up to, and without, `end`.
  [[nodiscard]] constexpr Span slice(const detail::Offset auto& begin, const detail::Offset auto& end) const {
    return {data_ + begin, detail::as<std::size_t>(end - begin)};
  }

 private:
  Global<T> data_;
  Val<std::size_t> size_;
};

}  // namespace kiln
