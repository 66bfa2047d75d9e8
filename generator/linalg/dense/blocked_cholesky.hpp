// Cholesky's factorization of large matrices, panel by panel, with nearly all of the work in `gemm`.
//
// A panel is copied to scratch memory, where one deep product subtracts all earlier columns from it. So no
// product overlaps its factors, and only the panel's own square has an upper half to waste work on.
#pragma once

#include <kiln/algo/gemm.hpp>

#include "linalg/dense/team.hpp"

namespace kiln::detail::linalg::dense {

/// Factors the first columns of `panel` into `factor`, and returns how many. `offset` columns come before
/// them. Groups cannot wait for each other, so each factors the diagonal block anew, in the first half of its
/// lanes.
template <class T>
int factor_cholesky_strip(const Batch<T>& factor, const Batch<const T>& panel, int offset,
                          const Slice<int>& info) {
  Call call(factor.queue(), "cholesky_strip");
  const BatchSlot in(call, panel, "panel");
  const BatchSlot out(call, factor, "factor");
  const auto info_slot = call.write(info, "info");
  const auto offset_slot = call.value(offset, "offset");
  int width = 0;
  call.fit_groups([&] {
    // NVIDIA's have the local memory for a tile of 64 rows.
    const int most = is_cpu(call) ? 16 : call.target().ptx != 0 ? 64 : 32;
    const auto held = std::bit_floor(static_cast<unsigned>(element_registers(call.target()) / words_of<T>));
    const int group = group_up_to(call, 2 * std::min(most, static_cast<int>(held)));
    width = std::max(group / 2, 1);
    const auto blocks = static_cast<std::size_t>(parts_of(rows_of(panel), width));
    const auto blocks_slot = call.value(blocks, "blocks");
    call.key(width);
    const auto size = static_cast<std::size_t>(width);
    call.launch_by_key(grid(panel.extent(0) * blocks * 2 * size), [&](Frame& f) {
      Builder& k = f.builder();
      const Team team(k, 2 * width, 2 * width);
      const auto m = k.var(k.group_id(0) / f.value(blocks_slot), "matrix");
      const auto top = k.var(cast<int>(k.group_id(0) - m * f.value(blocks_slot)) * width, "top");
      const InMemory<const T> a = in.at(f, m);
      const auto steps = k.var(min(a.columns, width), "steps");
      const auto i = k.var(select(team.lane < width, team.lane, top + team.lane - width), "row");
      Registers<T> row(k, width, [&](int c) { return select(i < a.rows && c < steps, a(i, c), Val<T>()); });
      const auto tile = k.local<T>(size * (size + 1), "tile");
      const auto found = team_cholesky(team, row, steps, i, [&](const Val<int>& column, const Val<T>& x) {
        k.if_(team.lane >= width, [&] { tile[(team.lane - width) * (width + 1) + column] = x; });
      });
      k.barrier();
      const InMemory<T> l = out.at(f, m);
      const auto c = team.lane & (width - 1);
      for (auto r : k.range(team.lane / width, width, 2).unroll(8))
        k.if_(top + r < a.rows && c < steps && c <= top + r,
              [&] { l(top + r, c) = tile[r * (width + 1) + c]; });
      k.if_(top == 0 && team.lane == 0,
            [&] { note_failure(k, f.write(info_slot)[m], f.value(offset_slot), found); });
    });
  });
  return std::min(width, columns_of(panel));
}

template <class T>
void blocked_cholesky(const Batch<T>& a, const Slice<int>& info) {
  const int n = rows_of(a), widest = std::min(n, a.queue().target().kind == DeviceKind::cpu ? 128 : 256);
  const Batch<T> panels = scratch_batch<T>(a.queue(), a.extent(0), n, widest);
  for (int begin = 0; begin < n; begin += widest) {
    const int end = std::min(begin + widest, n);
    const auto panel_from = [&](int j) {
      return block_of(panels, {j - begin, n - begin}, {j - begin, end - begin});
    };
    const auto subtract = [&](Interval done) {
      gemm(panel_from(done.end), block_of(a, {done.end, n}, done),
           block_of(a, {done.end, end}, done).template permuted<0, 2, 1>(),
           {.alpha = -1, .beta = 1, .conjugate_b = true});
    };
    copy_batch(panel_from(begin), block_of(a, {begin, n}, {begin, end}), true);
    if (begin > 0) subtract({0, begin});
    for (int j = begin; j < end;) {
      const int next = j + factor_cholesky_strip<T>(block_of(a, {j, n}, {j, end}), panel_from(j), j, info);
      if (next < end) subtract({j, next});
      j = next;
    }
  }
}

}  // namespace kiln::detail::linalg::dense
