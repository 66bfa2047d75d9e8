// Solves with triangular factors: small ones in one launch, and large ones in halves, joined by `gemm`.
#pragma once

#include <kiln/algo/gemm.hpp>

#include <span>

#include "linalg/dense/staging.hpp"
#include "linalg/dense/team.hpp"

namespace kiln::detail::linalg::dense {

/// Where `row` comes from, or with `is_forward` where it goes, if the first `count` rows are exchanged in
/// turn with `other(j)`. Each row is followed by itself, so all can then move at once.
Val<int> follow_row(Builder& k, const Val<int>& row, const Val<int>& count, bool is_forward,
                    const auto& other) {
  auto place = k.var(row, "place");
  for (auto step : k.range(count)) {
    const auto j = k.var(is_forward ? step : count - 1 - step);
    const auto with = k.var(other(j));
    place = select(place == j, with, select(place == with, j, place));
  }
  return place;
}

inline Val<int> source_of_row(const InMemory<const int>& pivots, const Val<std::size_t>& matrix,
                              const Val<int>& row) {
  return follow_row(pivots.k, row, pivots.rows, false,
                    [&](const Val<int>& j) { return checked_pivot(pivots, matrix, j); });
}

/// One launch that makes any interchanges in `b`, and then solves with one triangle, or with both of a
/// factorization.
template <class T>
class SmallSolve {
 public:
  SmallSolve(const Batch<const T>& factors, const std::optional<Batch<const int>>& pivots,
             std::span<const Triangle> triangles, const Batch<T>& b)
      : host_factors_(factors),
        triangles_(triangles),
        n_(rows_of(b)),
        count_(b.extent(0)),
        sides_(b.extent(2)),
        call_(b.queue(), pivots ? "lu_solve" : "triangular_solve"),
        factors_(call_, factors, "factors"),
        pivots_(optional_slot(call_, pivots, "pivots")),
        b_(call_, b, "b") {
    call_.key(triangles.size(), triangles.front());
  }

  /// Returns false, and does nothing, if the matrices are too large.
  bool run() {
    bool fits = true;
    call_.fit_groups([&] {
      const bool in_registers = triangles_.size() == 2 && fits_one_item<T>(call_.target(), n_);
      if (in_registers && !is_cpu(call_) && sides_ == 1) return by_staged_items();
      const bool has_teams = !is_cpu(call_) && group_up_to(call_, 32) == 32;
      fits = n_ <= (has_teams ? group_up_to(call_, 128) : sides_ <= 4 ? serial_limit(call_) : 32);
      if (fits) has_teams && !in_registers ? by_teams() : by_items(in_registers);
    });
    return fits;
  }

 private:
  [[nodiscard]] Method method() const { return pivots_ ? Method::lu : Method::cholesky; }

  /// Solves for one right side in registers, with the templates that users get.
  void solve_in_registers(Frame& f, const Val<std::size_t>& m, const Val<int>& side,
                          const auto& element) const {
    Builder& k = f.builder();
    const InMemory<T> b = b_.at(f, m);
    const Registers<T> a = load_matrix_of<T>(k, method(), n_, element);
    Registers<T> x(k, n_, [&](int i) { return b(i, side); });
    if (pivots_) {
      const Registers<int> rows(k, n_, [&](int j) { return checked_pivot(pivots_->at(f, m), m, j); });
      kiln::lu_solve(k, a.values, rows.values, x.values);
    } else {
      kiln::cholesky_solve(k, a.values, x.values);
    }
    for (int i = 0; i < n_; ++i) b(i, side) = x[i];
  }

  void solve_in_memory(Frame& f, const Val<std::size_t>& m, const Val<int>& side) const {
    const InMemory<T> b = b_.at(f, m);
    const InMemory<T> x{b.k, b.first + side * b.column_stride, b.row_stride, 0, b.rows, 1};
    if (pivots_)
      x.each(0, x.rows,
             [&](const Val<int>& j) { x.swap_rows(j, checked_pivot(pivots_->at(f, m), m, j), 0); });
    for (const Triangle triangle : triangles_) substitute(triangle, factors_.at(f, m), x);
  }

  void by_staged_items() {
    const StagingPlan plan(call_, host_factors_, method(), item_group<T>(call_, n_), 1);
    call_.launch_by_key(grid(count_), [&](Frame& f) {
      Builder& k = f.builder();
      require_group(k, plan.group);
      const Staging<const T> tile(f, factors_, plan);
      k.if_(k.global_id(0) < b_.count(f), [&] {
        solve_in_registers(f, k.global_id(0), 0,
                           [&](int i, int j) -> Val<T>& { return tile(k.local_id<int>(0), i, j); });
      });
    });
  }

  /// A work-item for each right side.
  void by_items(bool in_registers) {
    const int group = group_up_to(call_, is_cpu(call_) ? 8 : 64);
    const auto sides = call_.value(sides_, "sides");
    call_.key(group, in_registers ? n_ : 0);
    call_.launch_by_key(grid(count_ * sides_), [&](Frame& f) {
      Builder& k = f.builder();
      require_group(k, group);
      const auto m = k.var(k.global_id(0) / f.value(sides), "matrix");
      const auto side = k.var(cast<int>(k.global_id(0) - m * f.value(sides)), "side");
      k.if_(m < b_.count(f), [&] {
        in_registers ? solve_in_registers(f, m, side, factors_.at(f, m)) : solve_in_memory(f, m, side);
      });
    });
  }

  /// A team for every few right sides, with a lane for each row.
  void by_teams() {
    const int lanes = power_from(std::max(n_, 8)), group = std::max(lanes, 32);
    const int width = sides_ == 1 ? 1 : sides_ <= 64 ? 4 : 8;
    const std::size_t strips = parts_of(sides_, static_cast<std::size_t>(width));
    const auto strips_slot = call_.value(strips, "strips");
    call_.key(lanes, width);
    call_.launch_by_key(grid(count_ * strips * static_cast<std::size_t>(lanes)), [&](Frame& f) {
      Builder& k = f.builder();
      const Team team(k, group, lanes);
      const auto strip = k.global_id(0) / static_cast<std::size_t>(lanes);
      const auto m = k.var(strip / f.value(strips_slot), "matrix");
      const auto first = k.var(cast<int>(strip - m * f.value(strips_slot)) * width, "first");
      const InMemory<T> b = b_.at(f, m);
      const auto exists = k.var(m < b_.count(f) && team.lane < b.rows, "exists");
      auto source = k.var(team.lane, "source");
      if (pivots_) k.if_(exists, [&] { source = source_of_row(pivots_->at(f, m), m, team.lane); });
      Registers<T> x(k, width, [&](int c) {
        return select(exists && first + c < b.columns, b(source, first + c), Val<T>());
      });
      const Local<T> solved = team.local<T>(lanes * width);
      for (const Triangle triangle : triangles_)
        substitute_by_team(team, triangle, factors_.at(f, m), exists, solved, x);
      for (int c = 0; c < width; ++c)
        k.if_(exists && first + c < b.columns, [&] { b(team.lane, first + c) = x[c]; });
    });
  }

  /// At each step one lane finishes its row of `x`, and publishes it in `solved` for the later rows.
  static void substitute_by_team(const Team& team, Triangle triangle, const InMemory<const T>& a,
                                 const Val<bool>& exists, const Local<T>& solved, Registers<T>& x) {
    Builder& k = team.k;
    const auto nth = [&](const Val<int>& step) { return is_upper(triangle) ? a.rows - 1 - step : step; };
    const auto turn = k.var(select(exists, nth(team.lane), -1), "turn");
    const auto element = [&](const Val<int>& step) {
      return select(step <= turn, element_of<T>(triangle, a, team.lane, nth(step)), Val<T>());
    };
    std::optional<Divisor<T>> diagonal;
    if (triangle != Triangle::unit_lower)
      diagonal.emplace(k,
                       k.var(select(exists, element_of<T>(triangle, a, team.lane, team.lane), Val<T>(T{1}))));
    // No load moves across a barrier by itself, so each is started a few steps early.
    constexpr int ahead = 4;
    Registers<T> next(k, ahead, [&](int s) { return element(s); });
    for (auto first : k.range(0, a.rows, ahead)) {
      for (int s = 0; s < ahead; ++s) {
        const Val<int> step = first + s;
        const Local<T> line = solved + step * x.size();
        const auto coefficient = k.var(next[s]);
        next[s] = element(step + ahead);
        k.if_(step == turn, [&] {
          for (int c = 0; c < x.size(); ++c) {
            if (diagonal) x[c] = diagonal->divide(x[c]);
            line[c] = x[c];
          }
        });
        k.barrier();
        k.if_(step < turn, [&] {
          for (int c = 0; c < x.size(); ++c) x[c] = minus_product<T>(k, x[c], coefficient, line[c]);
        });
      }
    }
  }

  const Batch<const T>& host_factors_;
  std::span<const Triangle> triangles_;
  int n_;
  std::size_t count_, sides_;
  Call call_;
  BatchSlot<const T> factors_;
  std::optional<BatchSlot<const int>> pivots_;
  BatchSlot<T> b_;
};

/// Overwrites `b` with the solution for one triangle of any size.
template <class T>
void solve_triangle(Triangle triangle, const Batch<const T>& factors, const Batch<T>& b) {
  if (SmallSolve<T>(factors, std::nullopt, {&triangle, 1}, b).run()) return;
  const int n = rows_of(b), half = power_from(n) / 2;
  const Interval all{0, columns_of(b)}, top{0, half}, bottom{half, n};
  const Interval early = is_upper(triangle) ? bottom : top, late = is_upper(triangle) ? top : bottom;
  const bool is_adjoint = triangle == Triangle::adjoint;
  const Batch<const T> stored = is_adjoint ? factors.template permuted<0, 2, 1>() : factors;
  solve_triangle(triangle, block_of(factors, early, early), block_of(b, early, all));
  gemm(block_of(b, late, all), block_of(stored, late, early), block_of(b, early, all),
       {.alpha = -1, .beta = 1, .conjugate_a = is_adjoint});
  solve_triangle(triangle, block_of(factors, late, late), block_of(b, late, all));
}

/// `to` gets the rows of `from`, after all interchanges.
template <class T>
void interchange_rows(const Batch<T>& to, const Batch<const T>& from, const Batch<const int>& pivots) {
  const Batch<int> sources = scratch_batch<int>(to.queue(), to.extent(0), rows_of(to), 1);
  Call trace(to.queue(), "lu_solve");
  const BatchSlot given(trace, pivots, "pivots");
  const BatchSlot found(trace, sources, "sources");
  for_each_element(trace, sources.shape(), [&](Frame& f, const auto& m, const auto& i, const auto& /*j*/) {
    found.at(f, m)(i, 0) = source_of_row(given.at(f, m), m, i);
  });

  Call move(to.queue(), "interchange_rows");
  const BatchSlot<const int> rows(move, sources, "sources");
  const BatchSlot source(move, from, "from");
  const BatchSlot target(move, to, "to");
  for_each_element(move, to.shape(), [&](Frame& f, const auto& m, const auto& i, const auto& j) {
    target.at(f, m)(i, j) = source.at(f, m)(rows.at(f, m)(i, 0), j);
  });
}

}  // namespace kiln::detail::linalg::dense
