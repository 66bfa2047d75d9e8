// Region, the untyped core of `Array` and `Slice`.
#pragma once

#include <kiln/runtime/integers.hpp>
#include <kiln/runtime/native.hpp>

#include <cstddef>
#include <memory>

namespace kiln {
class Queue;
}

namespace kiln::detail {

struct Buffer;

/// A run of elements in a device buffer, which it keeps alive. Copies refer to the same elements.
/// Transfers to and from the host block; all else is queued.
class Region {
 public:
  /// A new buffer with undefined contents.
  Region(const Queue& queue, Count size, std::size_t element_bytes);
  /// The start of the caller's buffer, which gains a reference.
  Region(const Queue& queue, NativeBuffer buffer, Count size, std::size_t element_bytes);
  /// All of `buffer`.
  Region(std::shared_ptr<const Buffer> buffer, std::size_t size, std::size_t element_bytes) noexcept;
  Region(const Region& other) noexcept;
  Region(Region&& other) noexcept;
  Region& operator=(const Region& other) noexcept;
  Region& operator=(Region&& other) noexcept;
  ~Region();

  [[nodiscard]] std::size_t offset() const noexcept { return offset_; }  ///< In elements.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }      ///< In elements.
  [[nodiscard]] std::size_t element_bytes() const noexcept { return element_bytes_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return size_ * element_bytes_; }
  /// Null once moved from, and for `Array()`. Two regions can overlap only if their `native()` is the same,
  /// or a sub-buffer.
  [[nodiscard]] const Buffer* buffer() const noexcept { return buffer_.get(); }
  [[nodiscard]] const Queue& queue() const;
  /// Null for a buffer of no elements.
  [[nodiscard]] NativeBuffer native() const noexcept;

  [[nodiscard]] Region slice(Count begin, Count end) const;
  [[nodiscard]] Region element(Count index) const;
  /// The same bytes as elements of another size, which must divide their number and their offset.
  [[nodiscard]] Region reinterpreted(std::size_t element_bytes) const;
  /// Whether the two share a byte.
  [[nodiscard]] bool overlaps(const Region& other) const;
  /// The same elements in a new buffer.
  [[nodiscard]] Region clone() const;

  /// `size` is the host's number of elements, and must equal the region's.
  void read(void* host, std::size_t size) const;
  void write(const void* host, std::size_t size) const;
  /// Sets every element to the `element_bytes()` bytes at `element`.
  void fill(const void* element) const;
  void fill_with_zeros() const;
  /// Copies elements, as if all of `source` were read first.
  void copy_from(const Region& source) const;

 private:
  std::shared_ptr<const Buffer> buffer_;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
  std::size_t element_bytes_ = 0;
};

}  // namespace kiln::detail
