// A set of points that keeps the order in which they were added.
#pragma once

#include <kiln/tune/domain.hpp>

#include <algorithm>
#include <optional>
#include <span>

namespace kiln::detail::search {

using PointView = std::span<const std::uint32_t>;

inline bool lies_on(const std::vector<SearchAxis>& axes, const SearchPoint& point) {
  return std::ranges::equal(point, axes, [](std::uint32_t position, const SearchAxis& axis) {
    return position < axis.values.size();
  });
}

class PointTable {
 public:
  explicit PointTable(std::size_t axes) : axes_(axes), slots_(16, vacant) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] PointView view(std::size_t index) const noexcept {
    return {positions_.data() + index * axes_, axes_};
  }
  [[nodiscard]] SearchPoint operator[](std::size_t index) const {
    return {view(index).begin(), view(index).end()};
  }
  [[nodiscard]] std::optional<std::size_t> find(PointView point) const noexcept {
    const std::uint32_t index = slots_[slot_of(point)];
    return index == vacant ? std::nullopt : std::optional<std::size_t>(index);
  }

  /// Whether the point was new.
  bool add(PointView point) {
    std::uint32_t& slot = slots_[slot_of(point)];
    if (slot != vacant) return false;
    slot = size_++;
    positions_.insert(positions_.end(), point.begin(), point.end());
    if (2 * size() > slots_.size()) {
      slots_.assign(4 * slots_.size(), vacant);
      for (std::uint32_t index = 0; index < size_; ++index) slots_[slot_of(view(index))] = index;
    }
    return true;
  }

 private:
  static constexpr std::uint32_t vacant = 0xffffffff;

  [[nodiscard]] std::size_t slot_of(PointView point) const noexcept {
    std::uint64_t hash = 0;
    for (const std::uint32_t position : point) hash = (hash + position + 1) * 0x9e3779b97f4a7c15;
    for (std::size_t slot = hash >> 32;; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == vacant || std::equal(point.begin(), point.end(), view(slots_[slot]).begin()))
        return slot;
    }
  }

  std::size_t axes_;
  std::uint32_t size_ = 0;
  std::vector<std::uint32_t> positions_;
  std::vector<std::uint32_t> slots_;
};

}  // namespace kiln::detail::search
