#pragma once

#include <kiln/tune/candidate.hpp>
#include <kiln/tune/options.hpp>
#include <kiln/tune/result.hpp>
#include <kiln/tune/space.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

namespace kiln {
namespace detail::tuning {

/// A search with its types erased. It owns nothing.
struct Problem {
  using Maker = Candidate (*)(void* function);

  std::span<const std::string_view> names;
  std::span<const int> values;    ///< One row for each configuration.
  std::span<const Maker> makers;  ///< One for each configuration.
  void* function = nullptr;       ///< The caller's, for the makers.
};

TuneResult search(const Queue& queue, const Problem& problem, const TuneOptions& options);

template <class Rows, std::size_t row, class Function>
Candidate make_row(void* function) {
  auto& make = *static_cast<Function*>(function);
  static_assert(std::same_as<decltype(Rows::template apply<row>(make)), Candidate>,
                "kiln: the function given to tune must return candidate(kernel, grid, arguments...)");
  return Rows::template apply<row>(make);
}

template <class Rows, class Function, std::size_t... row>
constexpr std::array<Problem::Maker, sizeof...(row)> makers(std::index_sequence<row...> /*rows*/) {
  return {&make_row<Rows, row, Function>...};
}

}  // namespace detail::tuning

/// Finds the fastest configuration that gives the right result. `make` takes one compile-time constant for
/// each parameter, and returns a `candidate`. Candidates run on copies of their arrays; those that fail are
/// recorded, and the search goes on. Throws a `TuneError` if none passes.
template <class Constraints, class... Params, class Make>
[[nodiscard]] TuneResult tune(const Queue& queue, SearchSpace<Constraints, Params...> /*space*/, Make make,
                              const TuneOptions& options = {}) {
  using Rows = detail::tuning::Enumeration<Constraints, std::index_sequence_for<Params...>, Params...>;
  static_assert(Rows::size > 0, "kiln: the constraints reject every configuration; loosen one");
  constexpr bool is_small = Rows::size <= 4096;
  static_assert(is_small,
                "kiln: each configuration is a template instantiation, and tune takes at most 4096; "
                "list fewer values, or add a constraint with where");
  static constexpr auto makers =
      detail::tuning::makers<Rows, Make>(std::make_index_sequence<is_small ? Rows::size : 0>{});
  return detail::tuning::search(queue, {Rows::names, Rows::values, makers, &make}, options);
}

}  // namespace kiln
