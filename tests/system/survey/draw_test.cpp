// The shapes of `kiln_bench --survey` depend on the seed alone, cover every class, and give the matrices that
// they name.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "benchmarks/survey/matrices.hpp"

using namespace bench::survey;

TEST_CASE("a seed gives the same shapes with every compiler and standard library") {
  const std::vector<Shape> shapes = draw_shapes(1, most_array_mib);
  // Each shape depends on all the numbers drawn before it.
  CHECK(to_string(shapes.front()) == "multiples of 64: float 384 x 3328 x 1024 NN");
  CHECK(to_string(shapes.at(103)) == "permutation: float 8742 x 3 x 176, order 021");
  CHECK(to_string(shapes.at(131)) == "merge pairs: uint64 56478, runs of 4");
  CHECK(to_string(shapes.at(197)) ==
        "restriction: double 164 x 153 x 274, 15 points, shuffled by 7972, 1 in 3");
  CHECK(to_string(shapes.back()) == "mesh: double 453 x 484, 7 points, shuffled by 176, 100 steps");
  CHECK(to_string(draw_shapes(2, most_array_mib).back()) != to_string(shapes.back()));
}

TEST_CASE("every class is drawn, in each of its types and layouts, and fits the memory") {
  for (const std::size_t mib : {least_array_mib, most_array_mib}) {
    std::map<Family, std::set<std::string_view>> classes;
    std::map<std::string_view, std::set<bench::Type>> types;
    std::map<std::string_view, std::set<std::array<bool, 3>>> variants;
    const std::vector<Shape> shapes = draw_shapes(mib, mib);
    for (const Shape& shape : shapes) {
      classes[shape.family].insert(shape.class_name);
      types[shape.class_name].insert(shape.type);
      variants[shape.class_name].insert(
          {shape.transposed_a, shape.transposed_b, shape.distinct != 0 || shape.is_uneven});
      std::size_t elements = shape.size();
      if (shape.operation == Operation::gemm) elements /= std::ranges::min(shape.extents);
      if (shape.operation == Operation::distances) elements /= shape.extents[2];
      CHECK(shape.batch * elements * size_of(shape.type) <= mib << 20U);
    }
    CHECK(classes[Family::gemm].size() == 7);
    CHECK(classes[Family::fft].size() == 6);
    CHECK(classes[Family::primitives].size() == 7);
    CHECK(classes[Family::statements].size() == 6);
    CHECK(classes[Family::segments].size() == 7);
    CHECK(classes[Family::reductions].size() == 5);
    CHECK(classes[Family::batched].size() == 2);
    CHECK(classes[Family::sparse].size() == 9);
    CHECK(classes[Family::tensor].size() == 5);
    CHECK(classes[Family::fused] == classes[Family::tensor]);
    CHECK(classes[Family::analysis] == classes[Family::sparse]);
    CHECK(classes[Family::cg] == std::set<std::string_view>{"2-D grid", "3-D grid", "3 x 3 blocks", "mesh"});
    for (const Shape& shape : shapes) {
      const bool has_runs = shape.family == Family::segments;
      const bool has_one_type = shape.family == Family::statements || shape.family >= Family::reductions;
      const bool has_three = shape.family == Family::tensor || shape.family == Family::fused;
      CHECK(types[shape.class_name].size() == (has_three ? 3 : has_one_type ? 1 : has_runs ? 2 : 4));
      if (shape.operation == Operation::gemm) CHECK(variants[shape.class_name].size() == 4);
      if (shape.family == Family::primitives || has_runs) CHECK(variants[shape.class_name].size() == 2);
    }
  }
  CHECK_THROWS_WITH(draw_shapes(1, least_array_mib - 1), "the survey needs arrays of 16 MiB");
}

TEST_CASE("the primitives' sizes are spread evenly over five decades") {
  std::map<std::size_t, int> with_digits;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (const Shape& shape : draw_shapes(seed, most_array_mib)) {
      if (shape.family == Family::primitives) ++with_digits[std::to_string(shape.size()).size()];
    }
  }
  CHECK(with_digits.size() == 5);
  // Each should have 112, with a standard deviation under 10.
  for (std::size_t digits = 5; digits <= 9; ++digits) CHECK(std::abs(with_digits[digits] - 112) < 30);
}

TEST_CASE("factorizations and sparse matrices have the sizes that the targets name") {
  std::map<std::size_t, int> small_with_rows, sparse_with_digits;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (const Shape& shape : draw_shapes(seed, most_array_mib)) {
      if (shape.family == Family::batched) ++small_with_rows[shape.extents[0]];
      if (shape.family == Family::cholesky || shape.family == Family::lu) CHECK(shape.extents[0] == 8192);
      // Rounding to whole extents can take away a long row.
      const std::size_t entries = shape.entries() + 100'000;
      if (shape.family == Family::sparse) ++sparse_with_digits[std::to_string(entries).size()];
    }
  }
  CHECK(small_with_rows.begin()->first == 4);
  CHECK(small_with_rows.rbegin()->first == 32);
  CHECK(sparse_with_digits.size() == 2);
  // Each decade should have 360, with a standard deviation under 14.
  CHECK(std::abs(sparse_with_digits[7] - 360) < 45);
  CHECK(std::abs(sparse_with_digits[8] - 360) < 45);
  for (const Shape& shape : draw_shapes(1, least_array_mib)) {
    if (shape.family == Family::lu) CHECK(shape.extents[0] == 1024);
    CHECK(shape.entries() * sizeof(double) <= least_array_mib << 20U);
  }
}

namespace {

using Entries = std::map<std::pair<int, int>, double>;

/// Also checks that the arrays agree, and that each row's columns rise and exist.
Entries entries_of(const bench::Csr& a) {
  REQUIRE(a.row_starts.size() == a.rows + 1);
  REQUIRE(a.row_starts.front() == 0);
  REQUIRE(std::cmp_equal(a.row_starts.back(), a.values.size()));
  REQUIRE(a.column_indices.size() == a.values.size());
  Entries entries;
  bool is_valid = true;
  for (int row = 0; std::cmp_less(row, a.rows); ++row) {
    for (int entry = a.row_starts[row], last = -1; entry < a.row_starts[row + 1]; ++entry) {
      const int column = a.column_indices[entry];
      is_valid = is_valid && std::exchange(last, column) < column && std::cmp_less(column, a.columns);
      entries.emplace_hint(entries.end(), std::pair(row, column), a.values[entry]);
    }
  }
  CHECK(is_valid);
  return entries;
}

Entries transposed(const Entries& entries) {
  Entries result;
  for (const auto& [at, value] : entries) result[{at.second, at.first}] = value;
  return result;
}

std::size_t count_diagonals(const Entries& entries) {
  std::set<int> offsets;
  for (const auto& [at, value] : entries) offsets.insert(at.second - at.first);
  return offsets.size();
}

}  // namespace

TEST_CASE("each sparse class has the structure that it is named for") {
  for (Shape shape : draw_shapes(1, least_array_mib)) {
    if (shape.family != Family::sparse) continue;
    // A small copy of the shape has the same structure.
    Sparsity& sparsity = shape.sparsity;
    const std::vector<std::size_t> small[] = {{1000}, {17, 19}, {6, 7, 8}};
    shape.extents = small[sparsity.rank - 1];
    if (sparsity.pattern == Pattern::long_rows) shape.extents = {40}, sparsity.points = 100;
    INFO(to_string(shape));
    const bench::Csr a = generate_matrix(shape);
    const Entries entries = entries_of(a);
    CHECK(entries.size() > shape.entries() * 6 / 10);
    CHECK(entries.size() < shape.entries() * 12 / 10);

    std::vector<int> lengths(a.rows + 1);
    std::adjacent_difference(a.row_starts.begin(), a.row_starts.end(), lengths.begin());
    const auto longest = static_cast<std::size_t>(std::ranges::max(lengths));
    if (sparsity.pattern == Pattern::power_law) CHECK(longest > 10 * sparsity.points);
    if (sparsity.pattern == Pattern::arrow) CHECK((longest == a.columns && transposed(entries) == entries));
    if (sparsity.coarsening > 1) {
      CHECK((sparsity.is_restriction ? a.columns > 3 * a.rows : a.rows > 3 * a.columns));
      sparsity.is_restriction = !sparsity.is_restriction;
      CHECK((transposed(entries) == entries_of(generate_matrix(shape))));
    } else if (sparsity.rank > 1) {
      // Conjugate gradients needs a symmetric matrix whose diagonal outweighs the rest.
      CHECK((transposed(entries) == entries));
      std::vector<double> margins(a.rows);
      for (const auto& [at, value] : entries)
        margins[at.first] += at.first == at.second ? value : -std::abs(value);
      CHECK(std::ranges::min(margins) > 0);
      if (sparsity.pattern == Pattern::mesh) CHECK(count_diagonals(entries) > 10 * sparsity.points);
      if (sparsity.pattern == Pattern::stencil) CHECK(longest == sparsity.points * sparsity.block);
      if (shape.class_name.ends_with("grid")) CHECK(count_diagonals(entries) == sparsity.points);
    }
  }
}
