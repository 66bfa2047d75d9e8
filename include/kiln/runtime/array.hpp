// Array, which owns elements in device memory.
#pragma once

#include <kiln/runtime/slice.hpp>

#include <concepts>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace kiln {
namespace detail {

/// An expression, which the array layer defines.
template <class X>
concept Computable = requires(const X& expression) { expression.to_array(); };

}  // namespace detail

/// Elements in a device's memory. All work on an array runs in the order of its queue. A wrong size or index
/// throws a `UsageError` before anything is written, and a size beyond the device's limit a `LimitError`.
///
///     Array<float> x(queue, {1, 2, 3, 4});
///     x.slice(0, 2) = x.slice(2, 4);
///     std::vector<float> host = x.to_vector();  // 3, 4, 3, 4
template <class T>
class Array : public detail::Elements<T> {
  static_assert(Storable<T> && !std::is_const_v<T>,
                "kiln: an Array holds numbers, Vecs, enums, std::complex, std::array or reflected structs, "
                "without const; reflect a struct with KILN_STRUCT(Type, field, ...)");

 public:
  /// An array with no elements and no queue, until another is moved into it. What needs its queue throws.
  Array() noexcept : Array(detail::Region(nullptr, 0, sizeof(T))) {}

  /// `size` elements: zeros, copies of `value`, or left unset.
  Array(const Queue& queue, detail::Count size) : Array(queue, size, uninitialized) {
    this->region().fill_with_zeros();
  }
  Array(const Queue& queue, detail::Count size, const T& value) : Array(queue, size, uninitialized) {
    fill(value);
  }
  Array(const Queue& queue, detail::Count size, Uninitialized /*tag*/)
      : Array(detail::Region(queue, size, sizeof(T))) {}

  /// A copy of a contiguous host range or of a list.
  template <detail::HostRange Values>
  Array(const Queue& queue, const Values& host) : Array(queue, std::size(host), uninitialized) {
    static_assert(
        detail::HostRangeOf<Values, T>,
        "kiln: the host range's element type differs from the Array's; convert it on the host first");
    this->region().write(std::data(host), this->size());
  }
  Array(const Queue& queue, std::initializer_list<T> values) : Array(queue, values.size(), uninitialized) {
    write(values);
  }

  /// The elements of an expression of `T`, computed on its queue, with the last index running fastest.
  template <detail::Computable Source>
    requires std::same_as<typename Source::value_type, T>
  Array(const Source& expression) : Array(expression.to_array()) {}

  /// The first `size` elements of the caller's buffer, with no copy. The caller keeps its own reference.
  [[nodiscard]] static Array adopt(const Queue& queue, NativeBuffer buffer, detail::Count size) {
    return Array(detail::Region(queue, buffer, size, sizeof(T)));
  }

  Array(const Array&) = delete;  // Use clone() for a copy, or pass the array by reference.
  Array(Array&&) noexcept = default;
  ~Array() = default;

  /// Takes the buffer, as any container does. Slices of either array keep the elements that they had.
  Array& operator=(Array&&) noexcept = default;
  /// Writes the elements, as if all of `source` were read first. The sizes must be equal.
  Array& operator=(const Array& source) {  // NOLINT(bugprone-unhandled-self-assignment)
    write(source);
    return *this;
  }
  template <ElementSource<T> Source>
  Array& operator=(const Source& source) {
    write(source);
    return *this;
  }
  Array& operator=(std::initializer_list<T> source) {
    write(source);
    return *this;
  }

  /// Does what `=` does. Host memory may be reused as soon as this returns.
  template <ElementSource<T> Source>
  void write(const Source& source) {
    Slice<T>(this->region()).write(source);
  }

  /// Queues a copy of `host`, which must have as many elements, and does not wait.
  Event write_async(const PinnedArray<T>& host) { return Slice<T>(this->region()).write_async(host); }

  void fill(const T& value) { this->region().fill(&value); }  ///< Sets every element.
  /// Sets one element, and waits for that.
  void set(detail::Count index, const T& value) { this->region().element(index).write(&value, 1); }

  /// Waits for earlier work, and gives the host the elements until the result is dropped.
  [[nodiscard]] Mapped<T> map() { return Slice<T>(this->region()).map(); }
  [[nodiscard]] Mapped<const T> map() const { return Slice<const T>(this->region()).map(); }
  /// Maps the elements without fetching their values, so the host must write all of them.
  [[nodiscard]] Mapped<T> map(Uninitialized tag) { return Slice<T>(this->region()).map(tag); }

  /// A new array with the same elements.
  [[nodiscard]] Array clone() const { return Array(this->region().clone()); }

  /// The elements [begin, end), with no copy. A const array gives a slice that only reads.
  [[nodiscard]] Slice<T> slice(detail::Count begin, detail::Count end) {
    return Slice<T>(this->region().slice(begin, end));
  }
  [[nodiscard]] Slice<const T> slice(detail::Count begin, detail::Count end) const {
    return Slice<const T>(this->region().slice(begin, end));
  }
  /// Every `step`th of the elements [begin, end), as an `ArrayView`.
  [[nodiscard]] auto slice(detail::Count begin, detail::Count end, detail::Count step) {
    return Slice<T>(this->region()).slice(begin, end, step);
  }
  [[nodiscard]] auto slice(detail::Count begin, detail::Count end, detail::Count step) const {
    return Slice<const T>(this->region()).slice(begin, end, step);
  }
  /// The whole array as a slice.
  operator Slice<T>() { return Slice<T>(this->region()); }

 private:
  explicit Array(detail::Region region) noexcept : detail::Elements<T>(std::move(region)) {}
};

/// Lets `Array(queue, host)` take its element type from the range.
template <detail::HostRange Values>
Array(const Queue&, const Values&) -> Array<std::remove_const_t<detail::HostElement<Values>>>;

/// Lets `Array(expression)` take its element type from the expression.
template <detail::Computable Source>
Array(const Source&) -> Array<typename Source::value_type>;

}  // namespace kiln
