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
    k.require_local_size(group);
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
  if constexpr (std::floating_point<T>) {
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

/// Cholesky's factorization of `steps` columns, with a row in each lane. The first lanes hold the diagonal
/// block. `store(column, x)` gets each element of the lane's row, with `is_diagonal(column)` choosing the
/// root. Returns the `info`.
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
    for (int c = 1; c < live; ++c) row[c - 1] = minus_product(k, row[c], x, others[c]);
  });
  return info;
}

/// The lowest `place` among the lanes with the largest `size`, where the team is the whole group. Sizes
/// are not negative, so their bits are in the same order, and integers of 32 bits reduce fastest.
template <class Real>
Val<int> largest_in_group(Builder& k, const Val<Real>& size, const Val<int>& place) {
  const WorkGroup group(k);
  const auto bits = bit_cast<std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>>(size);
  auto leads = k.var(true, "leads");
  for (int shift = 32 * (words_of<Real> - 1); shift >= 0; shift -= 32) {
    const auto word = k.var(select(leads, cast<std::uint32_t>(bits >> shift), 0U));
    const auto most = group.reduce(word, Maximum());
    leads = leads && word == most;
  }
  return group.reduce(k.var(select(leads, place, std::numeric_limits<int>::max())), Minimum());
}

/// The place of the pivot of `column`, where the team has a lane for each of a square matrix's rows. Every
/// lane reads all `live` candidates from `sizes`, which needs no collective.
template <class Real>
Val<int> largest_in_team(const Team& team, const Local<Real>& sizes, const Val<Real>& size,
                         const Val<int>& place, const Val<int>& column, int live) {
  Builder& k = team.k;
  // The finished rows go behind the others, where they cannot win.
  k.if_(place >= 0, [&] {
    sizes[place - column + select(place < column, team.size, 0)] = select(place < column, Real(0), size);
  });
  k.barrier();
  Registers<Real> best = read_line(k, sizes, live);
  Registers<int> at(k, live, [](int i) { return i; });
  for (int distance = 1; distance < live; distance *= 2) {
    for (int i = 0; i + distance < live; i += 2 * distance) {
      const auto is_larger = k.var(best[i + distance] > best[i]);
      at[i] = select(is_larger, at[i + distance], at[i]);
      best[i] = select(is_larger, best[i + distance], best[i]);
    }
  }
  return k.var(column + at[0]);
}

/// The rows that one lane holds in an LU factorization. Rows stay where they are: an interchange only
/// exchanges their `places`, which count from the first column's diagonal. A finished or missing row's is
/// negative.
template <class T>
struct HeldRows {
  std::vector<Registers<T>> rows;
  Registers<int> places;

  [[nodiscard]] Registers<T>& row(int r) { return rows[static_cast<std::size_t>(r)]; }

  /// The place of the pivot of `column`, among the rows of the whole group.
  [[nodiscard]] Val<int> pivot_in_group(Builder& k, const Val<int>& column) {
    auto largest = k.var(RealPart<T>{0}, "largest");
    auto place = k.var(std::numeric_limits<int>::max(), "place");
    for (int r = 0; r < places.size(); ++r) {
      const auto size = k.var(magnitude(row(r)[0]));
      const auto wins =
          k.var(places[r] >= column && (size > largest || (size == largest && places[r] < place)));
      largest = select(wins, size, largest);
      place = select(wins, places[r], place);
    }
    return largest_in_group(k, largest, place);
  }
};

/// LU with partial pivoting of `steps` columns, which `find(column, live)` finds the pivots of. The pivot's
/// lane calls `choose(r, column, place)`. After a barrier, `upper(column, c, x)` gets the elements of U's
/// row, and `lower(r, column, x)` those of L's column. Returns the `info`.
template <class T>
Val<int> team_lu(const Team& team, HeldRows<T>& held, const Val<int>& steps, const auto& find,
                 const auto& choose, const auto& upper, const auto& lower) {
  Builder& k = team.k;
  auto info = k.var(0, "info");
  for_each_step<T>(
      team, held.row(0).size(), steps, [&](const Val<int>& column, int live, const Local<T>& line) {
        const Val<int> chosen = k.var(find(column, live), "chosen");
        for (int r = 0; r < held.places.size(); ++r) {
          Val<int>& place = held.places[r];
          k.if_(place == chosen, [&] {
            write_line(line, held.row(r), live);
            choose(r, column, chosen);
          });
          place = select(place == chosen, column, select(place == column, chosen, place));
        }
        k.barrier();
        const Registers<T> pivot_row = read_line(k, line, live);
        const Divisor<T> pivot = pivot_divisor(k, info, column, pivot_row[0]);
        k.if_(column + team.lane < steps, [&] { upper(column, column + team.lane, line[team.lane]); });
        // Finished rows go on too, since a branch would cost more. Their registers are never used again.
        for (int r = 0; r < held.places.size(); ++r) {
          Registers<T>& row = held.row(r);
          const Val<T> multiplier = pivot.divide(row[0]);
          k.if_(held.places[r] > column, [&] { lower(r, column, multiplier); });
          for (int c = 1; c < live; ++c) row[c - 1] = minus_product(k, row[c], multiplier, pivot_row[c]);
        }
      });
  return info;
}

}  // namespace kiln::detail::linalg::dense
