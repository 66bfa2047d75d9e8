// LU of large matrices in Crout's order, with nearly all of the work in `gemm`.
//
// Each round finishes a panel of columns and the band of rows to its right. Both are worked on in scratch
// memory, where one deep product subtracts all earlier rounds, so no product overlaps its factors.
#pragma once

#include "linalg/dense/lu_panel.hpp"
#include "linalg/dense/substitution.hpp"

namespace kiln::detail::linalg::dense {

/// Copies the panel's part of L back. For each of its first rows, `moves` gets the row that the interchanges
/// bring there, and the place that they take it to.
template <class T>
void close_lu_panel(const LuPanel<T>& panel, const Batch<T>& columns, const Batch<int>& moves) {
  Call call(columns.queue(), "lu_close_panel");
  const BatchSlot<const T> work(call, panel.work, "work");
  const BatchSlot<const int> pivots(call, panel.pivots, "pivots");
  const BatchSlot to(call, columns, "columns");
  const BatchSlot rows(call, moves, "moves");
  const auto offset = call.value(panel.offset, "offset");
  for_each_element(call, columns.shape(), [&](Frame& f, const auto& m, const auto& i, const auto& j) {
    Builder& k = f.builder();
    const InMemory<const int> given = pivots.at(f, m);
    const auto other = [&](const Val<int>& row) { return given(row, 0) - f.value(offset); };
    k.if_(j < i, [&] { to.at(f, m)(i, j) = work.at(f, m)(i, j); });
    k.if_(j == 0 && i < given.rows, [&] {
      rows.at(f, m)(i, 0) = follow_row(k, i, given.rows, false, other);
      rows.at(f, m)(i, 1) = follow_row(k, i, given.rows, true, other);
    });
  });
}

/// Makes the panel's interchanges in the other columns of its `rows`, and leaves a copy of the pivots' rows
/// in `band`. Only those rows and the ones that they displace move, each once.
template <class T>
void interchange_beside_panel(const LuPanel<T>& panel, const Batch<const int>& moves, const Batch<T>& rows,
                              const Batch<T>& band) {
  Call gather(rows.queue(), "lu_gather_rows");
  const BatchSlot<const int> sources(gather, moves, "moves");
  const BatchSlot<const T> from(gather, rows, "rows");
  const BatchSlot to(gather, band, "band");
  for_each_element(gather, band.shape(), [&](Frame& f, const auto& m, const auto& i, const auto& j) {
    to.at(f, m)(i, j) = from.at(f, m)(sources.at(f, m)(i, 0), j);
  });

  Call displace(rows.queue(), "lu_displace_rows");
  const BatchSlot<const int> places(displace, moves, "moves");
  const BatchSlot<const T> gathered(displace, band, "band");
  const BatchSlot all(displace, rows, "rows");
  const auto offset = displace.value(panel.offset, "offset");
  for_each_element(displace, band.shape(), [&](Frame& f, const auto& m, const auto& i, const auto& j) {
    Builder& k = f.builder();
    const InMemory<const T> top = gathered.at(f, m);
    const InMemory<T> a = all.at(f, m);
    const Val<int> place = places.at(f, m)(i, 1);
    k.if_(j < f.value(offset) || j >= f.value(offset) + top.rows, [&] {
      k.if_(place >= top.rows, [&] { a(place, j) = a(i, j); });
      a(i, j) = top(i, j);
    });
  });
}

template <class T>
void blocked_lu(const Batch<T>& a, const Batch<int>& pivots, const Slice<int>& info) {
  const Queue& queue = a.queue();
  const std::size_t count = a.extent(0);
  const int n = rows_of(a), widest = std::min(n, 128);
  const Batch<T> panels = scratch_batch<T>(queue, count, n, widest);
  const Batch<T> bands = scratch_batch<T>(queue, count, widest, widest < n ? n : 0);
  const Batch<int> moves = scratch_batch<int>(queue, count, widest, 2);
  const GemmOptions<T> subtract{.alpha = -1, .beta = 1};
  for (int begin = 0; begin < n; begin += widest) {
    const int end = std::min(begin + widest, n), width = end - begin;
    const Interval before{0, begin}, own{begin, end}, after{end, n}, below{begin, n}, all{0, n};
    const LuPanel<T> panel{block_of(panels, {0, n - begin}, {0, width}), block_of(a, own, own),
                           block_of(pivots, own, {0, 1}), info, begin};
    copy_batch(panel.work, block_of(a, below, own));
    if (begin > 0) gemm(panel.work, block_of(a, below, before), block_of(a, before, own), subtract);
    factor_lu_panel(panel);
    close_lu_panel(panel, block_of(a, below, own), moves);
    if (width < n)
      interchange_beside_panel(panel, moves, block_of(a, below, all), block_of(bands, {0, width}, all));
    if (end == n) return;

    const Batch<T> band = block_of(bands, {0, width}, after);
    if (begin > 0) gemm(band, block_of(a, own, before), block_of(a, before, after), subtract);
    solve_triangle<T>(Triangle::unit_lower, panel.square, band);
    copy_batch(block_of(a, own, after), band);
  }
}

}  // namespace kiln::detail::linalg::dense
