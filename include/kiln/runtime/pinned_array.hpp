// PinnedArray, the host memory of transfers that do not block.
#pragma once

#include <kiln/runtime/event.hpp>
#include <kiln/runtime/slice.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace kiln {
namespace detail {

/// The untyped core of `PinnedArray`.
class PinnedElements {
 public:
  PinnedElements() noexcept;
  PinnedElements(const Queue& queue, Count size, std::size_t element_bytes, bool is_zeroed);
  PinnedElements(PinnedElements&& other) noexcept;
  PinnedElements& operator=(PinnedElements&& other) noexcept;
  ~PinnedElements();

  [[nodiscard]] std::size_t size() const noexcept;
  /// Waits for the transfers.
  [[nodiscard]] void* data() const;
  [[nodiscard]] Event upload(const Region& target) const;
  [[nodiscard]] Event download(const Region& source) const;

 private:
  struct State;
  std::unique_ptr<State> state_;  // Null for no elements.
};

}  // namespace detail

/// Elements in pinned host memory, for an array's `write_async` and `read_async`. It is a contiguous host
/// range. Each access waits for the transfers that use it, and so does dropping it; but a pointer or a
/// reference that was taken before a transfer does not.
template <class T>
class PinnedArray {
  static_assert(Storable<T> && !std::is_const_v<T>,
                "kiln: a PinnedArray holds what an Array can, without const");

 public:
  using value_type = T;  ///< The type of an element.

  /// No elements.
  PinnedArray() noexcept = default;
  /// `size` zeros, for transfers in the context of `queue`. Waits for that queue's earlier work.
  PinnedArray(const Queue& queue, detail::Count size) : elements_(queue, size, sizeof(T), true) {}
  /// The same, with the elements left unset.
  PinnedArray(const Queue& queue, detail::Count size, Uninitialized /*tag*/)
      : elements_(queue, size, sizeof(T), false) {}

  /// The number of elements. It does not wait.
  [[nodiscard]] std::size_t size() const noexcept { return elements_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }  ///< Whether there are none.

  /// Waits for the transfers, and throws what `Event::wait` does. An index is not checked.
  ///@{
  [[nodiscard]] T* data() { return static_cast<T*>(elements_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(elements_.data()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  ///@}

 private:
  friend class detail::Elements<T>;
  friend class Slice<T>;

  detail::PinnedElements elements_;
};

}  // namespace kiln
