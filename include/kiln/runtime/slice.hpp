// Slice, a run of consecutive elements of an array, and what it shares with Array.
#pragma once

#include <kiln/lang/types.hpp>
#include <kiln/runtime/event.hpp>
#include <kiln/runtime/mapped.hpp>
#include <kiln/runtime/region.hpp>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

template <class T>
class Slice;
template <class T>
class PinnedArray;
template <class T>
class DeviceScalar;

struct Uninitialized {};  ///< The type of `uninitialized`.
/// Asks for an array, or a mapping, whose elements are not set.
inline constexpr Uninitialized uninitialized;

namespace detail {

/// Contiguous host memory: a vector, an array, a span and the like.
template <class Values>
concept HostRange = requires(Values& range) {
  requires std::is_pointer_v<decltype(std::data(range))>;
  std::size(range);
};

template <HostRange Values>
using HostElement = std::remove_pointer_t<decltype(std::data(std::declval<Values&>()))>;

template <class Values, class T>
concept HostRangeOf = HostRange<Values> && std::same_as<std::remove_const_t<HostElement<Values>>, T>;

/// A host value that may be meant for every element of type `T`.
template <class X, class T>
concept FillValue = std::same_as<X, T> || Host<X> || (Complex<X> && Complex<T>);

/// Writes and reduces views. That takes kernels, so the array layer defines it.
template <class View>
struct ViewAsExpression;

/// The `size` elements that `read(void*)` writes.
template <class T>
std::vector<T> read_vector(std::size_t size, const auto& read) {
  // std::vector<bool> has no contiguous storage to read into.
  std::vector<std::conditional_t<std::same_as<T, bool>, unsigned char, T>> host(size);
  read(host.data());
  if constexpr (std::same_as<T, bool>) {
    return std::vector<bool>(host.begin(), host.end());
  } else {
    return host;
  }
}

/// The base of `Array` and `Slice`: everything that only reads.
template <class T>
class Elements {
 public:
  using value_type = T;  ///< The type of an element, without const.

  [[nodiscard]] std::size_t size() const noexcept { return region_.size(); }  ///< The number of elements.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }           ///< Whether there are none.
  [[nodiscard]] const Queue& queue() const { return region_.queue(); }  ///< The queue that orders its work.
  /// The whole buffer, without a new reference. Null for an array of no elements.
  [[nodiscard]] NativeBuffer native() const noexcept { return region_.native(); }

  /// Whether this shares a byte with another array or slice.
  template <class U>
  [[nodiscard]] bool overlaps(const Elements<U>& other) const {
    return region_.overlaps(region_of(other));
  }

  /// Waits for earlier work and copies the elements to `host`, which must have as many.
  template <class Values>
    requires HostRange<Values> && std::same_as<HostElement<Values>, T>
  void read(Values&& host) const {
    region_.read(std::data(host), static_cast<std::size_t>(std::size(host)));
  }

  /// Queues a copy of the elements to `host`, which must have as many, and does not wait.
  Event read_async(PinnedArray<T>& host) const { return host.elements_.download(region_); }

  /// Waits for earlier work and returns the elements.
  [[nodiscard]] std::vector<T> to_vector() const {
    return read_vector<T>(size(), [&](void* host) { region_.read(host, size()); });
  }

  /// Waits for earlier work and returns one element. `a[i] = x` does not compile: use `set`.
  [[nodiscard]] const T operator[](Count index) const {  // NOLINT(readability-const-return-type)
    T value{};
    region_.element(index).read(&value, 1);
    return value;
  }

 protected:
  explicit Elements(Region region) noexcept : region_(std::move(region)) {}
  [[nodiscard]] const Region& region() const noexcept { return region_; }
  [[nodiscard]] Region& region() noexcept { return region_; }

 private:
  template <class U>
  friend const Region& region_of(const Elements<U>& elements) noexcept;

  Region region_;
};

/// The untyped core of an array or a slice.
template <class T>
const Region& region_of(const Elements<T>& elements) noexcept {
  return elements.region_;
}

}  // namespace detail

/// The assignment hook: `target = source` calls `source.assign_to(slice)`, which must write every element.
template <class Source, class T>
concept AssignsTo = requires(const Source& source, const Slice<T>& target) { source.assign_to(target); };

/// What may stand to the right of `=` on an array or a slice of `T`. One host value fills it.
template <class Source, class T>
concept ElementSource =
    std::derived_from<Source, detail::Elements<T>> || detail::HostRangeOf<const Source, T> ||
    AssignsTo<Source, T> || detail::FillValue<Source, T>;

/// Consecutive elements of an `Array`, whose buffer it keeps alive. A `Slice<const T>` only reads.
/// Copy construction refers to the same elements, and `=` writes them.
template <class T>
class Slice : public detail::Elements<std::remove_const_t<T>> {
  using Value = std::remove_const_t<T>;
  static constexpr bool writable = !std::is_const_v<T>;

 public:
  /// For Kiln's own layers.
  explicit Slice(detail::Region region) noexcept : detail::Elements<Value>(std::move(region)) {}
  /// A read-only slice of a whole array or of another slice.
  Slice(const detail::Elements<Value>& elements) noexcept
    requires(!writable)
      : Slice(detail::region_of(elements)) {}
  Slice(const Slice&) noexcept = default;
  ~Slice() = default;

  /// Deleted, since containers and algorithms would take it for a move of the handle, and lose elements.
  Slice& operator=(const Slice&) & = delete;  // kiln: write the elements with target.write(source)
  /// Exchanges the two handles, and touches no element.
  friend void swap(Slice& a, Slice& b) noexcept { std::swap(a.region(), b.region()); }

  /// Writes the elements, as if all of `source` were read first. The sizes must be equal.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Slice& operator=(const Slice& source) && {
    write(source);
    return *this;
  }
  template <ElementSource<Value> Source>
    requires(!std::same_as<Source, Slice>)
  Slice& operator=(const Source& source) {
    write(source);
    return *this;
  }
  Slice& operator=(std::initializer_list<Value> source) {
    write(source);
    return *this;
  }

  /// Does what `=` does. Host memory may be reused as soon as this returns.
  template <ElementSource<Value> Source>
  void write(const Source& source) const {
    const detail::Region& target = written();
    if constexpr (std::same_as<Source, DeviceScalar<Value>>) {
      target.size() == 1 ? target.copy_from(detail::region_of(source))
                         : detail::ViewAsExpression<Slice>::write(*this, source);
    } else if constexpr (std::derived_from<Source, detail::Elements<Value>>) {
      target.copy_from(detail::region_of(source));
    } else if constexpr (AssignsTo<Source, Value>) {
      source.assign_to(Slice<Value>(target));
    } else if constexpr (std::same_as<Source, Value>) {
      target.fill(&source);
    } else if constexpr (detail::FillValue<Source, Value>) {
      detail::ViewAsExpression<Slice>::write(*this, source);
    } else {
      target.write(std::data(source), static_cast<std::size_t>(std::size(source)));
    }
  }

  /// Queues a copy of `host`, which must have as many elements, and does not wait.
  Event write_async(const PinnedArray<Value>& host) const { return host.elements_.upload(written()); }

  void fill(const Value& value) const { written().fill(&value); }  ///< Sets every element.
  /// Sets one element, and waits for that.
  void set(detail::Count index, const Value& value) const { written().element(index).write(&value, 1); }

  /// Waits for earlier work, and gives the host the elements until the result is dropped.
  [[nodiscard]] Mapped<T> map() const {
    return {this->region(), writable ? detail::HostAccess::update : detail::HostAccess::read};
  }
  /// Maps the elements without fetching their values, so the host must write all of them.
  [[nodiscard]] Mapped<T> map(Uninitialized /*tag*/) const {
    return {written(), detail::HostAccess::overwrite};
  }

  /// The elements [begin, end) of this slice.
  [[nodiscard]] Slice slice(detail::Count begin, detail::Count end) const {
    return Slice(this->region().slice(begin, end));
  }
  /// Every `step`th of the elements [begin, end), as an `ArrayView`.
  [[nodiscard]] auto slice(detail::Count begin, detail::Count end, detail::Count step) const {
    return view(*this, {this->size()}).template slice<0>(begin, end, step);
  }
  /// The index of the first element in the buffer.
  [[nodiscard]] std::size_t offset() const noexcept { return this->region().offset(); }

 private:
  [[nodiscard]] const detail::Region& written() const noexcept {
    static_assert(writable, "kiln: this slice is read-only; take it from an array that is not const");
    return this->region();
  }
};

}  // namespace kiln
