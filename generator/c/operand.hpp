// Operand: a checked part of one of the caller's buffers, and its copies to and from dense memory.
#pragma once

#include <kiln/array/expression.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln::detail::c {

/// What an algorithm does with an operand.
enum class Use : std::uint8_t { read, write, update };

/// A buffer among the arguments, with those that follow it. A matrix's stride is the one between matrices.
struct Place {
  const char* name;
  NativeBuffer buffer;
  std::size_t offset;
  std::ptrdiff_t stride = 1;
};

class Operand {
 public:
  using Dimension = StridedLayout::Dimension;

  /// Throws, in the words of the C API, unless the buffer holds these elements and allows their use.
  Operand(const Queue& queue, const Place& place, Use use, std::size_t element_bytes,
          std::span<const Dimension> dimensions);
  /// The same for a vector.
  Operand(const Queue& queue, const Place& place, Use use, std::size_t element_bytes, std::size_t size);

  [[nodiscard]] const StridedLayout& layout() const { return layout_; }
  /// From the lowest element to the highest.
  [[nodiscard]] const Region& footprint() const { return layout_.footprint(); }
  /// Whether the footprint is just the elements, with the last index running fastest.
  [[nodiscard]] bool is_dense() const;
  /// As an algorithm's input, which loads through the strides.
  template <class T>
  [[nodiscard]] Expression<T> input() const {
    return Expression<T>(lazy::Term::elements(lazy::element_type<T>, layout_, rank_));
  }

  /// Scratch memory for as many elements.
  [[nodiscard]] Region scratch() const;
  /// The elements, copied to scratch memory.
  [[nodiscard]] Region gathered() const;
  /// Sets the elements to those of `dense`.
  void scatter(const Region& dense) const;

 private:
  StridedLayout layout_;
  std::size_t rank_;
};

}  // namespace kiln::detail::c
