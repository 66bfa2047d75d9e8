// Chooses a `RowTiling` by the length of the rows and by their direction in memory.
#include "array/row_tiling.hpp"

#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <bit>
#include <utility>

#include "algo/registers.hpp"

namespace kiln::detail::lazy {
namespace {

using algo::divide_up;
using algo::power_up_to;

/// The elements that a loop loads at once. At a row's end each has a mask, and AMD's GPUs keep those in the
/// 100 scalar registers that also hold the constants of functions, which for `double` take most of them.
int most_in_flight(const Target& target, std::size_t element_bytes) {
  return target.vendor == Vendor::amd && element_bytes >= 8 ? 4 : 8;
}

/// Up to this size, launches cost more than passes through a GPU's memory, most of which its cache serves.
constexpr std::size_t small_bytes = std::size_t{48} << 20U;

class RowTiler {
 public:
  RowTiler(const RowProblem& problem, const Target& target)
      : problem_(problem),
        length_(problem.length() / problem.parts),
        rows_(problem.rows() * problem.parts),
        units_(static_cast<std::size_t>(std::max(target.compute_units, 1))),
        // Teams may need a few totals for each work-item in local memory.
        largest_(algo::largest_group(
            target, std::clamp<std::size_t>(target.local_memory / 4 / problem.widest, 1,
                                            algo::prefers_small_tiles(target) ? 256 : 1024))),
        usual_(std::min(largest_, 256)),
        held_(algo::elements_in(algo::prefers_small_tiles(target) ? 64 : 128, problem.widest, 32)),
        in_flight_(std::min(held_, most_in_flight(target, problem.widest))),
        // Those that wait for each other must all fit the device at once, even beside another such kernel.
        most_groups_(algo::may_wait(target) ? static_cast<int>(std::bit_floor(units_ / 2)) : 1) {}

  /// One work-item takes whole rows. Where those lie side by side, it takes enough to fill a vector.
  [[nodiscard]] RowTiling for_cpu() const {
    const int lanes = algo::elements_in(64, problem_.widest, 16);
    if (problem_.has_rectangles()) return {.rows = 2 * lanes, .streams = true, .rows_down = 2};
    if (!problem_.axes[problem_.fastest]) {
      const int rows = static_cast<int>(std::min<std::size_t>(problem_.domain.extents[problem_.fastest], 32));
      return {.rows = rows, .points = rows > 16 ? 2 : 4, .streams = true, .has_runs = true};
    }
    // Starting a group costs as much as a short row. Without a loop along the row, the compiler vectorizes
    // across a group's rows, with gathers, which only several passes repay.
    if (length_ <= 16 && problem_.parts == 1 && problem_.revisits)
      return {.teams = std::min(usual_, 64), .points = static_cast<int>(length_)};
    if (length_ < 256)
      return {.teams = std::min(usual_, 64), .points = length_ < 64 ? 4 : 8, .streams = true};
    return {.points = 16, .streams = true};
  }

  [[nodiscard]] RowTiling for_gpu() const {
    if (problem_.has_rectangles()) return for_rectangles();
    RowTiling tiling = !problem_.commutes                ? RowTiling{.teams = usual_}
                       : problem_.axes[problem_.fastest] ? along_rows()
                                                         : across_rows();
    const auto team = static_cast<std::size_t>(tiling.team);
    const auto most = static_cast<std::size_t>(problem_.revisits ? held_ : std::max(held_ / 2, 1));
    tiling.streams = problem_.parts > 1 || length_ > most * team;
    tiling.points = tiling.streams ? in_flight_ : static_cast<int>(divide_up(length_, team));
    if (problem_.is_pairwise && tiling.streams) tiling.points = std::min(tiling.points, 4);
    // Further rows keep more loads in flight, and share those of a broadcast operand.
    const int wanted = problem_.is_pairwise && tiling.streams ? held_ / 2 : in_flight_;
    while (2 * tiling.rows * tiling.points <= wanted && tiling.rows < 4 &&
           (fills_device(tiling.team, 2 * tiling.rows) || problem_.is_pairwise) &&
           std::cmp_less(tiling.rows, problem_.rows()))
      tiling.rows *= 2;
    return tiling;
  }

  /// Teams that span several groups, where those pay. They keep long rows in registers, and spare a small
  /// problem the launches of its parts. `is_cut` tells whether it would have those.
  [[nodiscard]] std::optional<RowTiling> across_groups(bool is_cut) const {
    if (most_groups_ < 2 || largest_ < 256 || !problem_.commutes || problem_.is_pairwise ||
        problem_.parts > 1)
      return std::nullopt;
    const bool is_along = problem_.axes[problem_.fastest];
    const std::size_t bytes = problem_.domain.size() * problem_.widest;
    const bool is_small = bytes <= small_bytes;
    int teams = is_along ? 1 : power_up_to(problem_.rows(), 32), group = 256;
    const auto groups_to_hold = [&] {
      return divide_up(length_, static_cast<std::size_t>(held_ * group / teams));
    };
    // Each group reads the totals of all others, which for many teams outweighs another pass through memory.
    const bool saves_reads =
        problem_.revisits && groups_to_hold() > 4 && (is_along || groups_to_hold() <= 32);
    if (!saves_reads && !(is_cut && is_small)) return std::nullopt;

    const int sector = std::min(teams, algo::elements_in(32, problem_.widest, 8));
    const auto is_held = [&] { return std::cmp_less_equal(groups_to_hold(), most_groups_); };
    if (!is_held()) group = std::min(largest_, 512);
    while (!is_held() && teams > sector) teams /= 2;
    if (!is_held()) group = largest_;
    if (!is_held() && !is_small) return std::nullopt;
    // Strips that are one sector wide are read at half the speed.
    if (!saves_reads && !is_along && teams == sector && 2 * bytes > small_bytes) return std::nullopt;
    RowTiling tiling{.team = group / teams,
                     .groups = power_up_to(groups_to_hold(), most_groups_),
                     .teams = teams,
                     .streams = !is_held(),
                     .has_adjacent_lanes = is_along};
    tiling.points = is_held() ? static_cast<int>(divide_up(length_, static_cast<std::size_t>(tiling.lanes())))
                              : 2 * in_flight_;
    return tiling;
  }

 private:
  [[nodiscard]] bool fills_device(int team, int rows = 1) const {
    return rows_ * static_cast<std::size_t>(team) >= 1024 * units_ * static_cast<std::size_t>(rows);
  }

  /// Every work-item of a team needs an element.
  [[nodiscard]] int at_most_length(int team) const {
    return static_cast<int>(std::min(std::bit_floor(length_), static_cast<std::size_t>(team)));
  }

  /// The team that holds a row with `points` or fewer for each work-item.
  [[nodiscard]] int team_for(int points, int most) const {
    return power_up_to(divide_up(length_, static_cast<std::size_t>(std::max(points, 1))), most);
  }

  // Up to 32 work-items combine their totals with no barrier, and 8 touch whole sectors of the cache. Fewer
  // take a short row, which would otherwise cost more shuffles than loads.
  [[nodiscard]] RowTiling along_rows() const {
    const int each = problem_.revisits ? std::max(held_ / 2, in_flight_) : in_flight_;
    int team = std::max(
        {team_for(each, std::min(usual_, 32)), team_for(5, std::min(usual_, 8)), std::min(usual_, 2)});
    if (problem_.revisits) {
      team = std::max({team, team_for(held_ / 2, usual_), team_for(held_, largest_)});
    } else {
      team = std::max(team, team_for(64, usual_));
    }
    while (team < usual_ && !fills_device(team) && length_ > 4 * static_cast<std::size_t>(team)) team *= 2;
    team = at_most_length(team);
    return {.team = team, .teams = std::max(usual_ / team, 1), .has_adjacent_lanes = true};
  }

  // Neighbouring work-items take neighbouring rows: a line of the cache, or for long rows at least a sector.
  [[nodiscard]] RowTiling across_rows() const {
    int across = power_up_to(problem_.rows(), std::min(usual_, 32));
    const auto holds_rows = [&](int width) {
      return std::cmp_less_equal(length_, held_ * (largest_ / width));
    };
    const int narrowest = std::min(across, algo::elements_in(32, problem_.widest, 8));
    int team = team_for(held_ / 2, usual_ / across);
    if (problem_.revisits && holds_rows(narrowest)) {
      while (!holds_rows(across)) across /= 2;
      team = std::max(team, team_for(held_, largest_ / across));
    }
    while (team * across < usual_ && !fills_device(team) && length_ > 4 * static_cast<std::size_t>(team))
      team *= 2;
    // The totals of parts are few rows, whose loads should all be in flight at once.
    while (!problem_.revisits && problem_.parts == 1 && !fills_device(4 * team) && length_ <= 8192 &&
           std::cmp_greater(length_, held_ / 2 * team) && team * narrowest < largest_) {
      team *= 2;
      across = std::max(std::min(across, usual_ / team), narrowest);
    }
    team = at_most_length(team);
    return {.team = team, .teams = std::max(usual_ / team, across)};
  }

  [[nodiscard]] RowTiling for_rectangles() const {
    const std::size_t width = problem_.domain.extents[problem_.across()];
    const std::size_t height = problem_.domain.extents[problem_.down()];
    const int across = power_up_to(width, std::min(usual_, 32)), down = power_up_to(height, usual_ / across);
    const int most = static_cast<int>(
        std::bit_floor(std::clamp<std::size_t>(rows_ / (512 * units_), 1, static_cast<std::size_t>(held_))));
    const int rows_across =
        power_up_to(width / static_cast<std::size_t>(across), std::min(std::max(most / 4, 1), 4));
    const int rows_down =
        power_up_to(height / static_cast<std::size_t>(down), std::min(most / rows_across, 8));
    return {.teams = across * down,
            .rows = rows_across * rows_down,
            .streams = true,
            .teams_down = down,
            .rows_down = rows_down};
  }

  const RowProblem& problem_;
  std::size_t length_, rows_, units_;
  int largest_, usual_;  ///< Of a group.
  int held_;             ///< The elements that a work-item's registers can hold.
  int in_flight_;
  int most_groups_;  ///< That may share a team.
};

std::size_t step_of(const RowTiling& tiling) {
  return static_cast<std::size_t>(tiling.lanes()) * static_cast<std::size_t>(tiling.points);
}

}  // namespace

std::size_t RowProblem::length() const {
  std::size_t product = 1;
  for (std::size_t d = 0; d < domain.rank; ++d) product *= axes[d] ? domain.extents[d] : 1;
  return product;
}

std::optional<std::size_t> RowProblem::row_dimension_before(std::size_t end) const {
  while (end-- != 0) {
    if (!axes[end] && domain.extents[end] > 1) return end;
  }
  return std::nullopt;
}

bool RowProblem::has_rectangles() const { return is_pairwise && row_dimension_before(across()); }

std::size_t groups_for_rows(const RowProblem& problem, const RowTiling& tiling) {
  const auto all = static_cast<std::size_t>(tiling.teams) * static_cast<std::size_t>(tiling.rows);
  if (const std::size_t extent = problem.domain.extents[problem.fastest]; tiling.has_runs)
    return problem.rows() / extent * divide_up(extent, all);
  if (!problem.has_rectangles()) return divide_up(problem.rows(), all);
  const std::size_t width = problem.domain.extents[problem.across()];
  const std::size_t height = problem.domain.extents[problem.down()];
  const auto down = static_cast<std::size_t>(tiling.teams_down) * static_cast<std::size_t>(tiling.rows_down);
  return problem.rows() / width / height * divide_up(width, all / down) * divide_up(height, down);
}

namespace {

std::size_t parts_with(const RowTiling& tiling, const RowProblem& problem, const Target& target) {
  if (!tiling.streams) return 1;
  const bool is_cpu = target.kind == DeviceKind::cpu;
  const std::size_t length = problem.length(), steps = length / step_of(tiling);
  const auto units = static_cast<std::size_t>(std::max(target.compute_units, 1));
  const std::size_t groups = groups_for_rows(problem, tiling);
  const std::size_t wanted =
      is_cpu ? 4 * units : units * std::max(2048 / static_cast<std::size_t>(tiling.group()), std::size_t{1});
  std::size_t parts = 1;
  // Parts cost further launches, and rows that are revisited are then read again.
  if (groups * (problem.revisits ? 4 : 2) <= wanted &&
      (!problem.has_rectangles() || is_cpu || steps >= 128) &&
      (is_cpu ? problem.domain.size() >= 1U << 17U : steps >= 8))
    parts = std::min(wanted / groups, steps / (is_cpu ? 16 : 2));
  // A CPU prefetches only a few dozen streams, so its work-items go across all rows before they go on along
  // them.
  if (is_cpu && !problem.axes[problem.fastest] && !problem.is_pairwise && problem.domain.size() >= 1U << 17U)
    parts = std::max(parts, length / std::max<std::size_t>(32, 8192 / problem.rows()));
  return std::max(
      {parts, divide_up(steps, RowTiling::subtotal_steps * RowTiling::most_subtotals), std::size_t{1}});
}

}  // namespace

RowTiling row_tiling(const RowProblem& problem, const Target& target) {
  const RowTiler tiler(problem, target);
  RowTiling tiling = target.kind == DeviceKind::cpu ? tiler.for_cpu() : tiler.for_gpu();
  tiling = tiler.across_groups(parts_with(tiling, problem, target) > 1).value_or(tiling);
  tiling.has_subtotals = problem.length() / problem.parts > 2 * RowTiling::subtotal_steps * step_of(tiling);
  return tiling;
}

std::size_t parts_for(const RowProblem& problem, const Target& target) {
  const RowTiling tiling = row_tiling(problem, target);
  return tiling.groups > 1 ? 1 : parts_with(tiling, problem, target);
}

}  // namespace kiln::detail::lazy
