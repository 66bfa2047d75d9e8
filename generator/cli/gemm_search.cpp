#include "cli/algorithm_searches.hpp"

#include <kiln/algo/gemm.hpp>
#include <kiln/group/matrix_tile.hpp>

#include <algorithm>
#include <map>
#include <random>

#include "algo/gemm_policy.hpp"
#include "cli/policy_search.hpp"
#include "runtime/text.hpp"

namespace kiln::cli {
namespace {

/// Small integers, so that every order of summing gives the same result.
template <class T>
std::vector<T> small_integers(std::size_t count, unsigned seed) {
  std::minstd_rand engine(seed);
  std::vector<T> values(count);
  for (T& x : values) x = static_cast<T>(static_cast<float>(engine() % 7) - 3);
  return values;
}

/// The form for CPUs. A row of a tile is whole vectors, and the sums fill 6 to 28 registers.
auto items_space(int sum_bytes, int native_bytes) {
  return search_space(param<"form">(static_cast<int>(GemmForm::items)), param<"rows">(6, 4, 8, 12, 14),
                      param<"columns">(16, 8, 24, 32, 48, 64), param<"depth">(2, 1, 4),
                      param<"vector_bytes">(64, 32, 16), param<"band">(16, 4, 128))
      .where<"rows", "columns", "vector_bytes">([=](int rows, int columns, int vector_bytes) {
        const int registers = rows * columns * sum_bytes / native_bytes;
        return columns * sum_bytes % vector_bytes == 0 && registers >= 6 && registers <= 28;
      });
}

/// The form for GPUs, with tiles of 4 or 8 teams: the largest that keep the device busy, and half that size.
auto groups_space(int element_bytes, std::size_t area, int compute_units) {
  const int depth = element_bytes == 2 ? 32 : 8;
  const int most_sums = 16384 / std::max(element_bytes, 4);
  const int largest =
      static_cast<int>(std::clamp<std::size_t>(area * 4 / 3 / static_cast<std::size_t>(compute_units),
                                               64 * 64, static_cast<std::size_t>(8 * most_sums)));
  return search_space(param<"rows">(128, 64, 256), param<"columns">(128, 64, 256),
                      param<"depth">(2 * depth, depth, 4 * depth), param<"team_rows">(64, 32),
                      param<"team_columns">(64, 32), param<"stages">(3, 2, 4))
      .where<"rows", "columns", "team_rows", "team_columns">(
          [=](int rows, int columns, int team_rows, int team_columns) {
            const int sums = team_rows * team_columns, tile = rows * columns;
            return sums <= most_sums && tile >= 4 * sums && tile <= 8 * sums && tile <= largest &&
                   4 * tile > largest;
          });
}

template <class T, bool Tf32 = false>
TuneResult search_product(const Queue& queue, const ProblemShape& shape, TuneOptions options) {
  const std::size_t m = shape[0], n = shape[1], k = shape[2];
  Array<T> a(queue, m * k, uninitialized), b(queue, k * n, uninitialized), c(queue, m * n);
  a = small_integers<T>(a.size(), 1);
  b = small_integers<T>(b.size(), 2);
  const auto multiply = [&](const std::optional<GemmPolicy>& policy) {
    gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n}), {.tf32 = Tf32, .policy = policy});
  };
  multiply(std::nullopt);
  const auto last_rows = c.slice((m - std::min<std::size_t>(m, 32)) * n, m * n);
  options.expected = {Expected(last_rows, last_rows.to_vector())};
  if (!options.trials) options.seconds = 60;

  const std::size_t scratch_bytes = (m + n + 512) * (k + 128) * sizeof(SumOf<T>) + 4096;
  const Target target = queue.target();
  const auto with_policy = [&](const Configuration& x) { multiply(detail::product::configured({}, x)); };
  const auto search = [&](const auto& space) {
    return search_policies(queue, space, options, scratch_bytes, with_policy);
  };
  return is_cpu(queue) ? search(items_space(sizeof(SumOf<T>), target.vector_bytes))
                       : search(groups_space(sizeof(T), m * n, target.compute_units));
}

}  // namespace

AlgorithmSearch gemm_search(const Device& device, const std::string& type, std::size_t m, std::size_t n,
                            std::size_t k) {
  const std::map<std::string, decltype(&search_product<float>)> searches{
      {"half", search_product<half>},
      {"tf32", search_product<float, true>},
      {"float", search_product<float>},
      {"double", search_product<double>},
      {"complex_float", search_product<std::complex<float>>},
      {"complex_double", search_product<std::complex<double>>}};
  const auto found = searches.find(type);
  if (found == searches.end()) {
    throw UsageError("gemm has no --type '" + type +
                     "'; give half, tf32, float, double, complex_float or complex_double");
  }
  if (type == "tf32" && !detail::matrix::uses_tensor_cores<float>(device.target(), TensorCores::tf32)) {
    throw UsageError("--type tf32 needs NVIDIA's tensor cores of compute capability 8.0 or later, which " +
                     detail::device_text(device) + " lacks; its products use the records of --type float");
  }
  const ProblemShape shape{m, n, k};
  return {"gemm", "gemm_" + type, shape,
          [=, run = found->second](const Queue& queue, const TuneOptions& options) {
            return run(queue, shape, options);
          }};
}

}  // namespace kiln::cli
