// The ways to change one parameter of a point.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "tune/search/surrogate.hpp"

namespace kiln::detail::search {

class AxisMoves {
 public:
  explicit AxisMoves(const SearchAxis& axis)
      : is_round_(round_values(axis)), ascending_(axis.values.size()), rank_(size()), ordered_(axis.ordered) {
    std::iota(ascending_.begin(), ascending_.end(), 0);
    if (ordered_)
      std::ranges::sort(ascending_, {}, [&](std::uint32_t position) { return axis.values[position]; });
    for (std::uint32_t rank = 0; rank < size(); ++rank) rank_[ascending_[rank]] = rank;
    for (std::uint32_t position = 0; position < is_round_.size(); ++position)
      if (is_round_[position]) round_.push_back(position);
  }

  [[nodiscard]] std::size_t size() const noexcept { return ascending_.size(); }
  /// Whether the value is not a power of two, though others are.
  [[nodiscard]] bool is_awkward(std::uint32_t position) const {
    return !round_.empty() && !is_round_[position];
  }
  /// Only for an axis with an awkward value.
  std::uint32_t any_round(SearchRandom& random) const { return round_[random.below(round_.size())]; }

  /// Another position. On a long axis, round values and near ones would seldom come up by chance.
  std::uint32_t from(std::uint32_t position, SearchRandom& random) const {
    const std::uint32_t kind = ordered_ && size() > 8 ? random.below(4) : 0;
    if (kind == 1 && !round_.empty()) return any_round(random);
    std::size_t step = 1 + random.below(size() - 1);
    if (kind > 1) {
      step = 1 + random.below(std::size_t{1} << random.below(std::bit_width(size()) - 1));
      if (kind == 2) step = size() - step;
    }
    return ascending_[(rank_[position] + step) % size()];
  }

 private:
  std::vector<bool> is_round_;
  std::vector<std::uint32_t> round_;
  std::vector<std::uint32_t> ascending_;
  std::vector<std::uint32_t> rank_;
  bool ordered_;
};

}  // namespace kiln::detail::search
