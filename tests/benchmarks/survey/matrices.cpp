// The columns of each pattern's rows, and the values that all patterns share.
#include "matrices.hpp"

#include <algorithm>
#include <cmath>

namespace bench::survey {
namespace {

using Columns = std::vector<std::size_t>;

/// Random bits for the pair, in either order.
std::uint64_t pair_bits(std::uint64_t seed, std::size_t i, std::size_t j) {
  return scrambled(scrambled(seed + std::min(i, j)) + std::max(i, j));
}

/// A number in [0, 1).
double fraction_of(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

/// Makes a matrix of the columns that `list(row, columns)` appends, in any order and with any repeats.
Csr from_rows(const Shape& shape, std::size_t rows, std::size_t columns,
              const std::function<void(std::size_t, Columns&)>& list) {
  Csr a{rows, columns, {0}, {}, {}};
  a.column_indices.reserve(shape.entries() * 11 / 10);
  a.values.reserve(a.column_indices.capacity());
  Columns listed;
  for (std::size_t row = 0; row < rows; ++row) {
    listed.clear();
    list(row, listed);
    if (!std::ranges::is_sorted(listed)) std::ranges::sort(listed);
    listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
    double others = 0;
    for (const std::size_t column : listed) {
      a.column_indices.push_back(static_cast<int>(column));
      a.values.push_back(-0.5 - fraction_of(pair_bits(shape.seed, row, column)));
      if (column != row) others -= a.values.back();
    }
    const auto diagonal = std::ranges::find(listed, row);
    if (diagonal != listed.end()) a.values.end()[diagonal - listed.end()] = others + 1e-3;
    a.row_starts.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

Csr transpose_of(const Csr& a) {
  Csr t{a.columns, a.rows, std::vector<int>(a.columns + 1), a.column_indices, a.values};
  for (const int column : a.column_indices) ++t.row_starts[column];
  std::partial_sum(t.row_starts.begin(), t.row_starts.end(), t.row_starts.begin());
  // Each row is filled from its end, which leaves its start.
  for (std::size_t row = a.rows; row-- > 0;) {
    for (int entry = a.row_starts[row]; entry < a.row_starts[row + 1]; ++entry) {
      const int place = --t.row_starts[a.column_indices[entry]];
      t.column_indices[place] = static_cast<int>(row);
      t.values[place] = a.values[entry];
    }
  }
  return t;
}

/// The nodes of a stencil or a mesh, and which are joined. A plane is a grid whose first extent is 1.
class NodeGraph {
 public:
  explicit NodeGraph(const Shape& shape)
      : seed_(shape.seed), sparsity_(shape.sparsity), places_(shape.size()), numbers_(shape.size()) {
    std::ranges::copy_backward(shape.extents, extents_.end());
    for (int i = 0; i < 125; ++i) {
      if (sparsity_.rank == 3 || i / 25 == 2) offsets_.push_back({i / 25 - 2, i / 5 % 5 - 2, i % 5 - 2});
    }
    // Each number of points takes all the offsets up to some length, so the order of ties does not matter.
    std::ranges::sort(offsets_, {}, squared_length);
    offsets_.resize(!is_mesh() ? sparsity_.points : sparsity_.rank == 2 ? 9 : 27);
    std::ranges::sort(offsets_);

    // A mesh that was ordered for locality has neighbours nearby, but on no diagonal.
    std::iota(places_.begin(), places_.end(), 0U);
    for (std::size_t node = 0; is_mesh() && node < places_.size(); ++node)
      std::swap(places_[node], places_[node - scrambled(seed_ + node) % (node % sparsity_.spread + 1)]);
    for (std::uint32_t node = 0; node < places_.size(); ++node) numbers_[places_[node]] = node;
  }

  /// Calls `visit` with each node that is joined to `node`, and with itself.
  template <class Visit>
  void for_neighbours(std::size_t node, const Visit& visit) const {
    const std::size_t place = places_[node], on_axes = 2 * sparsity_.rank + 1;
    const Point from = point_at(place);
    for (const Offset& offset : offsets_) {
      // A coordinate below 0 wraps, and so is outside too.
      const Point to{from[0] + offset[0], from[1] + offset[1], from[2] + offset[2]};
      if (to[0] >= extents_[0] || to[1] >= extents_[1] || to[2] >= extents_[2]) continue;
      const std::size_t other = (to[0] * extents_[1] + to[1]) * extents_[2] + to[2];
      const bool is_joined =
          !is_mesh() || squared_length(offset) <= 1 ||
          pair_bits(~seed_, place, other) % (offsets_.size() - on_axes) < sparsity_.points - on_axes;
      if (is_joined) visit(numbers_[other]);
    }
  }

  /// The coarse node to which each node belongs. They are numbered in the order of their own grid.
  [[nodiscard]] std::vector<std::uint32_t> aggregates() const {
    const std::size_t step = sparsity_.coarsening;
    std::vector<std::uint32_t> coarse(places_.size());
    for (std::size_t node = 0; node < coarse.size(); ++node) {
      const Point point = point_at(places_[node]);
      for (std::size_t d = 0; d < 3; ++d)
        coarse[node] = coarse[node] * ((extents_[d] + step - 1) / step) + point[d] / step;
    }
    return coarse;
  }

 private:
  using Point = std::array<std::size_t, 3>;
  using Offset = std::array<int, 3>;

  static int squared_length(const Offset& x) { return x[0] * x[0] + x[1] * x[1] + x[2] * x[2]; }
  [[nodiscard]] Point point_at(std::size_t place) const {
    return {place / extents_[2] / extents_[1], place / extents_[2] % extents_[1], place % extents_[2]};
  }
  [[nodiscard]] bool is_mesh() const { return sparsity_.pattern == Pattern::mesh; }

  std::uint64_t seed_;
  Sparsity sparsity_;
  Point extents_{1, 1, 1};
  std::vector<Offset> offsets_;
  std::vector<std::uint32_t> places_, numbers_;  // Where each node is in the grid, and the inverse.
};

Csr graph_matrix(const Shape& shape) {
  const NodeGraph graph(shape);
  const std::size_t block = shape.sparsity.block, rows = shape.size() * block;
  return from_rows(shape, rows, rows, [&](std::size_t row, Columns& columns) {
    graph.for_neighbours(row / block, [&](std::size_t node) {
      for (std::size_t i = 0; i < block; ++i) columns.push_back(node * block + i);
    });
  });
}

/// A fine node takes its value from the aggregates of its neighbours.
Csr prolongation_matrix(const Shape& shape) {
  const NodeGraph graph(shape);
  const std::vector<std::uint32_t> coarse = graph.aggregates();
  return from_rows(shape, shape.size(), std::ranges::max(coarse) + 1U,
                   [&](std::size_t row, Columns& columns) {
                     graph.for_neighbours(row, [&](std::size_t node) { columns.push_back(coarse[node]); });
                   });
}

/// The length of the kth longest row goes as k^(-3/4), which is a distribution of degrees with the
/// exponent 2.3.
Csr power_law_matrix(const Shape& shape) {
  const std::size_t n = shape.size();
  // A prime above `n` scatters the long rows, and the popular columns.
  const auto scattered = [n](std::size_t i) { return (i + 1) * 2'654'435'761U % n; };
  return from_rows(shape, n, n, [&](std::size_t row, Columns& columns) {
    const double rarity = static_cast<double>(n) / static_cast<double>(scattered(row) + 1);
    const double mean =
        static_cast<double>(shape.sparsity.points) / 4 * std::sqrt(rarity * std::sqrt(rarity));
    const auto length = static_cast<std::size_t>(mean + fraction_of(scrambled(shape.seed - row)));
    for (std::size_t i = 0; i < length; ++i) {
      const double u = fraction_of(scrambled(scrambled(shape.seed + row) + i));
      const double place = shape.sparsity.has_popular_columns ? u * u * u : u;
      columns.push_back(scattered(static_cast<std::size_t>(place * static_cast<double>(n))));
    }
  });
}

Csr arrow_matrix(const Shape& shape) {
  const std::size_t n = shape.size(), first_full = n - (shape.sparsity.points - 3) / 2;
  return from_rows(shape, n, n, [&](std::size_t row, Columns& columns) {
    const bool is_full = row >= first_full;
    const std::size_t end = is_full ? first_full : std::min(row + 2, first_full);
    for (std::size_t j = is_full || row == 0 ? 0 : row - 1; j < end; ++j) columns.push_back(j);
    for (std::size_t j = first_full; j < n; ++j) columns.push_back(j);
  });
}

/// A row has from half to one and a half times the mean length, and one entry in each equal part of its
/// width.
Csr long_row_matrix(const Shape& shape) {
  const std::size_t mean = shape.sparsity.points, width = shape.sparsity.spread;
  return from_rows(shape, shape.size(), width, [&](std::size_t row, Columns& columns) {
    const std::uint64_t bits = scrambled(shape.seed + row);
    const std::size_t length = mean / 2 + bits % mean;
    for (std::size_t i = 0, begin = 0; i < length; ++i) {
      const std::size_t end = (i + 1) * width / length;
      columns.push_back(begin + scrambled(bits + i) % (end - begin));
      begin = end;
    }
  });
}

}  // namespace

Csr generate_matrix(const Shape& shape) {
  const Sparsity& sparsity = shape.sparsity;
  if (sparsity.pattern == Pattern::power_law) return power_law_matrix(shape);
  if (sparsity.pattern == Pattern::arrow) return arrow_matrix(shape);
  if (sparsity.pattern == Pattern::long_rows) return long_row_matrix(shape);
  if (sparsity.coarsening == 1) return graph_matrix(shape);
  return sparsity.is_restriction ? transpose_of(prolongation_matrix(shape)) : prolongation_matrix(shape);
}

}  // namespace bench::survey
