// Elimination by a team of work-items, which hold a panel's rows in their registers.
//
// Each step finishes one column, and shifts the rest of each row one register to the left. So the present
// column is always in register 0, and the steps can be a device loop, although registers take no traced
// index.
#pragma once

#include <kiln/group/work_group.hpp>

#include "linalg/dense/arguments.hpp"

namespace kiln::detail::linalg::dense {

/// Consecutive work-items that share a matrix. Those that a group has left over follow its last team, with
/// lanes of `size` and more, and hold no row.
struct Team {
  Builder& k;
  int size;
  int count;  ///< In the group.
  Val<int> id, lane;

  Team(Builder& builder, int group, int lanes) : k(builder), size(lanes), count(group / lanes) {
    require_group(k, group);
    const auto item = k.local_id<int>(0) & (group - 1);
    id = k.var(count == 1 ? Val<int>(0) : min(item / size, count - 1), "team");
    lane = k.var(item - id * size, "lane");
  }

  /// This team's share of a new local array.
  template <class T>
  [[nodiscard]] Local<T> local(int elements) const {
    const int pitch = parts_of(elements, copy_width<T>) * copy_width<T>;
    return aligned_local<T>(k, count * pitch) + id * pitch;
  }
};

/// The first `count` elements of aligned local memory. Real ones move as vectors, which halves the accesses
/// or better.
template <class T>
Registers<T> read_line(Builder& k, const Local<T>& line, int count) {
  if constexpr (std::is_arithmetic_v<T>) {
    using Run = Vec<T, copy_width<T>>;
    const Registers<Run> runs(k, parts_of(count, copy_width<T>),
                              [&](int i) { return line.template reinterpret<Run>()[i]; });
    return {k, count, [&](int i) { return runs[i / copy_width<T>][i % copy_width<T>]; }};
  } else {
    return {k, count, [&](int i) { return line[i]; }};
  }
}

template <class T>
void write_line(const Local<T>& line, const Registers<T>& row, int count) {
  int i = 0;
  if constexpr (std::floating_point<T>) {
    using Run = Vec<T, copy_width<T>>;
    for (; i + copy_width<T> <= count; i += copy_width<T>) {
      Val<Run>& run = line.template reinterpret<Run>()[i / copy_width<T>];
      if constexpr (copy_width<T> == 2) run = Val<Run>(row[i], row[i + 1]);
      if constexpr (copy_width<T> == 4) run = Val<Run>(row[i], row[i + 1], row[i + 2], row[i + 3]);
    }
  }
  for (; i < count; ++i) line[i] = row[i];
}

/// Records `step(column, live, line)` for the first `steps` of `width` columns. `live` bounds the columns
/// that are left, and falls from one loop to the next: more loops waste fewer products, and take more code.
/// Steps alternate between two `line`s of local memory, so that one may write while the last is still read.
template <class T>
void for_each_step(const Team& team, int width, const Val<int>& steps, const auto& step) {
  Builder& k = team.k;
  const int pitch = parts_of(width + 1, copy_width<T>) * copy_width<T>;
  const Local<T> lines = team.local<T>(2 * pitch);
  const int run = k.target().kind == DeviceKind::cpu ? width : k.target().ptx != 0 ? 4 : 8;
  for (int first = 0; first < width; first += run) {
    for (auto column : k.range(first, min(steps, std::min(first + run, width))).unroll(1))
      step(column, width - first, lines + (column & 1) * pitch);
  }
}

/// Subtracts `multiplier` times the pivot's row, and shifts.
template <class T>
void eliminate(Builder& k, Registers<T>& row, const Val<T>& multiplier, const Registers<T>& pivot_row) {
  for (int c = 1; c < pivot_row.size(); ++c) row[c - 1] = minus_product(k, row[c], multiplier, pivot_row[c]);
}

/// Cholesky's factorization of `steps` columns, with row `row_number` in each lane. The first lanes hold the
/// diagonal block, in order. `store(column, x)` gets each element of the lane's row. Returns the `info`.
template <class T>
Val<int> team_cholesky(const Team& team, Registers<T>& row, const Val<int>& steps, const Val<int>& row_number,
                       const auto& store) {
  Builder& k = team.k;
  const int width = row.size();
  const auto first = team.local<RealPart<T>>(1);
  k.if_(team.lane == 0, [&] { *first = real_part(row[0]); });
  k.barrier();
  auto pivot = k.var(*first, "pivot");
  auto info = k.var(0, "info");
  for_each_step<T>(team, width, steps, [&](const Val<int>& column, int live, const Local<T>& line) {
    note_pivot(info, column, pivot);
    const Root root(k, pivot);
    const Val<T> x = root.divide(row[0]);
    store(column, select(row_number == column, Val<T>(root.value()), x));
    if (live == 1) return;
    // The next pivot needs only its own lane's values, so it travels with this column, and saves a barrier.
    const auto below = k.var(team.lane - column, "below");
    k.if_(below > 0 && team.lane < width, [&] { line[below] = conjugate(x); });
    k.if_(below == 1, [&] { line[0] = minus_product<T>(k, row[1], x, conjugate(x)); });
    k.barrier();
    const Registers<T> others = read_line(k, line, live);
    pivot = real_part(others[0]);
    eliminate(k, row, x, others);
  });
  return info;
}

/// The lowest `place` among the lanes with the largest `key`, where the team is the whole group. It goes word
/// by word, since integers of 32 bits reduce fastest.
template <class Key>
Val<int> largest_in_group(Builder& k, const Val<Key>& key, const Val<int>& place) {
  const WorkGroup group(k);
  auto leads = k.var(true, "leads");
  for (int shift = 32 * (words_of<Key> - 1); shift >= 0; shift -= 32) {
    const auto word = k.var(select(leads, cast<std::uint32_t>(key >> shift), 0U));
    const auto most = group.reduce(word, Maximum());
    leads = leads && word == most;
  }
  return group.reduce(k.var(select(leads, place, std::numeric_limits<int>::max())), Minimum());
}

}  // namespace kiln::detail::linalg::dense
