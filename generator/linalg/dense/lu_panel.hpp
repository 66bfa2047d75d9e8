// LU with partial pivoting of a tall panel, in strips that one group holds in its registers.
//
// A pivot depends on a whole column, and groups cannot wait for each other. So one group factors as many
// columns as its registers hold, and a second launch subtracts them from the rest of the panel with the whole
// device.
#pragma once

#include "linalg/dense/team.hpp"

namespace kiln::detail::linalg::dense {

/// The rows of a panel never move. All numbers of rows count from its first.
template <class T>
struct LuPanel {
  Batch<T> work;       ///< The panel in scratch memory, where L arises.
  Batch<T> square;     ///< The matrices' diagonal block, where U arises.
  Batch<int> places;   ///< For each row, where the interchanges so far would have taken it.
  Batch<int> sources;  ///< For each column, the row of its pivot.
  Batch<int> pivots;   ///< The caller's, for these columns.
  Slice<int> info;
  int offset;  ///< The rows above the panel.
};

/// How a group holds a strip.
struct StripShape {
  int group;
  int rows;  ///< In each work-item.
  int width;
};

/// Each shape is a build, so there are few, and fewest on a CPU.
template <class T>
StripShape strip_shape(const Call& call, int rows, int matrix_rows) {
  const int group = group_up_to(call, std::clamp(power_from(matrix_rows), 32, 256));
  const int needed = parts_of(rows, group), power = power_from(needed);
  if (is_cpu(call)) return {group, needed == 1 ? 1 : std::max(power, 4), std::min(group, 8)};
  const int each = power >= 8 && 4 * needed <= 3 * power ? power / 4 * 3 : power;
  const int registers = call.target().ptx != 0 ? 224 : 80;  // A row takes one more, for its place.
  return {
      group, each,
      std::min(group, std::clamp((registers / each - 1) / words_of<T>, 2, 32 / std::max(words_of<T>, 2)))};
}

/// Factors the columns from `first` on, and returns how many.
template <class T>
int factor_lu_strip(const LuPanel<T>& panel, int first) {
  const int rows = rows_of(panel.work);
  const Interval rest{first, columns_of(panel.work)};
  Call call(panel.work.queue(), "lu_strip");
  const BatchSlot work(call, block_of(panel.work, {0, rows}, rest), "work");
  const BatchSlot square(call, block_of(panel.square, rest, rest), "square");
  const BatchSlot places(call, panel.places, "places"), sources(call, panel.sources, "sources");
  const BatchSlot pivots(call, panel.pivots, "pivots");
  const auto info = call.write(panel.info, "info");
  const auto first_slot = call.value(first, "first"),
             offset_slot = call.value(panel.offset + first, "offset");
  StripShape shape{};
  call.fit_groups([&] {
    shape = strip_shape<T>(call, rows, panel.offset + rows);
    call.key(shape.group, shape.rows, shape.width);
    call.launch_by_key(grid(panel.work.extent(0) * static_cast<std::size_t>(shape.group)), [&](Frame& f) {
      Builder& k = f.builder();
      const Team team(k, shape.group, shape.group);
      const auto m = k.group_id(0);
      const Val<int> start = f.value(first_slot), offset = f.value(offset_slot);
      const InMemory<T> a = work.at(f, m);
      const auto steps = k.var(min(a.columns, shape.width), "steps");
      const auto row = [&](int r) { return team.lane + r * shape.group; };
      // From one address for each column, the rows lie at constant distances, which take no registers.
      const auto own = [&](int r, const Val<int>& c) -> Val<T>& {
        return (a.first + (c * a.column_stride + team.lane))[r * shape.group];
      };
      const Global<int> own_places = places.at(f, m).first + team.lane;

      HeldRows<T> held{{}, {k, shape.rows, [&](int r) {
                              return select(row(r) < a.rows, own_places[r * shape.group] - start, -1);
                            }}};
      held.rows.reserve(static_cast<std::size_t>(shape.rows));
      for (int r = 0; r < shape.rows; ++r)
        held.rows.emplace_back(
            k, shape.width, [&](int c) { return select(row(r) < a.rows && c < steps, own(r, c), Val<T>()); });
      const auto found = team_lu(
          team, held, steps,
          [&](const Val<int>& column, int /*live*/) { return held.pivot_in_group(k, column); },
          [&](int r, const Val<int>& column, const Val<int>& place) {
            sources.at(f, m)(start + column, 0) = row(r);
            pivots.at(f, m)(start + column, 0) = offset + place;
          },
          [&](const Val<int>& i, const Val<int>& j, const Val<T>& x) { square.at(f, m)(i, j) = x; },
          [&](int r, const Val<int>& column, const Val<T>& x) { own(r, column) = x; });
      for (int r = 0; r < shape.rows; ++r)
        k.if_(held.places[r] >= 0, [&] { own_places[r * shape.group] = held.places[r] + start; });
      k.if_(team.lane == 0, [&] { note_failure(k, f.write(info)[m], offset, found); });
    });
  });
  return std::min(shape.width, rest.end - first);
}

/// Finishes U's rows of the strip `done`, and subtracts its product from the rest of the panel. A group takes
/// a tile, and solves anew for its columns of U, whose sources no group writes.
template <class T>
void subtract_lu_strip(const LuPanel<T>& panel, Interval done) {
  constexpr int across = 8;
  const int rows = rows_of(panel.work), columns = columns_of(panel.work), width = done.end - done.begin;
  Call call(panel.work.queue(), "lu_update");
  const BatchSlot<const int> places(call, panel.places, "places"), sources(call, panel.sources, "sources");
  const BatchSlot work(call, panel.work, "work"), square(call, panel.square, "square");
  const auto first_slot = call.value(done.begin, "first");
  call.fit_groups([&] {
    const int group = group_up_to(call, std::clamp(power_from(panel.offset + rows), 32, 128));
    const auto down = static_cast<std::size_t>(parts_of(rows, group));
    const auto strips = static_cast<std::size_t>(parts_of(columns - done.end, across));
    const auto down_slot = call.value(down, "down"), strips_slot = call.value(strips, "strips");
    call.key(group, width);
    call.launch_by_key(
        grid(panel.work.extent(0) * strips * down * static_cast<std::size_t>(group)), [&](Frame& f) {
          Builder& k = f.builder();
          const Team team(k, group, group);
          const auto strip = k.var(k.group_id(0) / f.value(down_slot)),
                     m = k.var(strip / f.value(strips_slot), "matrix");
          const Val<int> first = f.value(first_slot);
          const auto i =
              k.var(cast<int>(k.group_id(0) - strip * f.value(down_slot)) * group + team.lane, "row");
          const auto left =
              k.var(first + width + cast<int>(strip - m * f.value(strips_slot)) * across, "left");
          const InMemory<T> a = work.at(f, m);
          // The strip's columns, and then the tile's.
          const int length = width + across;
          const auto column = [&](const Val<int>& c) {
            return select(c < width, first + c, left + c - width);
          };
          const auto element = [&](const Val<int>& r, const Val<int>& c) {
            return select(r < a.rows && column(c) < a.columns, a(r, column(c)), Val<T>());
          };
          const auto is_open = k.var(i < a.rows && places.at(f, m)(i, 0) >= first + width, "is_open");
          Registers<T> own(k, length, [&](int c) { return element(i, c); });

          const auto top = k.local<T>(static_cast<std::size_t>(width * length), "pivot_rows");
          for (auto e : k.range(team.lane, width * length, group))
            top[e] = element(sources.at(f, m)(first + e / length, 0), e % length);
          k.barrier();
          for (auto c : k.range(team.lane, across, group)) {
            Registers<T> u(k, width, [&](int j) { return top[j * length + width + c]; });
            substitute(
                Triangle::unit_lower, [&](int r, int j) { return top[r * length + j]; },
                InRegisters<Val<T>>{k, u.values.data(), width, 1});
            for (int j = 0; j < width; ++j) top[j * length + width + c] = u[j];
            k.if_(i < group && left + c < a.columns, [&] {
              for (int j = 0; j < width; ++j) square.at(f, m)(first + j, left + c) = u[j];
            });
          }
          k.barrier();
          for (int c = width; c < length; ++c) {
            for (int j = 0; j < width; ++j) own[c] = minus_product<T>(k, own[c], own[j], top[j * length + c]);
            k.if_(is_open && column(c) < a.columns, [&] { a(i, column(c)) = own[c]; });
          }
        });
  });
}

template <class T>
void factor_lu_panel(const LuPanel<T>& panel) {
  for (int j = 0, end = columns_of(panel.work); j < end;) {
    const int next = j + factor_lu_strip(panel, j);
    if (next < end) subtract_lu_strip(panel, {j, next});
    j = next;
  }
}

}  // namespace kiln::detail::linalg::dense
