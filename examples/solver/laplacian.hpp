// The solver's one tuned kernel, which the library and its tuning program share.
#pragma once

#include <kiln/kiln.hpp>

#include <concepts>
#include <cstddef>

namespace poisson {

/// The five-point operator. A work-item does `Rows` points of one column, and loads each of them once.
template <std::floating_point T, int Rows>
inline constexpr auto laplacian = kiln::kernel(
    "laplacian", {"out", "in"}, [](kiln::Builder& k, kiln::View2<T> out, kiln::View2<const T> in) {
      auto at = [&](auto i, auto j) { return select(in.contains(i, j), in(i, j), T(0)); };
      auto top = k.global_id<std::ptrdiff_t>(1) * Rows, j = k.global_id<std::ptrdiff_t>(0);
      auto above = at(top - 1, j), here = at(top, j);
      for (int row = 0; row < Rows; ++row) {
        auto i = top + row;
        auto below = at(i + 1, j);
        k.if_(out.contains(i, j),
              [&] { out(i, j) = 4 * here - above - below - at(i, j - 1) - at(i, j + 1); });
        above = here;
        here = below;
      }
    });

/// Call it with the shape {rows, columns} and two views.
template <std::floating_point T>
auto tuned_laplacian(const kiln::Queue& queue, const kiln::Records& records) {
  // The first values are the default, for devices with no record. A group of 0 lets the driver choose.
  const auto space = kiln::search_space(kiln::param<"rows", 1, 4>(), kiln::param<"group">(0, 64, 256));
  const auto make = [](auto rows, int group) {
    return variant(laplacian<T, rows()>, [=](const kiln::ProblemShape& shape) {
      const kiln::Grid items = kiln::grid(shape[1], (shape[0] + rows() - 1) / rows());
      return group == 0 ? items : items.local(group, 1);
    });
  };
  const char* name = std::same_as<T, float> ? "solver.laplacian.float" : "solver.laplacian.double";
  return tuned(queue, name, space, make, {.records = records});
}

}  // namespace poisson
