// Multiplies a matrix of 4-bit weights by a vector of bytes, as language models do. Each block of 32 numbers
// has a scale of its own.
#include <kiln/kiln.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

/// Weight `j` is the low half of `nibbles[j]`, and weight `16 + j` the high half. Each counts from -8.
struct Weights {
  kiln::half scale;
  std::array<std::uint8_t, 16> nibbles;
};
KILN_STRUCT(Weights, scale, nibbles);

struct Activations {
  float scale;
  int sum;  ///< Of the numbers, with which one product makes up for all the weights' offsets.
  std::array<std::int8_t, 32> numbers;
};
KILN_STRUCT(Activations, scale, sum, numbers);

using namespace kiln;

namespace {

// A group takes one row, and its work-items take the blocks in turn.
constexpr int group = 32;
constexpr auto matvec =
    kernel("matvec", {"y", "matrix", "x"},
           [](Builder& k, Span<float> y, Span<const Weights> matrix, Span<const Activations> x) {
             k.require_local_size(group);
             k.restrict_inputs();
             const auto row = k.group_id(0);
             auto total = k.var(0.0F, "total");
             for (auto block : k.range(k.local_id(0), x.size(), std::size_t{group})) {
               const auto& weights = matrix[row * x.size() + block];
               const auto& inputs = x[block];
               Val<int> sum = -8 * inputs.sum;
               for (int j = 0; j < 16; j += 4) {
                 const auto nibbles = vload<4>(weights.nibbles, j);
                 sum = packed_dot(k, nibbles & 15, vload<4>(inputs.numbers, j), sum);
                 sum = packed_dot(k, nibbles >> 4, vload<4>(inputs.numbers, 16 + j), sum);
               }
               total += cast<float>(weights.scale) * inputs.scale * cast<float>(sum);
             }
             const auto result = WorkGroup(k).reduce(total);
             k.if_(k.local_id(0) == 0, [&] { y[row] = result; });
           });

double product(const Weights& weights, const Activations& inputs) {
  int sum = 0;
  for (std::size_t j = 0; j < 32; ++j)
    sum += ((weights.nibbles[j % 16] >> (j / 16 * 4) & 15) - 8) * inputs.numbers[j];
  return double{weights.scale} * inputs.scale * sum;
}

}  // namespace

int main() {
  const Queue queue;
  const std::size_t rows = queue.target().kind == DeviceKind::gpu ? 32'000 : 1000, blocks = 172;
  std::mt19937 engine(1);
  std::uniform_real_distribution<float> scales(0, 0.01F);
  std::vector<Weights> matrix(rows * blocks);
  for (Weights& block : matrix) {
    block.scale = half(scales(engine));
    for (auto& pair : block.nibbles) pair = static_cast<std::uint8_t>(engine());
  }
  std::vector<Activations> x(blocks);
  for (Activations& block : x) {
    block.scale = scales(engine);
    for (auto& number : block.numbers) block.sum += number = static_cast<std::int8_t>(engine());
  }

  Array<float> y(queue, rows);
  queue.launch(matvec, grid(rows * group), y, Array<Weights>(queue, matrix), Array<Activations>(queue, x));
  const std::vector<float> result = y.to_vector();
  std::size_t wrong = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    double expected = 0;
    for (std::size_t block = 0; block < blocks; ++block)
      expected += product(matrix[row * blocks + block], x[block]);
    wrong += std::abs(result[row] - expected) < 1e-5 ? 0 : 1;
  }
  std::printf("%zu of %zu rows are wrong\n", wrong, rows);
  return wrong == 0 ? 0 : 1;
}
