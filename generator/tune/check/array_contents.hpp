// The contents of arrays as numbers: how to compare them, and how to make test data.
#pragma once

#include <kiln/ir/type.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace kiln::detail::tuning {

using Bytes = std::span<const std::byte>;

/// The numbers in one element of an array. Padding is not among them.
struct ElementLayout {
  struct Number {
    std::string path;  ///< Such as ".position[2]".
    Scalar scalar = Scalar::u8;
    std::size_t offset = 0;
    std::size_t partner = 0;  ///< The offset of the other part of a complex number, or else its own.
    std::size_t field = 0;    ///< The lanes of a vector and the items of an array share one.

    auto fields() { return std::tie(path, scalar, offset, partner, field); }
  };

  std::size_t bytes = 1;
  std::vector<Number> numbers;

  auto fields() { return std::tie(bytes, numbers); }
};

ElementLayout layout_of(const Type& element);

/// The error allowed in the numbers of one field.
struct Tolerance {
  double relative = 0;
  /// Smaller numbers are allowed the error of one this large, since they may be what cancellation left.
  double typical_magnitude = 0;
  double absolute = 0;      ///< Allowed on top of the relative error.
  bool limits_sum = false;  ///< Whether `absolute` also limits the sum of all errors.

  auto fields() { return std::tie(relative, typical_magnitude, absolute, limits_sum); }
};

/// What an array should hold, and how closely. It owns nothing.
struct ReferenceResult {
  const ElementLayout& layout;
  Bytes values;
  std::span<const Tolerance> tolerances;  ///< One for each field.

  [[nodiscard]] bool agrees_with(Bytes actual) const;
  /// Describes how `actual` differs, or returns nothing if it agrees.
  [[nodiscard]] std::optional<std::string> difference(const std::string& name, Bytes actual) const;

  /// Makes every number in `target` wrong: NaN, or an integer that is small enough to be a harmless index.
  void poison(std::span<std::byte> target) const;
  /// A launch has turned `poisoned` into `after`. Puts the numbers of `original` back where it wrote none.
  /// Returns whether it wrote some, and the result is right all the same.
  [[nodiscard]] bool keep_overwritten(std::span<std::byte> poisoned, Bytes after, Bytes original) const;
};

/// The tolerances for a launch that should turn `before` into `after`.
std::vector<Tolerance> tolerances_for(const ElementLayout& layout, Bytes before, Bytes after,
                                      std::optional<double> relative);

/// Whether each of the layout's numbers has the same value in most elements.
bool is_uniform(const ElementLayout& layout, Bytes contents);

/// Whether all numbers are 0, infinite or NaN. One integer alone is not, since 0 is a likely minimum or
/// position.
bool is_blank(const ElementLayout& layout, Bytes contents);

/// Varies the numbers in each place of the element where most elements hold the same one, or a lone element
/// holds 0. To stay valid as sizes, indices and arguments of functions, they change by a factor of 2 at most:
/// integers shrink, and others keep their side of 1. Zeros and NaN become at most 1.
void vary(const ElementLayout& layout, std::span<std::byte> contents, unsigned seed);
/// Whether `vary` would change anything.
bool needs_variety(const ElementLayout& layout, Bytes contents);

/// Overwrites `contents` with other numbers. They are small, so that they are harmless as sizes and indices.
void scramble(const ElementLayout& layout, std::span<std::byte> contents, unsigned seed);

}  // namespace kiln::detail::tuning
