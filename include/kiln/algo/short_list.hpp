// ShortList, a vector of plain values that allocates nothing until it has more than `Usual` of them.
#pragma once

#include <cstddef>
#include <type_traits>

#include <kiln/ir/compiler.hpp>

namespace kiln::detail::algo {

template <class T, std::size_t Usual>
  requires std::is_trivially_copyable_v<T>
class ShortList {
 public:
  ShortList() {}  // NOLINT(modernize-use-equals-default,cppcoreguidelines-pro-type-member-init): not zeroed
  ShortList(const ShortList& other) : ShortList() { append(other.data_, other.size_); }
  ShortList& operator=(const ShortList&) = delete;
  ~ShortList() { release(); }

  T& push_back(const T& value) {
    if (size_ == room_) grow(1);
    return data_[size_++] = value;
  }
  void append(const T* values, std::size_t count) {
    if (count > room_ - size_) grow(count);
    KILN_DETAIL_STD(memcpy)(static_cast<void*>(data_ + size_), values, count * item_bytes);
    size_ += count;
  }
  void clear() { size_ = 0; }
  void truncate(std::size_t size) { size_ = size; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  [[nodiscard]] T& operator[](std::size_t index) { return data_[index]; }
  [[nodiscard]] const T& operator[](std::size_t index) const { return data_[index]; }

 private:
  static constexpr std::size_t item_bytes =
      sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer

  KILN_DETAIL_NOINLINE void grow(std::size_t count) {
    const std::size_t room = 2 * room_ + count;
    T* const larger = new T[room];
    KILN_DETAIL_STD(memcpy)(static_cast<void*>(larger), data_, size_ * item_bytes);
    release();
    data_ = larger;
    room_ = room;
  }
  void release() {
    if (room_ != Usual) delete[] data_;
  }

  alignas(T) unsigned char inside_[Usual * item_bytes];
  T* data_ = reinterpret_cast<T*>(inside_);
  std::size_t size_ = 0;
  std::size_t room_ = Usual;
};

}  // namespace kiln::detail::algo
