// LU with partial pivoting of a tall panel, in strips that one group holds in its registers.
//
// A pivot depends on a whole column, and groups cannot wait for each other. So one group factors as many
// columns as its registers hold, and a second launch subtracts them from the rest of the panel with the whole
// device.
#pragma once

#include "linalg/dense/team.hpp"

namespace kiln::detail::linalg::dense {

/// Some columns of the matrices, from the diagonal down.
template <class T>
struct LuPanel {
  Batch<T> work;      ///< A copy in scratch memory, where L arises.
  Batch<T> square;    ///< The matrices' own diagonal block, where U arises.
  Batch<int> pivots;  ///< The caller's, for these columns.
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
  if (is_cpu(call)) {
    // Mesa's compiler takes long over the unrolled rows, so a strip of many is narrow.
    const int held = needed == 1 ? 1 : std::max(power, 4);
    return {group, held, std::min(group, std::clamp(64 / held, 2, 8))};
  }
  const int each = power >= 8 && 4 * needed <= 3 * power ? power / 4 * 3 : power;
  const int elements = element_registers(call.target()) / words_of<T>,
            widest = std::clamp(elements / 3, 2, 16);
  return {group, each, std::min(group, std::clamp(elements / each, 2, widest))};
}

/// A strip in a group's registers. Lane `i` holds the rows `i`, `i + group` and so on.
template <class T>
class HeldStrip {
 public:
  /// Loads the first `steps` columns of `a`, whose columns are dense.
  HeldStrip(const Team& team, const StripShape& shape, const InMemory<T>& a, const Val<int>& steps)
      : k_(team.k), lane_(team.lane), shape_(shape), a_(a), left_(k_.var(a.rows - lane_, "rows_left")) {
    rows_.reserve(static_cast<std::size_t>(shape.rows));
    for (int r = 0; r < shape.rows; ++r)
      rows_.emplace_back(k_, shape.width,
                         [&](int c) { return select(exists(r) && c < steps, stored(r, c), Val<T>()); });
  }

  /// The row of the pivot of `column`. A NaN is passed over, but spreads along its row, and so ends as a
  /// pivot.
  [[nodiscard]] Val<int> find_pivot(const Val<int>& column) {
    auto largest = k_.var(RealPart<T>{0}, "largest");
    auto slot = k_.var(-1, "slot");
    for (int r = 0; r < shape_.rows; ++r) {
      const auto size = k_.var(magnitude(row(r)[0]));
      const auto wins = k_.var((r > 0 || lane_ >= column) && size > largest);
      largest = select(wins, size, largest);
      slot = select(wins, r, slot);
    }
    const auto own = k_.var(select(slot < 0, column, lane_ + slot * shape_.group));
    return k_.var(largest_in_group(k_, pivot_key(largest), own), "chosen");
  }

  /// Moves row `column` to where row `chosen` was, and leaves the latter in `line` for all to read.
  void interchange(const Val<int>& column, const Val<int>& chosen, const Local<T>& line, int live) {
    k_.if_(lane_ == column, [&] { write_line(line, row(0), live); });
    k_.barrier();
    k_.if_(lane_ == (chosen & (shape_.group - 1)),
           [&] { exchange(k_.var(chosen / shape_.group), {0, shape_.rows}, line, live); });
    k_.barrier();
  }

  /// Stores L's `column`, and subtracts the pivot's row from the others.
  void eliminate_below(const Val<int>& column, const Divisor<T>& pivot, const Registers<T>& pivot_row) {
    for (int r = 0; r < shape_.rows; ++r) {
      const Val<T> multiplier = pivot.divide(row(r)[0]);
      k_.if_(exists(r), [&] { stored(r, column) = multiplier; });
      eliminate(k_, row(r), multiplier, pivot_row);
    }
  }

 private:
  [[nodiscard]] Registers<T>& row(int r) { return rows_[static_cast<std::size_t>(r)]; }
  [[nodiscard]] Val<bool> exists(int r) const { return r * shape_.group < left_; }

  /// From one address for each column, the rows lie at constant distances, which take no registers.
  [[nodiscard]] Val<T>& stored(int r, const Val<int>& c) const {
    return (a_.first + (c * a_.column_stride + lane_))[r * shape_.group];
  }

  /// Exchanges a row with `line`. The whole group waits for this, so it finds the row by bisection.
  void exchange(const Val<int>& slot, Interval among, const Local<T>& line, int live) {
    if (const int middle = (among.begin + among.end) / 2; middle > among.begin) {
      k_.if_(slot < middle, [&] { exchange(slot, {among.begin, middle}, line, live); }).else_([&] {
        exchange(slot, {middle, among.end}, line, live);
      });
      return;
    }
    const Registers<T> other = read_line(k_, line, live);
    write_line(line, row(among.begin), live);
    for (int c = 0; c < live; ++c) row(among.begin)[c] = other[c];
  }

  Builder& k_;
  Val<int> lane_;
  StripShape shape_;
  InMemory<T> a_;
  Val<int> left_;
  std::vector<Registers<T>> rows_;
};

/// Factors the columns from `first` on, makes their interchanges in the whole panel, and returns how many
/// they are.
template <class T>
int factor_lu_strip(const LuPanel<T>& panel, int first) {
  const int rows = rows_of(panel.work), columns = columns_of(panel.work);
  Call call(panel.work.queue(), "lu_strip");
  const BatchSlot work(call, block_of(panel.work, {first, rows}, {0, columns}), "work");
  const BatchSlot square(call, block_of(panel.square, {first, columns}, {first, columns}), "square");
  const BatchSlot pivots(call, panel.pivots, "pivots");
  const auto info = call.write(panel.info, "info");
  const auto first_slot = call.value(first, "first"),
             offset_slot = call.value(panel.offset + first, "offset");
  StripShape shape{};
  call.fit_groups([&] {
    shape = strip_shape<T>(call, rows - first, panel.offset + rows);
    const int turns = parts_of(columns, shape.group);
    call.key(shape.group, shape.rows, shape.width, turns);
    call.launch_by_key(grid(panel.work.extent(0) * static_cast<std::size_t>(shape.group)), [&](Frame& f) {
      Builder& k = f.builder();
      const Team team(k, shape.group, shape.group);
      const auto m = k.group_id(0);
      const Val<int> start = f.value(first_slot), offset = f.value(offset_slot);
      const InMemory<T> a = work.at(f, m), u = square.at(f, m);
      const auto steps = k.var(min(a.columns - start, shape.width), "steps");
      HeldStrip<T> strip(team, shape,
                         {k, a.first + start * a.column_stride, a.row_stride, a.column_stride, a.rows, steps},
                         steps);
      auto found = k.var(0, "found");
      for_each_step<T>(team, shape.width, steps, [&](const Val<int>& column, int live, const Local<T>& line) {
        const Val<int> chosen = strip.find_pivot(column);
        strip.interchange(column, chosen, line, live);
        // Each lane interchanges a column that is not in registers. Its loads arrive during the elimination.
        const auto beside = [&](int turn) { return team.lane + turn * shape.group; };
        const Registers<bool> moves(k, turns, [&](int t) {
          return chosen != column && beside(t) < a.columns &&
                 (beside(t) < start + column || beside(t) >= start + steps);
        });
        const Registers<T> upper(k, turns,
                                 [&](int t) { return select(moves[t], a(column, beside(t)), Val<T>()); });
        const Registers<T> lower(k, turns,
                                 [&](int t) { return select(moves[t], a(chosen, beside(t)), Val<T>()); });

        const Registers<T> pivot_row = read_line(k, line, live);
        strip.eliminate_below(column, pivot_divisor(k, found, column, pivot_row[0]), pivot_row);
        k.if_(column + team.lane < steps, [&] { u(column, column + team.lane) = line[team.lane]; });
        k.if_(team.lane == 0, [&] { pivots.at(f, m)(start + column, 0) = offset + chosen; });
        for (int t = 0; t < turns; ++t) {
          k.if_(moves[t], [&] {
            a(column, beside(t)) = lower[t];
            a(chosen, beside(t)) = upper[t];
          });
        }
      });
      k.if_(team.lane == 0, [&] { note_failure(k, f.write(info)[m], offset, found); });
    });
  });
  return std::min(shape.width, columns - first);
}

/// Finishes U's rows of the strip `done`, and subtracts its product from the rest of the panel. A group takes
/// a tile, and solves anew for its columns of U.
template <class T>
void subtract_lu_strip(const LuPanel<T>& panel, Interval done) {
  constexpr int across = 8;
  const int rows = rows_of(panel.work), width = done.end - done.begin, length = width + across;
  const Interval rest{done.begin, columns_of(panel.work)};
  Call call(panel.work.queue(), "lu_update");
  const BatchSlot work(call, block_of(panel.work, {done.begin, rows}, rest), "work");
  const BatchSlot square(call, block_of(panel.square, rest, rest), "square");
  call.fit_groups([&] {
    const int group = group_up_to(call, std::clamp(power_from(panel.offset + rows), 32, 128));
    const auto down = static_cast<std::size_t>(parts_of(rows - done.end, group));
    const auto strips = static_cast<std::size_t>(parts_of(rest.end - done.end, across));
    const auto down_slot = call.value(down, "down"), strips_slot = call.value(strips, "strips");
    call.key(group, width);
    call.launch_by_key(
        grid(panel.work.extent(0) * strips * down * static_cast<std::size_t>(group)), [&](Frame& f) {
          Builder& k = f.builder();
          const Team team(k, group, group);
          const auto strip = k.var(k.group_id(0) / f.value(down_slot)),
                     m = k.var(strip / f.value(strips_slot), "matrix");
          const auto i =
              k.var(width + cast<int>(k.group_id(0) - strip * f.value(down_slot)) * group + team.lane, "row");
          const auto skipped = k.var(cast<int>(strip - m * f.value(strips_slot)) * across, "skipped");
          const InMemory<T> a = work.at(f, m), u = square.at(f, m);
          // The strip's columns, and then the tile's.
          const auto column = [&](const Val<int>& c) { return select(c < width, c, c + skipped); };
          const auto exists = [&](const Val<int>& r, const Val<int>& c) {
            return r < a.rows && column(c) < a.columns;
          };
          const auto element = [&](const Val<int>& r, const Val<int>& c) {
            return select(exists(r, c), a(r, column(c)), Val<T>());
          };
          Registers<T> own(k, length, [&](int c) { return element(i, c); });

          const auto top = team.local<T>(width * length);
          for (auto e : k.range(team.lane, width * length, group))
            top[e % width * length + e / width] = element(e % width, e / width);
          k.barrier();
          for (auto c : k.range(width + team.lane, length, group)) {
            Registers<T> x(k, width, [&](int j) { return top[j * length + c]; });
            substitute(
                Triangle::unit_lower, [&](int r, int j) { return top[r * length + j]; },
                InRegisters<Val<T>>{k, x.values.data(), width, 1});
            for (int j = 0; j < width; ++j) top[j * length + c] = x[j];
            k.if_(i < width + group && exists(0, c), [&] {
              for (int j = 0; j < width; ++j) u(j, column(c)) = x[j];
            });
          }
          k.barrier();
          for (int c = width; c < length; ++c) {
            for (int j = 0; j < width; ++j) own[c] = minus_product<T>(k, own[c], own[j], top[j * length + c]);
            k.if_(exists(i, c), [&] { a(i, column(c)) = own[c]; });
          }
        });
  });
}

/// Subtracts `count` finished columns, from `first` on, from column `j`, in one pass over it.
template <class T>
void subtract_columns(const InMemory<T>& a, const Val<int>& first, int count, const Val<int>& j) {
  const auto remainder = [&](const Val<int>& i, int columns, const Registers<T>& u) {
    Val<T> x = a(i, j);
    for (int c = 0; c < columns; ++c) x = minus_product<T>(a.k, x, a(i, first + c), u[c]);
    a(i, j) = x;
    return x;
  };
  Registers<T> u(a.k, count, [](int /*c*/) { return T{}; });
  for (int c = 0; c < count; ++c) u[c] = remainder(first + c, c, u);
  a.each(first + count, a.rows, [&](const Val<int>& i) { remainder(i, count, u); });
}

/// A CPU's work-item factors a whole panel in its cache, in loops down the columns, which become vectors.
template <class T>
void factor_lu_panel_serially(Call& call, const LuPanel<T>& panel) {
  const BatchSlot work(call, panel.work, "work"), square(call, panel.square, "square");
  const BatchSlot pivots(call, panel.pivots, "pivots");
  const auto info = call.write(panel.info, "info");
  const auto offset = call.value(panel.offset, "offset");
  call.launch_by_key(grid(panel.work.extent(0)), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(1);
    const auto m = k.global_id(0);
    const InMemory<T> a = work.at(f, m);
    auto found = k.var(0, "found");
    for (auto j : k.range(a.columns).named("j")) {
      for (auto first : k.range(0, j / 8 * 8, 8)) subtract_columns(a, first, 8, j);
      for (auto first : k.range(j / 8 * 8, j)) subtract_columns(a, first, 1, j);
      const Val<int> chosen = swap_in_pivot(a, j);
      pivots.at(f, m)(j, 0) = f.value(offset) + chosen;
      const Divisor<T> pivot = pivot_divisor(k, found, j, k.var(a(j, j)));
      a.each(j + 1, a.rows, [&](const Val<int>& i) { a(i, j) = pivot.divide(a(i, j)); });
      a.each(0, j + 1, [&](const Val<int>& i) { square.at(f, m)(i, j) = a(i, j); });
    }
    note_failure(k, f.write(info)[m], f.value(offset), found);
  });
}

template <class T>
void factor_lu_panel(const LuPanel<T>& panel) {
  if (Call call(panel.work.queue(), "lu_panel"); is_cpu(call) && finishes_long_loops(call))
    return factor_lu_panel_serially(call, panel);
  for (int j = 0, end = columns_of(panel.work); j < end;) {
    const int next = j + factor_lu_strip(panel, j);
    if (next < end) subtract_lu_strip(panel, {j, next});
    j = next;
  }
}

}  // namespace kiln::detail::linalg::dense
