// Tunes the attention kernel, and checks the winner against the host. Usage: attention [LENGTH]
#include "attention.hpp"

#include <kiln/kiln.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

using namespace kiln;

namespace {

/// Normal numbers. They repeat after a prime number of them, since drawing millions would take long.
std::vector<half> random_halves(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  std::vector<half> numbers(std::min<std::size_t>(count, 100'003));
  for (half& x : numbers) x = half(normal(engine));
  while (numbers.size() < count) {
    const std::vector<half> again = numbers;
    numbers.insert(numbers.end(), again.begin(), again.end());
  }
  numbers.resize(count);
  return numbers;
}

/// One row of the result in `double`, from its query and the first `seen` keys and values of its head.
std::vector<double> attend(const half* query, const half* keys, const half* values, std::size_t seen,
                           std::size_t width) {
  std::vector<double> row(width);
  double total = 0;
  for (std::size_t j = 0; j < seen; ++j) {
    double score = 0;
    for (std::size_t d = 0; d < width; ++d) score += double{query[d]} * keys[j * width + d];
    const double weight = std::exp(score / std::sqrt(width));
    total += weight;
    for (std::size_t d = 0; d < width; ++d) row[d] += weight * values[j * width + d];
  }
  for (double& x : row) x /= total;
  return row;
}

template <int Width, bool Causal>
bool tune_and_check(const Queue& queue, std::size_t length) {
  // A GPU gets a batch of about 16,384 tokens, each with 2048 numbers in its heads.
  const bool is_gpu = queue.target().kind == DeviceKind::gpu;
  const std::size_t heads = is_gpu ? std::max<std::size_t>(16384 / length, 1) * (2048 / Width) : 2;
  const std::size_t size = heads * length * Width;
  const auto q = random_halves(size, 1), k = random_halves(size, 2), v = random_halves(size, 3);
  const Array<half> queries(queue, q), keys(queue, k), values(queue, v);
  Array<half> out(queue, size);

  // Those that do not fit the device are refused while they are recorded, and the search passes over them.
  const auto space = search_space(param<"teams", 4, 8, 12>(), param<"block", 32, 128, 256>());
  const auto heads_of = [&](auto& array) { return view(array, {heads, length, Width}); };
  const auto make = [&](auto teams, auto block) {
    const std::size_t jobs = heads * ((length - 1) / (16 * teams()) + 1);
    return candidate(attention<Width, Causal, teams(), block()>,
                     grid(Pipeline::grid_size(queue.target(), teams(), jobs)), heads_of(out),
                     heads_of(queries), heads_of(keys), heads_of(values));
  };
  // A CPU's driver takes seconds to build each.
  const TuneResult best = tune(queue, space, make, {.trials = is_gpu ? 9 : 1});
  best.launch();

  const std::vector<half> result = out.to_vector();
  bool is_right = true;
  for (std::size_t row = 0; row < heads * length; row += 1 + heads * length / 50) {
    const std::size_t head = row / length * length * Width;
    const auto expected =
        attend(&q[row * Width], &k[head], &v[head], Causal ? row % length + 1 : length, Width);
    for (std::size_t d = 0; d < Width; ++d)
      is_right = is_right && std::abs(result[row * Width + d] - expected[d]) < 4e-3;
  }
  const double operations = (Causal ? 2.0 : 4.0) * static_cast<double>(size * length);
  std::printf("%d wide%s: %s, %.1f GFLOP/s, %s\n", Width, Causal ? ", causal" : "",
              best.winner().configuration.to_string().c_str(), operations / best.winner().seconds * 1e-9,
              is_right ? "right" : "WRONG");
  return is_right;
}

}  // namespace

int main(int argc, char** argv) {
  const Queue queue;
  const bool is_gpu = queue.target().kind == DeviceKind::gpu;
  long length = is_gpu ? 4000 : 150;
  char* rest = nullptr;
  if (argc > 1) length = std::strtol(argv[1], &rest, 10);
  if (argc > 2 || (rest && *rest != '\0') || length < 1 || length > 100'000) {
    std::fputs("usage: attention [LENGTH], where LENGTH is from 1 to 100000\n", stderr);
    return 2;
  }
  bool is_right = tune_and_check<64, true>(queue, length);
  if (is_gpu) {
    is_right = tune_and_check<64, false>(queue, length) && is_right;
    is_right = tune_and_check<128, true>(queue, length) && is_right;
  }
  return tune_and_check<128, false>(queue, length) && is_right ? 0 : 1;
}
