// The shapes of `kiln_bench --survey` depend on the seed alone, and cover every class.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>

#include "benchmarks/survey/draw.hpp"

using namespace bench::survey;

TEST_CASE("a seed gives the same shapes with every compiler and standard library") {
  const std::vector<Shape> shapes = draw_shapes(1, most_array_mib);
  // Each shape depends on all the numbers drawn before it.
  CHECK(to_string(shapes.front()) == "multiples of 64: float 384 x 3328 x 1024 NN");
  CHECK(to_string(shapes.at(103)) == "permutation: float 8742 x 3 x 176, order 021");
  CHECK(to_string(shapes.at(131)) == "merge pairs: uint64 56478, runs of 4");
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
      if (shape.family == Family::gemm) elements /= std::ranges::min(shape.extents);
      if (shape.operation == Operation::distances) elements /= shape.extents[2];
      CHECK(shape.batch * elements * size_of(shape.type) <= mib << 20U);
    }
    CHECK(classes[Family::gemm].size() == 7);
    CHECK(classes[Family::fft].size() == 6);
    CHECK(classes[Family::primitives].size() == 7);
    CHECK(classes[Family::statements].size() == 6);
    CHECK(classes[Family::segments].size() == 7);
    CHECK(classes[Family::reductions].size() == 5);
    for (const Shape& shape : shapes) {
      const bool has_runs = shape.family == Family::segments;
      const bool is_statement = shape.family == Family::statements || shape.family == Family::reductions;
      CHECK(types[shape.class_name].size() == (is_statement ? 1 : has_runs ? 2 : 4));
      if (shape.family == Family::gemm) CHECK(variants[shape.class_name].size() == 4);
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
