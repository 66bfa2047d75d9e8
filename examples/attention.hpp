// The forward pass of attention, softmax(Q Kᵀ / √Width) V, in one kernel that never stores the scores.
#pragma once

#include <kiln/group/pipeline.hpp>
#include <kiln/lang/lang.hpp>

#include <cmath>
#include <numbers>

// Each view is heads x length x Width. A job is 16 queries for each of `Teams`, which walk through the keys
// and values, `Block` at a time.
template <int Width, bool Causal, int Teams, int Block>
inline constexpr auto attention = kiln::kernel(
    "attention", {"out", "queries", "keys", "values"},
    [](kiln::Builder& k, kiln::View3<kiln::half> out, kiln::View3<const kiln::half> queries,
       kiln::View3<const kiln::half> keys, kiln::View3<const kiln::half> values) {
      using namespace kiln;
      constexpr int height = 16 * Teams;
      const auto scale = static_cast<float>(std::numbers::log2e / std::sqrt(Width));
      const auto heads = cast<int>(out.extent(0)), length = cast<int>(out.extent(1));
      for (const auto& x : {queries, keys, values}) {
        k.enforce(
            x.extent(0) == heads && x.extent(1) == length && x.extent(2) == Width && out.extent(2) == Width,
            "attention takes four views of the same heads x length x Width");
      }
      const auto bands = (length + height - 1) / height;

      // Causal jobs further down have more to do, so they come first.
      const auto own_queries = [&](const Val<int>& job) {
        return Causal ? TileRun{job % heads, bands - 1 - job / heads} : TileRun{job / bands, job % bands};
      };
      const auto seen_keys = [&](const Val<int>& job) {
        const TileRun own = own_queries(job);
        const auto seen = Causal ? min((own.row + 1) * height, length) : length;
        return TileRun{.matrix = own.matrix, .count = (seen + Block - 1) / Block};
      };
      Pipeline pipeline(k, Teams, heads * bands);
      const auto query_feed = pipeline.feed(queries, {height, Width}, own_queries);
      const auto key_feed = pipeline.feed(keys, {Block, Width}, seen_keys);
      const auto value_feed = pipeline.feed(values, {Block, Width}, seen_keys);

      pipeline.run([&](const Val<int>& job) {
        const TileRun own = own_queries(job);
        const auto top = own.row * height + k.local_id<int>(0) / 32 * 16;
        const auto q = query_feed.next();
        MatrixTile<half> sums(k, 16, Width);
        auto peak = sums.per_row(-INFINITY), total = sums.per_row(0.0F);
        const auto query = sums.row_numbers() + top;

        for (auto block : k.range(0, seen_keys(job).count).unroll(1)) {
          MatrixTile<half> scores(k, 16, Block);
          scores.multiply_add(q, key_feed.next().transposed());
          key_feed.release();
          k.if_((block + 1) * Block > (Causal ? top : length), [&] {
            const auto last = min(query + (Causal ? 0 : length), length - 1);
            scores = select(scores.column_numbers() <= last - block * Block, scores, -INFINITY);
          });

          // The sums so far are rescaled to the greatest score so far, so that no weight overflows.
          const auto new_peak = max(peak, scores.reduce_rows(Maximum()) * scale);
          const auto decay = native_exp2(peak - new_peak), weights = native_exp2(scores * scale - new_peak);
          peak = new_peak;
          total = total * decay + weights.reduce_rows();
          sums *= decay;
          sums.multiply_add(cast<half>(weights), value_feed.next());
          value_feed.release();
        }
        cast<half>(sums * (1 / total)).store(out.at<0>(own.matrix).block<16, Width>(top, 0), query < length);
      });
    });
