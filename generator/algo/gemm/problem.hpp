// Problem, the shapes and strides of a matrix product's operands.
#pragma once

#include <kiln/algo/gemm.hpp>
#include <kiln/algo/sizing.hpp>

#include <cstdint>

namespace kiln::detail::product {

using Long = std::int64_t;
using algo::divide_up;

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
  /// The same product, with the rows of `c` along its longer side.
  [[nodiscard]] Problem upright() const {
    return c.rows >= c.columns ? *this : Problem{c.transposed(), b, a, !is_swapped};
  }
  [[nodiscard]] bool reads_c() const {
    return a.region->overlaps(*c.region) || b.region->overlaps(*c.region);
  }
  [[nodiscard]] int depth() const { return a.columns; }
  [[nodiscard]] Long tiles(const GemmPolicy& policy) const {
    return Long{divide_up(c.rows, policy.rows)} * divide_up(c.columns, policy.columns) * c.batches;
  }
  /// The groups of a launch: one for each unsplit tile, and one for each part of the others.
  [[nodiscard]] Long parts(const GemmPolicy& policy) const {
    return policy.unsplit + (tiles(policy) - policy.unsplit) * policy.splits;
  }
};

/// Throws unless the views make a product.
Problem problem_of(const Views& views, bool conjugate_a, bool conjugate_b);

}  // namespace kiln::detail::product
