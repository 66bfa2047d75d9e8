// Multiplies a matrix of 4-bit weights by a vector of bytes, as language models do. Each block of 32 numbers
// has a scale of its own.
#include <kiln/group/async_copy.hpp>
#include <kiln/kiln.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

/// Weight `j` is the low half of byte `j` of `nibbles`, and weight `16 + j` the high half. Each counts from
/// -8.
struct Weights {
  kiln::half scale;
  std::array<std::uint16_t, 8> nibbles;
};
KILN_STRUCT(Weights, scale, nibbles);

struct Activations {
  float scale;
  int sum;  ///< Of the numbers, with which one product makes up for all the weights' offsets.
  std::array<std::uint32_t, 8> numbers;  ///< 32 signed bytes.
};
KILN_STRUCT(Activations, scale, sum, numbers);

using namespace kiln;

namespace {

// A group takes a band of rows, which is whole chunks of 16 bytes. Each work-item takes one block of each
// row.
constexpr int blocks = 172, band = 8, group = 192;
constexpr auto matvec = kernel(
    "matvec", {"y", "matrix", "x"},
    [](Builder& k, Global<float> y, Global<const Weights> matrix, Global<const Activations> x) {
      k.require_local_size(group);
      k.restrict_inputs();
      const auto item = k.local_id<int>(0), block = min(item, blocks - 1);

      // Blocks of 18 bytes would be read in small pieces, so the band passes through local memory.
      constexpr int bytes = band * blocks * sizeof(Weights);
      const auto room = aligned_local<std::uint8_t>(k, bytes);
      const auto first = (matrix + k.group_id(0) * (band * blocks)).reinterpret<std::uint8_t>();
      for (auto i : k.range(16 * item, bytes, 16 * group)) copy_async(k, room + i, first + i);
      commit_copies(k);
      const auto inputs = k.var(x[block]);
      await_copies(k);

      const auto shares = k.local<float>(band * group);
      for (int row = 0; row < band; ++row) {
        const auto& weights = room.reinterpret<Weights>()[row * blocks + block];
        Val<int> sum = -8 * inputs.sum;
        for (int j = 0; j < 8; ++j) {
          const auto nibbles = bit_cast<std::uint32_t>(vload<2>(weights.nibbles, j % 4 * 2)) >> (j / 4 * 4);
          sum = packed_dot(k, bit_cast<Vec<std::uint8_t, 4>>(nibbles & 0x0F0F0F0FU),
                           bit_cast<Vec<std::int8_t, 4>>(inputs.numbers[j]), sum);
        }
        shares[row * group + item] = cast<float>(weights.scale) * inputs.scale * cast<float>(sum);
      }
      k.local_barrier();

      // Sixteen lanes add up a row.
      const auto row = min(item / 16, band - 1);
      auto total = k.var(0.0F, "total");
      for (auto i : k.range(item % 16, blocks, 16)) total += shares[row * group + i];
      const auto lanes = Subgroup::fixed(k);
      for (int distance = 1; distance < 16; distance *= 2) total += lanes.shuffle_xor(total, distance);
      k.if_(item == 16 * row, [&] { y[k.group_id(0) * band + row] = total; });
    });

double product(const Weights& weights, const Activations& inputs) {
  const auto nibbles = std::bit_cast<std::array<std::uint8_t, 16>>(weights.nibbles);
  const auto numbers = std::bit_cast<std::array<std::int8_t, 32>>(inputs.numbers);
  int sum = 0;
  for (std::size_t j = 0; j < 32; ++j) sum += ((nibbles[j % 16] >> (j / 16 * 4) & 15) - 8) * numbers[j];
  return double{weights.scale} * inputs.scale * sum;
}

/// The time of one call, in the fastest of several batches.
double seconds_of(const Queue& queue, const auto& call) {
  const int calls = queue.target().kind == DeviceKind::gpu ? 100 : 1;
  std::chrono::duration<double> best(INFINITY);
  for (int batch = 0; batch < 5; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    queue.finish();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / calls;
}

}  // namespace

int main() {
  const Queue queue;
  const std::size_t rows = queue.target().kind == DeviceKind::gpu ? 32'000 : 1000;
  std::mt19937 engine(1);
  std::uniform_real_distribution<float> scales(0, 0.01F);
  std::vector<Weights> matrix(rows * blocks);
  for (Weights& block : matrix) {
    block.scale = half(scales(engine));
    for (auto& four : block.nibbles) four = static_cast<std::uint16_t>(engine());
  }
  std::vector<Activations> x(blocks);
  for (Activations& block : x) {
    block.scale = scales(engine);
    for (auto& four : block.numbers) four = static_cast<std::uint32_t>(engine());
    for (const auto number : std::bit_cast<std::array<std::int8_t, 32>>(block.numbers)) block.sum += number;
  }

  Array<float> y(queue, rows);
  const Array<Weights> weights(queue, matrix);
  const Array<Activations> inputs(queue, x);
  const auto multiply = queue.compile(matvec);
  const double seconds = seconds_of(queue, [&] { multiply(grid(rows / band * group), y, weights, inputs); });

  // A copy that moves as many bytes reads half of them, and writes the other half.
  const std::size_t bytes = matrix.size() * sizeof(Weights);
  const Array<std::uint32_t> from(queue, bytes / 2 / sizeof(std::uint32_t));
  Array<std::uint32_t> to(queue, from.size());
  const double copy_seconds = seconds_of(queue, [&] { to = from + 0U; });

  const std::vector<float> result = y.to_vector();
  std::size_t wrong = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    double expected = 0;
    for (std::size_t block = 0; block < blocks; ++block)
      expected += product(matrix[row * blocks + block], x[block]);
    wrong += std::abs(result[row] - expected) < 1e-5 ? 0 : 1;
  }
  std::printf("%zu of %zu rows are wrong; the matrix is read at %.1f GB/s, or %.2f of a copy's rate\n", wrong,
              rows, 1e-9 * static_cast<double>(bytes) / seconds, copy_seconds / seconds);
  return wrong == 0 ? 0 : 1;
}
