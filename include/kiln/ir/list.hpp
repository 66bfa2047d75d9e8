// `List`, the growable array that the recorder, the passes and the printer use.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#include <kiln/ir/compiler.hpp>

namespace kiln::detail {

/// An index into a List. In a graph, 0 is the root block, and so also stands for "no node".
using Id = std::uint32_t;

/// Unlike `std::vector`, it is cheap in constant evaluation, where every call is interpreted.
template <class T>
struct List {
  T* data = nullptr;
  Id size = 0;
  Id capacity = 0;

  constexpr List() = default;
  constexpr explicit List(Id count) : size(count) {
    if (std::is_constant_evaluated()) {
      data = new T[count + 1]();
      capacity = count + 1;
    } else {
      reserve(count + 1);
      for (Id i = 0; i < count; ++i) data[i] = T();
    }
  }
  constexpr List(List&& other) noexcept : data(other.data), size(other.size), capacity(other.capacity) {
    other.data = nullptr;
    other.size = other.capacity = 0;
  }
  constexpr List& operator=(List&& other) noexcept {
    std::swap(data, other.data);
    std::swap(size, other.size);
    std::swap(capacity, other.capacity);
    return *this;
  }
  List(const List&) = delete;
  List& operator=(const List&) = delete;
  constexpr ~List() {
    if (std::is_constant_evaluated()) {
      delete[] data;
    } else {
      std::free(static_cast<void*>(data));
    }
  }

  constexpr T& operator[](Id index) { return data[index]; }
  constexpr const T& operator[](Id index) const { return data[index]; }
  [[nodiscard]] constexpr const T* begin() const { return data; }
  [[nodiscard]] constexpr const T* end() const { return data + size; }

  constexpr Id push(T item) {
    if (size == capacity) reserve(4 * capacity + 16);
    data[size] = item;
    return size++;
  }

  constexpr T pop() { return data[--size]; }

  KILN_DETAIL_NOINLINE constexpr void reserve(Id count) {
    if (count <= capacity) return;
    static_assert(std::is_trivially_copyable_v<T>);
    if (std::is_constant_evaluated()) {
      T* const larger = new T[count];
      for (Id i = 0; i < size; ++i) larger[i] = data[i];
      delete[] data;
      data = larger;
    } else {
      // This neither copies a large block nor touches the part that is not used yet.
      // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
      void* const larger = std::realloc(static_cast<void*>(data), count * sizeof(T));
      if (larger == nullptr) throw std::bad_alloc();
      data = static_cast<T*>(larger);
    }
    capacity = count;
  }
};

}  // namespace kiln::detail
