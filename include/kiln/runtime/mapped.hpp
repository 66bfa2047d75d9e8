// Mapped, through which the host reads and writes an array's elements in place.
#pragma once

#include <kiln/runtime/region.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln {
namespace detail {

enum class HostAccess : std::uint8_t { read, update, overwrite };

/// The untyped core of `Mapped`.
class HostMapping {
 public:
  HostMapping(const Region& region, HostAccess access);
  HostMapping(HostMapping&& other) noexcept;
  HostMapping& operator=(HostMapping&&) = delete;
  ~HostMapping();

  void unmap();
  [[nodiscard]] void* data() const noexcept { return host_; }
  [[nodiscard]] std::size_t size() const noexcept { return host_ != nullptr ? region_.size() : 0; }

 private:
  void forget_mapping() noexcept;

  Region region_;
  bool writes_;
  void* host_ = nullptr;
};

}  // namespace detail

/// The elements of an array or a slice as a host range, from `Array::map`. Where the device shares the
/// host's memory they are not copied. While it lives, nothing else may write the array, nor read it unless
/// `T` is const. It can be move-constructed, and keeps its buffer alive.
template <class T>
class Mapped {
 public:
  /// For Kiln's own layers.
  Mapped(const detail::Region& region, detail::HostAccess access) : mapping_(region, access) {}

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(mapping_.data()); }  ///< Null if empty.
  [[nodiscard]] std::size_t size() const noexcept { return mapping_.size(); }  ///< The number of elements.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }            ///< True after `unmap`.
  [[nodiscard]] T* begin() const noexcept { return data(); }                   ///< The first element.
  [[nodiscard]] T* end() const noexcept { return data() + size(); }            ///< Past the last.
  /// An element. The index is not checked, as in a `std::span`.
  T& operator[](std::size_t index) const noexcept { return data()[index]; }

  /// Gives the elements back to the device now, and leaves this range empty. If it throws, they stay mapped.
  void unmap() { mapping_.unmap(); }

 private:
  detail::HostMapping mapping_;
};

}  // namespace kiln
