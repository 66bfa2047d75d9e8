// Factors a batch of small matrices in one launch, with a work-item or a team for each.
#pragma once

#include "linalg/dense/staging.hpp"
#include "linalg/dense/team.hpp"

namespace kiln::detail::linalg::dense {

/// The arguments of a factorization, which is LU if it has pivots.
template <class T>
struct Factorization {
  Batch<T> a;
  std::optional<Batch<int>> pivots;  ///< A column for each matrix.
  std::optional<Slice<int>> info;

  [[nodiscard]] Method method() const { return pivots ? Method::lu : Method::cholesky; }
};

/// The lowest `place` from `column` on with the largest `key`, where the team has a lane for each row. Every
/// lane reads all `live` candidates from `keys`, which needs no collective.
template <class Key>
Val<int> largest_in_team(const Team& team, const Local<Key>& keys, const Val<Key>& key, const Val<int>& place,
                         const Val<int>& column, int live) {
  Builder& k = team.k;
  // The finished rows go behind the others, where their keys of 0 cannot win.
  k.if_(place >= 0, [&] { keys[place - column + select(place < column, team.size, 0)] = key; });
  k.barrier();
  Registers<Key> best = read_line(k, keys, live);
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

template <class T>
class SmallFactorization {
 public:
  explicit SmallFactorization(const Factorization<T>& job)
      : job_(job),
        n_(rows_of(job.a)),
        call_(job.a.queue(), job.pivots ? "lu" : "cholesky"),
        a_(call_, job.a, "a"),
        pivots_(optional_slot(call_, job.pivots, "pivots")),
        outcome_(call_, job.method(), job.info) {}

  /// Returns false, and does nothing, if the matrices are too large.
  bool run() {
    bool fits = true;
    call_.fit_groups([&] {
      const bool in_registers = fits_one_item<T>(call_.target(), n_);
      if (is_cpu(call_) && n_ <= serial_limit(call_)) return in_place(in_registers);
      if (in_registers) return by_items();
      fits = !is_cpu(call_) && n_ <= group_up_to(call_, 32) &&
             n_ * words_of<T> <= element_registers(call_.target());
      if (fits) by_teams();
    });
    return fits;
  }

 private:
  /// Factors the matrix of `element(i, j)` in registers, with the templates that users get.
  void factor_in_registers(Frame& f, const Val<std::size_t>& m, const auto& element) const {
    Builder& k = f.builder();
    Registers<T> a = load_matrix_of<T>(k, job_.method(), n_, element);
    Registers<int> chosen(k, n_, [](int j) { return j; });
    outcome_.report(f, m, pivots_ ? kiln::lu(k, a.values, chosen.values) : kiln::cholesky(k, a.values));
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < (pivots_ ? n_ : i + 1); ++j) element(i, j) = a[i * n_ + j];
      if (pivots_) pivots_->at(f, m)(i, 0) = chosen[i];
    }
  }

  /// A CPU's caches do what staging does for a GPU.
  void in_place(bool in_registers) {
    const int group = item_group<T>(call_, n_);
    call_.key(group, in_registers ? n_ : 0);
    call_.launch_by_key(grid(job_.a.extent(0)), [&](Frame& f) {
      Builder& k = f.builder();
      k.require_local_size(group);
      const auto m = k.global_id(0);
      k.if_(m < a_.count(f), [&] {
        const InMemory<T> a = a_.at(f, m);
        if (in_registers) return factor_in_registers(f, m, a);
        outcome_.report(f, m, pivots_ ? factor_lu(a, pivots_->at(f, m)) : factor_cholesky(a));
      });
    });
  }

  void by_items() {
    const StagingPlan plan(call_, job_.a, job_.method(), item_group<T>(call_, n_), 1);
    call_.launch_by_key(grid(job_.a.extent(0)), [&](Frame& f) {
      Builder& k = f.builder();
      require_group(k, plan.group);
      const Staging<T> tile(f, a_, plan);
      k.if_(k.global_id(0) < a_.count(f), [&] {
        factor_in_registers(f, k.global_id(0),
                            [&](int i, int j) -> Val<T>& { return tile(k.local_id<int>(0), i, j); });
      });
      tile.store([](const Val<int>& /*matrix*/, const Val<int>& row) { return row; });
    });
  }

  /// A group is one of NVIDIA's warps, for which a barrier is nearly free.
  void by_teams() {
    const StagingPlan plan(call_, job_.a, job_.method(), group_up_to(call_, 32), n_);
    const auto matrices = static_cast<std::size_t>(plan.matrices);
    call_.launch_by_key(
        grid(parts_of(job_.a.extent(0), matrices) * static_cast<std::size_t>(plan.group)), [&](Frame& f) {
          Builder& k = f.builder();
          const Team team(k, plan.group, n_);
          const Staging<T> tile(f, a_, plan);
          const auto m = k.var(k.group_id(0) * matrices + cast<std::size_t>(team.id), "matrix");
          const Val<bool> exists = team.lane < n_ && m < a_.count(f);
          Registers<T> row(
              k, n_, [&](int c) { return select(team.lane < n_, tile(team.id, team.lane, c), Val<T>()); });
          const Val<int> info = pivots_ ? lu_by_team(team, tile, row, pivots_->at(f, m), exists)
                                        : cholesky_by_team(team, tile, row);
          k.if_(exists && team.lane == 0, [&] { outcome_.report(f, m, info); });
        });
  }

  Val<int> cholesky_by_team(const Team& team, const Staging<T>& tile, Registers<T>& row) const {
    const auto info = team_cholesky(team, row, n_, team.lane, [&](const Val<int>& column, const Val<T>& x) {
      team.k.if_(team.lane < n_, [&] { tile(team.id, team.lane, column) = x; });
    });
    tile.store([](const Val<int>& /*matrix*/, const Val<int>& i) { return i; });
    return info;
  }

  /// Rows stay in their lanes, and an interchange only exchanges their places. The factors go to the tile's
  /// rows that they came from, and are put in order on their way out.
  Val<int> lu_by_team(const Team& team, const Staging<T>& tile, Registers<T>& row,
                      const InMemory<int>& pivots, const Val<bool>& exists) const {
    Builder& k = team.k;
    const auto sources =
        k.local<int>(static_cast<std::size_t>(team.count) * static_cast<std::size_t>(n_), "sources");
    const auto keys = team.local<PivotKey<T>>(n_);
    // A warp reduces in a few instructions. Without those, or with several teams, a collective costs more.
    const bool reduces = team.count == 1 && Subgroup::fixed(k).is_independent();
    auto place = k.var(select(team.lane < n_, team.lane, -1), "place");
    auto own_pivot = k.var(0, "own_pivot"), info = k.var(0, "info");
    for_each_step<T>(team, n_, n_, [&](const Val<int>& column, int live, const Local<T>& line) {
      const auto key = k.var(select(place >= column, pivot_key(row[0]), PivotKey<T>{0}), "key");
      const auto chosen = k.var(reduces ? largest_in_group(k, key, select(place >= column, place, n_))
                                        : largest_in_team(team, keys, key, place, column, live),
                                "chosen");
      Val<int>& source = sources[team.id * n_ + column];
      k.if_(place == chosen, [&] {
        write_line(line, row, live);
        source = team.lane;
      });
      place = select(place == chosen, column, select(place == column, chosen, place));
      own_pivot = select(team.lane == column, chosen, own_pivot);
      k.barrier();
      // Finished rows go on too, since a branch would cost more. Their registers are never used again.
      const Val<T> multiplier = pivot_divisor(k, info, column, k.var(line[0])).divide(row[0]);
      k.if_(column + team.lane < n_, [&] { tile(team.id, source, column + team.lane) = line[team.lane]; });
      k.if_(place > column, [&] { tile(team.id, team.lane, column) = multiplier; });
      eliminate(k, row, multiplier, read_line(k, line, live));
    });
    k.if_(exists, [&] { pivots(team.lane, 0) = own_pivot; });
    tile.store([&](const Val<int>& matrix, const Val<int>& i) { return sources[matrix * n_ + i]; });
    return info;
  }

  const Factorization<T>& job_;
  int n_;
  Call call_;
  BatchSlot<T> a_;
  std::optional<BatchSlot<int>> pivots_;
  Outcome outcome_;
};

}  // namespace kiln::detail::linalg::dense
