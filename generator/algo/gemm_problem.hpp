#pragma once

#include <kiln/algo/gemm.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::detail::product {

using Long = std::int64_t;

constexpr Long pieces(Long length, Long piece) { return (length + piece - 1) / piece; }

/// A batch of matrices in one region. Distances are in elements.
struct Matrices {
  const Region* region;
  Long origin;
  int batches;
  int rows;
  int columns;
  Long batch_stride;
  Long row_stride;
  Long column_stride;
  bool conjugate = false;
  /// If not 0, the rows come in padded panels of this many, each stored column by column. The panel that
  /// starts with row `i` is at `i * row_stride`.
  int panel = 0;

  [[nodiscard]] Matrices transposed() const;
  /// Whether the rows are dense, and consist of runs of `width` elements that start at multiples of that.
  [[nodiscard]] bool has_whole_runs(int width) const;
};

/// `c = a * transposed(b)`, so that both factors are handled alike.
struct Problem {
  Matrices c;
  Matrices a;
  Matrices b;
  /// Whether the user's product was transposed, to make the rows of `c` dense.
  bool is_swapped = false;

  [[nodiscard]] const Queue& queue() const { return c.region->queue(); }
  [[nodiscard]] int depth() const { return a.columns; }
  [[nodiscard]] Long tiles(const GemmPolicy& policy) const {
    return pieces(c.rows, policy.rows) * pieces(c.columns, policy.columns) * c.batches;
  }
};

/// Throws unless the views make a product.
Problem problem_of(const Views& views, bool conjugate_a, bool conjugate_b);

/// What a policy must know of the elements.
struct Arithmetic {
  std::string_view records;  ///< The name of its tuning records.
  int element_bytes;
  int sum_bytes;
  bool on_tensor_cores;
  bool in_vectors;  ///< Whether the items' form can compute on vectors.

  /// Elements between the columns of a local tile, which spread a team's loads over the memory's banks.
  [[nodiscard]] int padding() const {
    if (!on_tensor_cores) return 16 / element_bytes;
    return element_bytes == 8 ? 4 : 8;
  }
  /// The same, and no more, for a tile that is stored row by row.
  [[nodiscard]] int row_padding() const { return element_bytes == 2 ? 8 : 4; }
};

constexpr int group_size(const GemmPolicy& p) {
  return 32 * (p.rows / p.team_rows) * (p.columns / p.team_columns);
}

/// The user's policy once it is checked, or else a tuned or a default one.
GemmPolicy choose_policy(const Problem& problem, const Arithmetic& arithmetic,
                         const std::optional<GemmPolicy>& given);

}  // namespace kiln::detail::product
