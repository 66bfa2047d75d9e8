// Draws the survey's shapes from a seed.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "../problems.hpp"

namespace bench::survey {

enum class Family : std::uint8_t {
  gemm,
  fft,
  primitives,
  statements,
  segments,
  reductions,
  batched,
  cholesky,
  lu,
  sparse,
  analysis,
  cg,
  tensor,
  fused
};

/// What a class times, where a family has several operations.
enum class Operation : std::uint8_t {
  gemm,
  fft,
  sum,
  argmax,
  scan,
  copy_if,
  histogram,
  sort,
  sort_pairs,
  half_axpy,
  byte_mean,
  normals,
  stencil,
  permutation,
  reduce_by_key,
  scan_by_key,
  segmented_sum,
  unique,
  partition,
  merge,
  merge_pairs,
  softmax,
  layer_norm,
  log_sum_exp,
  axis_sum,
  distances,
  cholesky,
  lu,
  sparse
};

/// Which entries a sparse matrix has.
enum class Pattern : std::uint8_t {
  stencil,    ///< Each node of a grid is joined to the nearest ones.
  mesh,       ///< It is joined to a random part of those around it, and the nodes are renumbered.
  power_law,  ///< A few rows have most of the entries.
  arrow,      ///< Three diagonals, and a few full rows and columns.
  long_rows   ///< Random columns of a wide matrix.
};

/// A sparse matrix, but for its size. The shape's extents are those of its grid, or the number of its rows.
struct Sparsity {
  Pattern pattern{};
  std::size_t rank = 1;        ///< How many extents there are.
  std::size_t points = 0;      ///< How many nodes each is joined to on average, with itself.
  std::size_t block = 1;       ///< The unknowns of a node.
  std::size_t coarsening = 1;  ///< Above 1, it is a multigrid transfer, to a grid with so much longer steps.
  std::size_t aggregates = 0;  ///< How many coarse nodes a transfer joins to a fine one, on average.
  /// A mesh's nodes are shuffled in groups of this many. For long rows, it is the number of columns.
  std::size_t spread = 0;
  bool is_restriction = false;       ///< Whether a transfer goes to the coarse grid.
  bool has_popular_columns = false;  ///< Whether the columns follow the power law too.

  [[nodiscard]] std::size_t node_entries() const {
    return coarsening > 1 ? aggregates : points * block * block;
  }
};

/// The steps of conjugate gradients that are timed together.
constexpr int cg_steps = 100;

/// One problem to time.
struct Shape {
  Family family{};
  std::string_view class_name;
  Operation operation{};
  Type type{};
  std::vector<std::size_t> extents;  ///< For a product: m, n and k.
  std::size_t batch = 1;
  bool transposed_a = false, transposed_b = false;
  std::size_t distinct = 0;            ///< How many values the input has, or 0 for any number.
  std::size_t bins = 0;                ///< A histogram's.
  std::array<std::size_t, 3> order{};  ///< The input's dimensions, as a permutation's output has them.
  std::uint64_t seed = 0;              ///< For the input.
  std::size_t run = 0;  ///< The usual length of the input's runs or segments; if they are uneven, the least.
  bool is_uneven = false;  ///< Whether one run in n is over n times as long as that.
  std::size_t axis = 0;    ///< The dimension that a statement reduces.
  Sparsity sparsity;

  [[nodiscard]] Product product() const {
    return {extents[0], extents[1], extents[2], batch, transposed_a, transposed_b};
  }
  [[nodiscard]] Transform transform() const { return {type, extents, batch}; }
  [[nodiscard]] std::size_t size() const { return product_of(extents); }
  /// About how many entries a sparse matrix has. Its edges have fewer.
  [[nodiscard]] std::size_t entries() const { return size() * sparsity.node_entries(); }
};

const char* name_of(Family family);

/// Such as "deep K: float 12 x 200 x 50000 NT".
std::string to_string(const Shape& shape);

/// The largest array may be limited to any size in this range. The upper end holds 10^9 floats.
constexpr std::size_t least_array_mib = 16, most_array_mib = 4096;

/// Four shapes of each class, in the order of the families. One is drawn again until its arrays fit in
/// `array_mib`, and a product's arithmetic in a like limit. A large factorization has one shape. The families
/// `analysis` and `cg` have the matrices of `sparse`, the latter only those that are positive definite.
/// The family `fused` has the products of `tensor`.
std::vector<Shape> draw_shapes(std::uint64_t seed, std::size_t array_mib);

}  // namespace bench::survey
