// Grids and conditions as arithmetic on a problem's sizes, which both C++ and a C launcher can evaluate.
#pragma once

#include <kiln/ir/shared_function.hpp>
#include <kiln/tune/shape.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln {

/// A function of a `ProblemShape`, computed in `std::size_t`. It is made of `problem_size`, integers and
/// operators. A comparison gives 1 or 0, so it can be the condition of `Variant::where`.
class SizeFormula {
 public:
  /// A constant. Throws a `UsageError` if it is negative.
  template <detail::HostInteger I>
  SizeFormula(I value) : SizeFormula(constant(value)) {}

  /// Its value at `shape`.
  [[nodiscard]] std::size_t operator()(const ProblemShape& shape) const { return value_(shape); }
  /// The formula in C, where the sizes are the array `shape`.
  [[nodiscard]] const std::string& to_string() const noexcept { return text_; }
  /// How many sizes a shape must have for it.
  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }

  /// As in C++. A divisor is a constant, and 0 throws a `UsageError`.
  ///@{
  friend SizeFormula operator+(const SizeFormula& a, const SizeFormula& b) { return a.with("+", b); }
  friend SizeFormula operator-(const SizeFormula& a, const SizeFormula& b) { return a.with("-", b); }
  friend SizeFormula operator*(const SizeFormula& a, const SizeFormula& b) { return a.with("*", b); }
  friend SizeFormula operator/(const SizeFormula& a, detail::Count b) { return a.with("/", divisor(b)); }
  friend SizeFormula operator%(const SizeFormula& a, detail::Count b) { return a.with("%", divisor(b)); }
  friend SizeFormula operator==(const SizeFormula& a, const SizeFormula& b) { return a.with("==", b); }
  friend SizeFormula operator!=(const SizeFormula& a, const SizeFormula& b) { return a.with("!=", b); }
  friend SizeFormula operator<(const SizeFormula& a, const SizeFormula& b) { return a.with("<", b); }
  friend SizeFormula operator<=(const SizeFormula& a, const SizeFormula& b) { return a.with("<=", b); }
  friend SizeFormula operator>(const SizeFormula& a, const SizeFormula& b) { return b < a; }
  friend SizeFormula operator>=(const SizeFormula& a, const SizeFormula& b) { return b <= a; }
  friend SizeFormula operator&&(const SizeFormula& a, const SizeFormula& b) { return a.with("&&", b); }
  friend SizeFormula operator||(const SizeFormula& a, const SizeFormula& b) { return a.with("||", b); }
  ///@}

  /// The lesser of this and `limit`, as for the grid of a kernel that loops over the rest.
  [[nodiscard]] SizeFormula at_most(const SizeFormula& limit) const;

  friend SizeFormula problem_size(std::size_t index);

 private:
  using Value = detail::SharedFunction<std::size_t(const ProblemShape&)>;

  SizeFormula(Value value, std::string text, std::size_t rank)
      : value_(std::move(value)), text_(std::move(text)), rank_(rank) {}
  static SizeFormula constant(detail::Count value);
  static SizeFormula divisor(detail::Count value);
  [[nodiscard]] SizeFormula with(std::string_view symbol, const SizeFormula& right) const;
  [[nodiscard]] std::string as_operand() const;

  Value value_;
  std::string text_;
  std::size_t rank_ = 0;
};

/// The size of a problem at `index`, counted from 0.
[[nodiscard]] SizeFormula problem_size(std::size_t index);

/// A function from a `ProblemShape` to a `Grid`, for `variant`. Made by `grid`, of `SizeFormula`s.
class GridFormula {
 public:
  GridFormula() = default;  ///< One work-item for each element of the shape.
  /// For Kiln's own layers.
  explicit GridFormula(std::vector<SizeFormula> sizes) : sizes_(std::move(sizes)) {}

  /// As `Grid::local`.
  [[nodiscard]] GridFormula local(detail::Count x, detail::Count y = 1, detail::Count z = 1) const;

  /// The grid at `shape`.
  [[nodiscard]] Grid operator()(const ProblemShape& shape) const;
  /// One for each dimension, or none if the shape is the grid.
  [[nodiscard]] const std::vector<SizeFormula>& size() const noexcept { return sizes_; }
  /// A group's size, or zeros if `local` was not called.
  [[nodiscard]] const std::array<std::size_t, 3>& local_size() const noexcept { return local_; }

 private:
  std::vector<SizeFormula> sizes_;
  std::array<std::size_t, 3> local_{};
};

/// A grid of one to three sizes, some of which depend on the problem's.
template <std::convertible_to<SizeFormula>... Sizes>
  requires(sizeof...(Sizes) <= 3 && (std::same_as<Sizes, SizeFormula> || ...))
[[nodiscard]] GridFormula grid(const Sizes&... sizes) {
  return GridFormula(std::vector<SizeFormula>{SizeFormula(sizes)...});
}

}  // namespace kiln
