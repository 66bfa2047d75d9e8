// The survey's classes, with the range of each.
#include "draw.hpp"

#include <algorithm>
#include <bit>
#include <random>

namespace bench::survey {
namespace {

/// The standard fixes the engine's numbers, but not its distributions'. So these use integers only.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }

  std::size_t uniform(std::size_t low, std::size_t high) { return low + bits() % (high - low + 1); }

  /// A number's chance is inversely proportional to it.
  std::size_t log_uniform(std::size_t low, std::size_t high) {
    for (;;) {
      const std::size_t octave = power_of_two(std::bit_floor(low), high);
      const std::size_t x = uniform(octave, 2 * octave - 1);
      if (x >= low && x <= high && uniform(1, x) <= octave) return x;
    }
  }

  std::size_t power_of_two(std::size_t low, std::size_t high) {
    return low << uniform(0, std::bit_width(high / low) - 1U);
  }

  /// The first number from a log-uniform one on whose largest prime factor is in [`least`, `most`].
  std::size_t with_factor(std::size_t low, std::size_t high, std::size_t least, std::size_t most) {
    for (;;) {
      for (std::size_t x = log_uniform(low, high); x <= high; ++x) {
        const std::size_t factor = largest_factor(x);
        if (factor >= least && factor <= most) return x;
      }
    }
  }

 private:
  static std::size_t largest_factor(std::size_t x) {
    for (std::size_t p = 2; p * p <= x; ++p) {
      while (x % p == 0 && x > p) x /= p;
    }
    return x;
  }

  std::mt19937_64 engine_;
};

constexpr std::size_t two_to(unsigned exponent) { return std::size_t{1} << exponent; }

/// Sets a shape's sizes. Each of a class's four shapes has another `variant`, from 0 to 3.
using DrawSizes = void(Dice& dice, Shape& shape, std::size_t variant);

/// A batch has enough elements to fill a GPU, unless one problem already has.
void draw_batch(Dice& dice, Shape& shape, std::size_t elements) {
  shape.batch = std::max<std::size_t>(1, dice.log_uniform(two_to(20), two_to(25)) / elements);
}

struct Range {
  std::size_t low, high;
};

template <Range M, Range N, Range K, std::size_t Step = 1>
void draw_product(Dice& dice, Shape& shape, std::size_t variant) {
  shape.extents.clear();
  for (const Range range : {M, N, K})
    shape.extents.push_back(Step * dice.log_uniform(range.low / Step, range.high / Step));
  shape.transposed_a = variant / 2 == 1;
  shape.transposed_b = variant % 2 == 1;
}

void draw_batched(Dice& dice, Shape& shape, std::size_t variant) {
  draw_product<Range{4, 256}, Range{1, 1}, Range{1, 1}>(dice, shape, variant);
  const std::size_t rows = shape.extents[0];
  shape.extents = {rows, rows, rows};
  draw_batch(dice, shape, rows * rows);
}

void draw_few_rows(Dice& dice, Shape& shape, std::size_t variant) {
  draw_product<Range{64, 64}, Range{2048, 16384}, Range{2048, 16384}, 64>(dice, shape, variant);
  shape.extents[0] = dice.log_uniform(1, 256);
}

void draw_tile_batch(Dice& dice, Shape& shape, std::size_t variant) {
  draw_product<Range{64, 1024}, Range{64, 1024}, Range{64, 1024}, 32>(dice, shape, variant);
  draw_batch(dice, shape, shape.extents[0] * shape.extents[1]);
}

/// `Factor` is the range of the length's largest prime factor.
template <Range Factor>
void draw_line(Dice& dice, Shape& shape, std::size_t /*variant*/) {
  shape.extents = {Factor.high == 2 ? dice.power_of_two(16, two_to(22))
                                    : dice.with_factor(std::max<std::size_t>(16, Factor.low), two_to(22),
                                                       Factor.low, Factor.high)};
  draw_batch(dice, shape, shape.size());
}

template <std::size_t Rank, Range Extent>
void draw_grid(Dice& dice, Shape& shape, std::size_t variant) {
  shape.extents.resize(Rank);
  for (std::size_t& extent : shape.extents)
    extent = variant == 0 ? dice.power_of_two(Extent.low, Extent.high)
                          : dice.with_factor(Extent.low, Extent.high, 2, 7);
  draw_batch(dice, shape, shape.size());
}

void draw_primitive(Dice& dice, Shape& shape, std::size_t variant) {
  shape.extents = {dice.log_uniform(10'000, 1'000'000'000)};
  if (variant % 2 == 1) shape.distinct = dice.log_uniform(2, 16);
  // With a power of two, no rounding can move a value into another bin.
  if (shape.operation == Operation::histogram)
    shape.bins = dice.power_of_two(16, shape.type == Type::u8 ? 256 : 4096);
}

void draw_runs(Dice& dice, Shape& shape, std::size_t variant) {
  shape.extents = {dice.log_uniform(10'000, 1'000'000'000)};
  shape.is_uneven = variant % 2 == 1;
  shape.run = dice.log_uniform(1, shape.is_uneven ? 64 : std::min<std::size_t>(100'000, shape.size() / 4));
}

/// The peer of a statement is a copy, so it must be long enough to be bound by memory.
constexpr Range statement_size{two_to(21), two_to(28)};

template <std::size_t Rank, Range Extent = statement_size>
void draw_statement(Dice& dice, Shape& shape, std::size_t /*variant*/) {
  shape.extents.resize(Rank);
  for (std::size_t& extent : shape.extents) extent = dice.log_uniform(Extent.low, Extent.high);
}

/// The short dimension goes from last to first, from first to last, from the middle to last, or stays last.
void draw_permutation(Dice& dice, Shape& shape, std::size_t variant) {
  constexpr std::size_t short_dimension[] = {2, 0, 1, 2};
  constexpr std::array<std::size_t, 3> orders[] = {{2, 0, 1}, {1, 2, 0}, {0, 2, 1}, {1, 0, 2}};
  draw_statement<3, Range{64, 16384}>(dice, shape, variant);
  shape.extents[short_dimension[variant]] = dice.log_uniform(2, 15);
  shape.order = orders[variant];
}

/// Two of the four shapes have their rows along each axis.
void draw_rows(Dice& dice, Shape& shape, std::size_t variant) {
  const std::size_t length = dice.log_uniform(3, 1'000'000);
  shape.axis = variant % 2;
  shape.extents.assign(
      2, std::max<std::size_t>(dice.log_uniform(statement_size.low, statement_size.high) / length, 2));
  shape.extents[shape.axis] = length;
}

void draw_distances(Dice& dice, Shape& shape, std::size_t variant) {
  draw_statement<3, Range{512, 32768}>(dice, shape, variant);
  shape.axis = 2;
  shape.extents[2] = dice.log_uniform(3, 64);
}

/// A shape has 4 to 7 rows, 8 to 15, 16 to 31, or 32.
void draw_small_matrices(Dice& dice, Shape& shape, std::size_t variant) {
  const std::size_t least = std::size_t{4} << variant;
  shape.extents.assign(2, dice.uniform(least, std::min<std::size_t>(2 * least - 1, 32)));
  shape.batch = dice.log_uniform(two_to(20), two_to(27)) / shape.size();
}

/// 8192 rows, or half as many each time that they did not fit.
void draw_large_matrix(Dice& /*dice*/, Shape& shape, std::size_t /*variant*/) {
  shape.extents.assign(2, shape.extents.empty() ? 8192 : shape.extents[0] / 2);
}

/// Gives a matrix 10^6 to 10^8 entries, on a grid that is not far from a square or a cube.
void draw_sparse(Dice& dice, Shape& shape, const Sparsity& sparsity) {
  shape.sparsity = sparsity;
  if (sparsity.pattern == Pattern::mesh) shape.sparsity.spread = dice.log_uniform(32, 8192);
  const std::size_t nodes = dice.log_uniform(1'000'000, 100'000'000) / sparsity.node_entries();
  shape.extents.assign(sparsity.rank - 1, 1);
  std::size_t side = 1;
  while (sparsity.rank > 1 && side * side * (sparsity.rank == 3 ? side : 1) < nodes) ++side;
  for (std::size_t& extent : shape.extents) extent = dice.log_uniform(side * 3 / 4, side * 4 / 3);
  shape.extents.push_back(nodes / shape.size());
}

using Sparsities = std::array<Sparsity, 4>;

constexpr Sparsities plane_stencils{{{Pattern::stencil, 2, 5},
                                     {Pattern::stencil, 2, 9},
                                     {Pattern::stencil, 2, 13},
                                     {Pattern::stencil, 2, 25}}};
constexpr Sparsities solid_stencils{{{Pattern::stencil, 3, 7},
                                     {Pattern::stencil, 3, 7},
                                     {Pattern::stencil, 3, 19},
                                     {Pattern::stencil, 3, 27}}};
// Linear triangles join a node to 6 others, and tetrahedra to about 14.
constexpr Sparsities meshes{
    {{Pattern::mesh, 2, 7}, {Pattern::mesh, 2, 7}, {Pattern::mesh, 3, 15}, {Pattern::mesh, 3, 21}}};
constexpr Sparsities block_matrices{{{Pattern::stencil, 3, 7, 3},
                                     {Pattern::stencil, 3, 27, 3},
                                     {Pattern::mesh, 2, 7, 3},
                                     {Pattern::mesh, 3, 15, 3}}};
// Bilinear and trilinear interpolation, and smoothed aggregation on a grid and on a mesh.
constexpr Sparsities transfers{{{Pattern::stencil, 2, 9, 1, 2, 4},
                                {Pattern::stencil, 3, 27, 1, 2, 8},
                                {Pattern::stencil, 3, 7, 1, 3, 3},
                                {Pattern::mesh, 3, 15, 1, 3, 4}}};

template <const Sparsities& Variants, bool IsRestriction = false>
void draw_on_grid(Dice& dice, Shape& shape, std::size_t variant) {
  draw_sparse(dice, shape, Variants[variant]);
  shape.sparsity.is_restriction = IsRestriction;
}

void draw_power_law(Dice& dice, Shape& shape, std::size_t variant) {
  draw_sparse(dice, shape,
              {.pattern = Pattern::power_law,
               .points = dice.log_uniform(4, 48),
               .has_popular_columns = variant % 2 == 1});
}

/// It has 1, 2, 4 or 8 full rows, and as many full columns.
void draw_arrow(Dice& dice, Shape& shape, std::size_t variant) {
  draw_sparse(dice, shape, {.pattern = Pattern::arrow, .points = 3 + (std::size_t{2} << variant)});
}

void draw_long_rows(Dice& dice, Shape& shape, std::size_t /*variant*/) {
  const std::size_t length = dice.log_uniform(500, 100'000);
  draw_sparse(dice, shape,
              {.pattern = Pattern::long_rows, .points = length, .spread = length * dice.log_uniform(2, 20)});
}

using Types = std::array<Type, 4>;

struct ShapeClass {
  Family family;
  std::string_view name;
  Operation operation;
  Types types;
  DrawSizes* draw;
  std::size_t shapes = 4;
};

constexpr Types blas_types{Type::f32, Type::f64, Type::complex_f32, Type::complex_f64};

constexpr ShapeClass products(std::string_view name, DrawSizes* draw) {
  return {Family::gemm, name, Operation::gemm, blas_types, draw};
}
constexpr ShapeClass on_tensor_cores(std::string_view name, DrawSizes* draw) {
  return {Family::tensor, name, Operation::gemm, {Type::f16, Type::bf16, Type::tf32, Type::f16}, draw};
}
constexpr ShapeClass transforms(std::string_view name, DrawSizes* draw) {
  return {Family::fft, name, Operation::fft, blas_types, draw};
}
constexpr ShapeClass primitive(std::string_view name, Operation operation) {
  return {Family::primitives, name, operation, {Type::u8, Type::u16, Type::f32, Type::u64}, draw_primitive};
}
constexpr ShapeClass statement(std::string_view name, Operation operation, Type type, DrawSizes* draw) {
  return {Family::statements, name, operation, {type, type, type, type}, draw};
}
constexpr ShapeClass reducing(std::string_view name, Operation operation, DrawSizes* draw = draw_rows) {
  return {Family::reductions, name, operation, {Type::f32, Type::f32, Type::f32, Type::f32}, draw};
}
constexpr ShapeClass in_runs(std::string_view name, Operation operation) {
  return {Family::segments, name, operation, {Type::f32, Type::f32, Type::u64, Type::u64}, draw_runs};
}
constexpr ShapeClass in_double(Family family, std::string_view name, Operation operation, DrawSizes* draw,
                               std::size_t shapes = 4) {
  return {family, name, operation, {Type::f64, Type::f64, Type::f64, Type::f64}, draw, shapes};
}
constexpr ShapeClass sparse(std::string_view name, DrawSizes* draw) {
  return in_double(Family::sparse, name, Operation::sparse, draw);
}

constexpr Range general{256, 8192}, single{1, 1}, beside_vector{256, 16384}, narrow{8, 256};

constexpr Range tiled{512, 8192};

constexpr ShapeClass shape_classes[] = {
    products("multiples of 64", draw_product<general, general, general, 64>),
    products("odd sizes", draw_product<general, general, general>),
    products("matrix times vector", draw_product<beside_vector, single, beside_vector>),
    products("vector times matrix", draw_product<single, beside_vector, beside_vector>),
    products("tall and thin", draw_product<Range{two_to(14), two_to(20)}, Range{4, 128}, narrow>),
    products("deep K", draw_product<narrow, narrow, Range{two_to(13), two_to(20)}>),
    products("batched", draw_batched),
    transforms("power of two", draw_line<Range{2, 2}>),
    transforms("factors to 13", draw_line<Range{3, 13}>),
    transforms("factors to 127", draw_line<Range{17, 127}>),
    transforms("larger factors", draw_line<Range{131, two_to(22)}>),
    transforms("2-D transform", draw_grid<2, Range{16, 4096}>),
    transforms("3-D transform", draw_grid<3, Range{8, 256}>),
    primitive("sum", Operation::sum),
    primitive("argmax", Operation::argmax),
    primitive("scan", Operation::scan),
    primitive("copy_if", Operation::copy_if),
    primitive("histogram", Operation::histogram),
    primitive("sort keys", Operation::sort),
    primitive("sort pairs", Operation::sort_pairs),
    statement("half", Operation::half_axpy, Type::f16, draw_statement<1>),
    statement("bytes", Operation::byte_mean, Type::u8, draw_statement<1>),
    statement("random normals", Operation::normals, Type::f32, draw_statement<1>),
    statement("2-D stencil", Operation::stencil, Type::f32, draw_statement<2, Range{256, 32768}>),
    statement("3-D stencil", Operation::stencil, Type::f32, draw_statement<3, Range{32, 1024}>),
    statement("permutation", Operation::permutation, Type::f32, draw_permutation),
    in_runs("reduce by key", Operation::reduce_by_key),
    in_runs("scan by key", Operation::scan_by_key),
    in_runs("segmented sum", Operation::segmented_sum),
    in_runs("unique", Operation::unique),
    in_runs("partition", Operation::partition),
    in_runs("merge keys", Operation::merge),
    in_runs("merge pairs", Operation::merge_pairs),
    reducing("softmax", Operation::softmax),
    reducing("layer norm", Operation::layer_norm),
    reducing("log-sum-exp", Operation::log_sum_exp),
    reducing("axis sums", Operation::axis_sum),
    reducing("distances", Operation::distances, draw_distances),
    in_double(Family::batched, "small Cholesky", Operation::cholesky, draw_small_matrices),
    in_double(Family::batched, "small LU", Operation::lu, draw_small_matrices),
    in_double(Family::cholesky, "large Cholesky", Operation::cholesky, draw_large_matrix, 1),
    in_double(Family::lu, "large LU", Operation::lu, draw_large_matrix, 1),
    sparse("2-D grid", draw_on_grid<plane_stencils>),
    sparse("3-D grid", draw_on_grid<solid_stencils>),
    sparse("3 x 3 blocks", draw_on_grid<block_matrices>),
    sparse("mesh", draw_on_grid<meshes>),
    sparse("power law", draw_power_law),
    sparse("arrow", draw_arrow),
    sparse("long rows", draw_long_rows),
    sparse("prolongation", draw_on_grid<transfers>),
    sparse("restriction", draw_on_grid<transfers, true>),
    on_tensor_cores("tiles of 64", draw_product<tiled, tiled, tiled, 64>),
    on_tensor_cores("aligned rows", draw_product<tiled, tiled, tiled, 8>),
    on_tensor_cores("any rows", draw_product<tiled, tiled, tiled>),
    on_tensor_cores("few rows", draw_few_rows),
    on_tensor_cores("many matrices", draw_tile_batch)};

bool fits(const Shape& shape, std::size_t bytes) {
  const std::size_t size = shape.size() * shape.batch, element = size_of(shape.type);
  if (shape.operation == Operation::gemm) {
    // The largest limit allows 8192^3 multiplications.
    return size / std::ranges::min(shape.extents) * element <= bytes && size <= 128 * bytes;
  }
  if (shape.family == Family::fft) return shape.transform().output_bytes() <= bytes;
  if (shape.family == Family::primitives || shape.family == Family::segments)
    return size * std::max<std::size_t>(element, shape.operation == Operation::sort_pairs ? 4 : 1) <= bytes;
  if (shape.operation == Operation::cholesky || shape.operation == Operation::lu)
    return size * element <= bytes;
  if (shape.family == Family::sparse) return shape.entries() * element <= bytes;
  // No statement's copy has more than 4 bytes an element.
  const std::size_t moved = shape.operation == Operation::distances ? size / shape.extents[2] : size;
  return moved >= statement_size.low && moved <= statement_size.high && 4 * moved <= bytes;
}

std::string to_string(const Sparsity& sparsity) {
  std::string text = ", " + std::to_string(sparsity.points) + " points";
  if (sparsity.pattern == Pattern::mesh) text += ", shuffled by " + std::to_string(sparsity.spread);
  if (sparsity.pattern == Pattern::long_rows) text += " of " + std::to_string(sparsity.spread);
  if (sparsity.coarsening > 1) text += ", 1 in " + std::to_string(sparsity.coarsening);
  return text + (sparsity.has_popular_columns ? ", popular columns" : "");
}

/// Adds the matrices of the families `tensor` and `sparse` to the others that use them.
void share_matrices(std::vector<Shape>& shapes) {
  const std::vector<Shape> drawn = shapes;
  for (const Shape& shape : drawn) {
    if (shape.family == Family::tensor) shapes.emplace_back(shape).family = Family::fused;
  }
  for (const Family family : {Family::analysis, Family::cg}) {
    for (const Shape& shape : drawn) {
      const bool is_definite = shape.sparsity.rank > 1 && shape.sparsity.coarsening == 1;
      if (shape.family == Family::sparse && (family == Family::analysis || is_definite))
        shapes.emplace_back(shape).family = family;
    }
  }
}

}  // namespace

const char* name_of(Family family) {
  constexpr const char* names[] = {"gemm",       "fft",     "primitives", "statements", "segments",
                                   "reductions", "batched", "cholesky",   "lu",         "sparse",
                                   "analysis",   "cg",      "tensor",     "fused"};
  return names[static_cast<int>(family)];
}

std::string to_string(const Shape& shape) {
  std::string text = std::string(shape.class_name) + ": " + name_of(shape.type);
  for (std::size_t d = 0; d < shape.extents.size(); ++d)
    text += (d == 0 ? " " : " x ") + std::to_string(shape.extents[d]);
  if (shape.operation == Operation::gemm)
    text += {' ', shape.transposed_a ? 'T' : 'N', shape.transposed_b ? 'T' : 'N'};
  if (shape.batch != 1) text += ", batch " + std::to_string(shape.batch);
  if (shape.distinct != 0) text += ", " + std::to_string(shape.distinct) + " values";
  if (shape.run != 0)
    text += (shape.is_uneven ? ", uneven runs from " : ", runs of ") + std::to_string(shape.run);
  if (shape.family == Family::reductions) text += ", axis " + std::to_string(shape.axis);
  if (shape.operation == Operation::sparse) text += to_string(shape.sparsity);
  if (shape.family == Family::analysis) text += ", analysis";
  if (shape.family == Family::fused) text += ", GELU";
  if (shape.family == Family::cg) text += ", " + std::to_string(cg_steps) + " steps";
  if (shape.bins != 0) text += ", " + std::to_string(shape.bins) + " bins";
  if (shape.operation == Operation::permutation) {
    text += ", order ";
    for (const std::size_t d : shape.order) text += std::to_string(d);
  }
  return text;
}

std::vector<Shape> draw_shapes(std::uint64_t seed, std::size_t array_mib) {
  if (array_mib < least_array_mib)
    throw std::invalid_argument("the survey needs arrays of " + std::to_string(least_array_mib) + " MiB");
  Dice dice(seed);
  std::vector<Shape> shapes;
  for (const ShapeClass& drawn : shape_classes) {
    std::size_t variants[] = {0, 1, 2, 3};
    for (std::size_t i = 0; i < drawn.shapes; ++i) {
      std::swap(variants[i], variants[dice.uniform(i, 3)]);
      Shape& shape = shapes.emplace_back();
      shape.family = drawn.family;
      shape.class_name = drawn.name;
      shape.operation = drawn.operation;
      shape.type = drawn.types[i];
      shape.seed = dice.bits();
      do drawn.draw(dice, shape, variants[i]);
      while (!fits(shape, array_mib << 20U));
    }
  }
  share_matrices(shapes);
  return shapes;
}

}  // namespace bench::survey
