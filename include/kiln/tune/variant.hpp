// The kernel and grid that one configuration of a `Tuned` kernel stands for.
#pragma once

#include <kiln/ir/shared_function.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/tune/formula.hpp>
#include <kiln/tune/shape.hpp>
#include <kiln/tune/space.hpp>

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {
namespace detail::records {

struct NamedSource {
  Generated generated;
  std::vector<std::string> parameters;
};

/// A `Variant` with its types erased.
struct AnyVariant {
  SharedFunction<NamedSource(const Target&)> emit;
  SharedFunction<Grid(const ProblemShape&)> grid;
  std::vector<SharedFunction<bool(const ProblemShape&)>> preconditions;

  // What `add_tuned` can write in C: those of the above that were given as formulas.
  std::optional<GridFormula> grid_formula;
  std::vector<SizeFormula> precondition_formulas;
};

}  // namespace detail::records

/// What one configuration of a `Tuned` kernel runs. Made by `variant`.
template <class KernelParameters>
class Variant {
 public:
  /// For Kiln's own layers.
  explicit Variant(detail::records::AnyVariant erased) : erased_(std::move(erased)) {}

  /// This variant, for only the shapes at which `precondition` holds.
  template <std::predicate<const ProblemShape&> Precondition>
  [[nodiscard]] Variant where(Precondition precondition) const {
    Variant result = *this;
    if constexpr (std::same_as<Precondition, SizeFormula>)
      result.erased_.precondition_formulas.push_back(precondition);
    result.erased_.preconditions.emplace_back(std::move(precondition));
    return result;
  }

 private:
  friend struct detail::tuning::ErasedAccess;
  [[nodiscard]] const detail::records::AnyVariant& erased() const noexcept { return erased_; }

  detail::records::AnyVariant erased_;
};

/// `kernel`, launched over the grid that `grid_of` gives for a shape. Both are copied, and used later.
template <AnyKernel K, class GridOf>
  requires std::is_invocable_r_v<Grid, const GridOf&, const ProblemShape&>
[[nodiscard]] Variant<typename K::Parameters> variant(const K& kernel, GridOf grid_of) {
  const auto emit = [kernel](const Target& target) {
    const auto names = detail::Binding<typename K::Parameters>::names(kernel);
    return detail::records::NamedSource{kernel.generate(target), {names.begin(), names.end()}};
  };
  std::optional<GridFormula> formula;
  if constexpr (std::same_as<GridOf, GridFormula>) formula = grid_of;
  return Variant<typename K::Parameters>({emit, std::move(grid_of), {}, std::move(formula), {}});
}

/// `kernel`, launched with the shape as its grid.
template <AnyKernel K>
[[nodiscard]] Variant<typename K::Parameters> variant(const K& kernel) {
  return variant(kernel, GridFormula());
}

}  // namespace kiln
