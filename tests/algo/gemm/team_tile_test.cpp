#include <kiln/group/matrix_tile.hpp>
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/array_view.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/validate/validate.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "attention.hpp"

namespace kiln::test {
namespace {

constexpr auto centre = kernel("centre", [](Builder& k, Global<float> x, Global<float> peaks) {
  k.require_local_size(32);
  MatrixTile<half> tile(k, 16, 32);
  tile.load(view<16, 32>(x));
  tile -= tile.reduce_rows() / 32;
  tile = select(tile.column_numbers() >= tile.row_numbers(), fabs(tile), 0);
  tile.store(view<16, 32>(x));
  tile.reduce_columns(Maximum()).store(view<1, 32>(peaks));
});

}  // namespace

TEST_CASE("the manual's tile is reduced, broadcast and masked") {
  std::vector<float> x(512), expected(512), peaks(32);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i * i % 61);
  for (std::size_t row = 0; row < 16; ++row) {
    float mean = 0;
    for (std::size_t j = 0; j < 32; ++j) mean += x[32 * row + j] / 32;
    for (std::size_t j = row; j < 32; ++j) {
      expected[32 * row + j] = std::abs(x[32 * row + j] - mean);
      peaks[j] = std::max(peaks[j], expected[32 * row + j]);
    }
  }
  const Queue queue;
  Array<float> on_device(queue, x), found(queue, 32);
  queue.launch(centre, grid(32), on_device, found);
  CHECK(on_device.to_vector() == expected);
  CHECK(found.to_vector() == peaks);
}

TEST_CASE("a tile repeats a view of one row, and counts booleans") {
  constexpr auto count = kernel("count", [](Builder& k, Global<int> counts, Global<const int> bias) {
    k.require_local_size(32);
    MatrixTile<std::int8_t> tile(k, 16, 16);
    tile.load(view<1, 16>(bias));
    (tile < tile.row_numbers()).reduce_rows().store(view<16, 1>(counts));
  });
  std::vector<int> numbers(16);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Queue queue;
  Array<int> counts(queue, 16);
  queue.launch(count, grid(32), counts, Array<int>(queue, numbers));
  CHECK(counts.to_vector() == numbers);
}

TEST_CASE("attention is right at a length that cuts its tiles, with NaNs beyond it") {
  constexpr std::size_t length = 37, width = 16, size = length * width;
  constexpr auto& small = attention<width, true, 2, 16>;
  std::mt19937 random(5);
  std::normal_distribution<double> normal;
  const Queue queue;
  std::vector<std::vector<half>> inputs(3, std::vector(2 * size, half(NAN)));
  for (auto& input : inputs) std::generate_n(input.begin(), size, [&] { return half(normal(random)); });
  Array<half> out(queue, 2 * size, half(7));
  const Array<half> q(queue, inputs[0]), keys(queue, inputs[1]), v(queue, inputs[2]);
  const auto head = [](auto& array) { return view(array.slice(0, size), {1, length, width}); };
  queue.launch(small, grid(Pipeline::grid_size(queue.target(), 2, 2)), head(out), head(q), head(keys),
               head(v));

  const std::vector<half> result = out.to_vector();
  int wrong = 0;
  for (std::size_t i = 0; i < size; ++i) {
    double sum = 0, total = 0;
    for (std::size_t key = 0; key <= i / width; ++key) {
      double score = 0;
      for (std::size_t d = 0; d < width; ++d)
        score += double{inputs[0][i / width * width + d]} * inputs[1][key * width + d];
      total += std::exp(score / 4);
      sum += std::exp(score / 4) * inputs[2][key * width + i % width];
    }
    wrong += std::abs(result[i] - sum / total) < 3e-3 && result[size + i] == 7 ? 0 : 1;
  }
  CHECK(wrong == 0);

  // On tensor cores, neither the weights nor the reductions pass through local memory.
  const Target hopper{.kind = DeviceKind::gpu, .ptx = 90, .sm_90a = true};
  CHECK(validate(small, hopper).diagnostics.empty());
  CHECK(source(small, hopper).find("partials") == std::string::npos);
  CHECK(source(small).find("partials") != std::string::npos);
}

TEST_CASE("tiles that do not go together are refused") {
  const auto refused = [](const char* message, const auto& body) {
    const auto mixed = kernel("mixed", [&](Builder& k) {
      k.require_local_size(32);
      MatrixTile<half> tile(k, 16, 32);
      body(k, tile);
    });
    CHECK_THROWS_WITH_AS(source(mixed), doctest::Contains(message), UsageError);
  };
  refused("differ in their rows or columns",
          [](Builder& k, auto& tile) { tile += MatrixTile<half>(k, 16, 16); });
  refused("lie differently in the registers",
          [](Builder& k, auto& tile) { tile += MatrixTile<float>(k, 16, 32); });
  refused("smaller than the tile",
          [](Builder& k, auto& tile) { tile.store(view<8, 32>(k.local<float>(512))); });
  refused("reduce that first", [](Builder& /*k*/, auto& tile) {
    auto sums = tile.per_row(0.0F);
    sums += tile;
  });
  refused("as many rows as the product", [](Builder& k, auto& tile) {
    tile.multiply_add(cast<half>(MatrixTile<half>(k, 32, 16)), {aligned_local<half>(k, 512), 32, 1});
  });
  refused("a tile's reduction",
          [](Builder& k, auto& tile) { k.if_(k.local_id(0) < 5, [&] { tile = tile.reduce_rows(); }); });
}

}  // namespace kiln::test
