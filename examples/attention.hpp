// The forward pass of attention, softmax(Q Kᵀ / √Width) V, in one kernel that never stores the scores.
#pragma once

#include <kiln/group/matrix_tile.hpp>
#include <kiln/lang/lang.hpp>

#include <cmath>
#include <numbers>

// Each array is heads x length x Width. A team of 32 work-items takes `Rows` queries, and a group of `Teams`
// walks through the keys and values, `Block` at a time. The grid is the groups of one head, by the heads.
template <int Width, bool Causal, int Teams, int Rows, int Block>
inline constexpr auto attention = kiln::kernel(
    "attention", {"out", "queries", "keys", "values", "length"},
    [](kiln::Builder& k, kiln::Global<kiln::half> out, kiln::Global<const kiln::half> queries,
       kiln::Global<const kiln::half> keys, kiln::Global<const kiln::half> values, kiln::Val<int> length) {
      using namespace kiln;
      // Padding spreads a column over the banks of local memory.
      constexpr int run = copy_width<half>, pitch = Width + run, height = Teams * Rows;
      k.require_local_size(32 * Teams);
      k.restrict_inputs();
      const auto head = k.group_id(1) * cast<std::size_t>(length) * Width;
      // Causal groups further down have more to do, so they start first.
      const auto top = (k.num_groups<int>(0) - 1 - k.group_id<int>(0)) * height;
      const auto own_top = k.local_id<int>(0) / 32 * Rows;

      const auto reserve = [&](int rows) {
        return LocalMatrix<half>{aligned_local<half>(k, rows * pitch), pitch, 1};
      };
      const auto fetch = [&](const LocalMatrix<half>& to, const Global<const half>& from,
                             const Val<int>& first, int rows) {
        for (auto i : k.range(k.local_id<int>(0) * run, rows * Width, 32 * Teams * run))
          copy_async(k, to.from(i / Width, i % Width).data, from + head + (first * Width + i),
                     first + i / Width < length);
        commit_copies(k);
      };
      const auto q = reserve(height), key_block = reserve(Block), value_block = reserve(Block);
      fetch(q, queries, top, height);
      fetch(key_block, keys, 0, Block);

      MatrixTile<half> sums(k, Rows, Width);
      auto peak = sums.per_row(-INFINITY), total = sums.per_row(0.0F);
      const auto query = sums.row_numbers() + (top + own_top);
      for (auto first : k.range(0, Causal ? min(top + height, length) : length, Block)) {
        await_copies(k);
        fetch(value_block, values, first, Block);  // They arrive while the scores are computed.
        MatrixTile<half> scores(k, Rows, Block);
        scores.multiply_add(q.from(own_top, 0), key_block.transposed(), Width);
        scores *= std::numbers::log2e / std::sqrt(Width);
        k.if_(first + Block > (Causal ? top : length), [&] {
          const auto key = scores.column_numbers() + first;
          scores = select(key < length && (key <= query || !Causal), scores, -INFINITY);
        });

        // The sums so far are rescaled to the greatest score so far, so that no weight overflows.
        const auto new_peak = max(peak, scores.reduce_rows(Maximum()));
        const auto decay = native_exp2(peak - new_peak), weights = native_exp2(scores - new_peak);
        peak = new_peak;
        total = total * decay + weights.reduce_rows();
        sums *= decay;

        await_copies(k);
        fetch(key_block, keys, first + Block, Block);
        sums.multiply_add(cast<half>(weights), value_block);
      }
      await_copies(k);
      const auto result = view(out + head + (top + own_top) * Width, {Rows, Width});
      cast<half>(sums / total).store(result, query < length);
    });
