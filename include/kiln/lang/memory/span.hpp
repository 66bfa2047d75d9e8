#pragma once

#include <cstddef>

#include <kiln/lang/memory/pointer.hpp>

namespace kiln {

/// Global memory with its length: an array or a slice, as a kernel sees it.
template <class T>
class Span {
 public:
  using value_type = std::remove_const_t<T>;
  using reference = typename Global<T>::reference;

  constexpr Span(const Global<T>& data, const Val<std::size_t>& size) : data_(data), size_(size) {
    if (detail::OptionalBounds& bounds = detail::Access::bounds(data_)) {
      detail::Recorder& recorder = detail::Value::need_recorder({detail::Access::of(data_)});
      bounds.reset(bounds->narrowed(recorder, detail::Access::of(size_)->read(recorder)));
    }
  }

  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  constexpr Span(const Span<U>& other) : Span(other.data(), other.size()) {}

  constexpr reference operator[](const detail::Index& index) const { return data_[index]; }

  [[nodiscard]] constexpr Val<std::size_t> size() const { return size_; }
  [[nodiscard]] constexpr Global<T> data() const { return data_; }

  /// The elements from `begin` up to, and without, `end`.
  [[nodiscard]] constexpr Span slice(const detail::Offset auto& begin, const detail::Offset auto& end) const {
    return {data_ + begin, detail::as<std::size_t>(end - begin)};
  }

 private:
  Global<T> data_;
  Val<std::size_t> size_;
};

}  // namespace kiln
