// Items, the values that one work-item holds of a tile.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <kiln/lang/val.hpp>

namespace kiln {

/// One work-item's share of a tile, in registers.
template <class T, std::size_t N>
using Items = std::array<Val<T>, N>;

/// The items `make(0)` to `make(N - 1)`, recorded in that order.
template <std::size_t N, std::invocable<std::size_t> Make>
  requires(N > 0)
constexpr auto make_items(Make&& make) {
  using Item = std::remove_cvref_t<std::invoke_result_t<Make&, std::size_t>>;
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<Item, N>{make(I)...};
  }(std::make_index_sequence<N>());
}

}  // namespace kiln
