#pragma once

#include <kiln/runtime/queue.hpp>
#include <kiln/tune/shape.hpp>
#include <kiln/tune/space.hpp>

#include <array>
#include <concepts>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {
namespace detail::records {

/// A pure function of any type.
template <class Result, class Parameter>
class SharedFunction {
 public:
  template <class Function>
  SharedFunction(std::in_place_t /*tag*/, Function function)
      : function_(std::make_shared<Function>(std::move(function))),
        call_([](const void* self, const Parameter& argument) -> Result {
          return (*static_cast<const Function*>(self))(argument);
        }) {}

  Result operator()(const Parameter& argument) const { return call_(function_.get(), argument); }

 private:
  std::shared_ptr<const void> function_;
  Result (*call_)(const void*, const Parameter&);
};

struct NamedSource {
  Generated generated;
  std::vector<std::string> parameters;
};

/// A `Variant` with its types erased.
struct AnyVariant {
  SharedFunction<NamedSource, Target> emit;
  SharedFunction<Grid, ProblemShape> grid;
  std::vector<SharedFunction<bool, ProblemShape>> preconditions;
};

/// One work-item for each element of the shape.
Grid whole_grid(const ProblemShape& shape);

}  // namespace detail::records

/// What one configuration of a `Tuned` kernel runs. Made by `variant`.
template <class KernelParameters>
class Variant {
 public:
  explicit Variant(detail::records::AnyVariant erased) : erased_(std::move(erased)) {}

  /// This variant, for only the shapes at which `precondition` holds.
  template <std::predicate<const ProblemShape&> Precondition>
  [[nodiscard]] Variant where(Precondition precondition) const {
    Variant result = *this;
    result.erased_.preconditions.emplace_back(std::in_place, std::move(precondition));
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
  return Variant<typename K::Parameters>({{std::in_place, emit}, {std::in_place, std::move(grid_of)}, {}});
}

/// `kernel`, launched with the shape as its grid.
template <AnyKernel K>
[[nodiscard]] Variant<typename K::Parameters> variant(const K& kernel) {
  return variant(kernel, &detail::records::whole_grid);
}

}  // namespace kiln
