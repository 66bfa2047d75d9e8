// Tunes the matrix product on the default device, and stores the winner among the user's records.

#include <kiln/algo/gemm.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>

#include "algo/rehearsal.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>
#include <random>
#include <string>

namespace {

using namespace kiln;

/// Small integers, so that every order of summing gives the same result.
template <class T>
std::vector<T> small_integers(std::size_t count, unsigned seed) {
  std::minstd_rand engine(seed);
  std::vector<T> values(count);
  for (T& x : values) x = static_cast<T>(static_cast<float>(engine() % 7) - 3);
  return values;
}

/// The form for CPUs. A row of a tile is whole vectors, and the sums fill 8 to 28 registers.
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

template <class T>
void tune_product(const std::string& type, std::size_t m, std::size_t n, std::size_t k, double seconds) {
  const Queue queue;
  const Array<T> a(queue, small_integers<T>(m * k, 1)), b(queue, small_integers<T>(k * n, 2));
  Array<T> c(queue, m * n);
  const auto multiply = [&](const std::optional<GemmPolicy>& policy) {
    gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n}), {.tf32 = type == "tf32", .policy = policy});
  };
  multiply(std::nullopt);
  Array<std::uint8_t> scratch(queue, (m + n + 512) * (k + 128) * sizeof(SumOf<T>) + 4096, uninitialized);
  use_scratch(queue, scratch);
  const auto last_rows = c.slice((m - std::min<std::size_t>(m, 32)) * n, m * n);

  const auto search = [&](const auto& space, GemmPolicy (*policy_of)(const Configuration&)) {
    const auto make = [&](const Configuration& x) {
      return detail::algo::rehearse(queue, [&] { multiply(policy_of(x)); }).with_scratch(scratch);
    };
    const TuneResult best = tune(queue, space, make,
                                 {.seconds = seconds,
                                  .expected = {Expected(last_rows, last_rows.to_vector())},
                                  .poison = false,
                                  .progress = true});
    Records().store(queue, "gemm_" + type, {m, n, k}, best);
    std::printf("%s: %.4g ms\n", best.winner().configuration.to_string().c_str(),
                best.winner().seconds * 1e3);
  };
  const Target target = queue.target();
  if (target.kind == DeviceKind::cpu) {
    search(items_space(sizeof(SumOf<T>), target.vector_bytes), [](const Configuration& x) -> GemmPolicy {
      return {.form = GemmForm::items,
              .rows = x["rows"],
              .columns = x["columns"],
              .depth = x["depth"],
              .band = x["band"],
              .vector_bytes = x["vector_bytes"]};
    });
  } else {
    search(groups_space(sizeof(T), m * n, target.compute_units), [](const Configuration& x) -> GemmPolicy {
      return {.rows = x["rows"],
              .columns = x["columns"],
              .depth = x["depth"],
              .team_rows = x["team_rows"],
              .team_columns = x["team_columns"],
              .stages = x["stages"]};
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, decltype(&tune_product<float>)> tuners{
      {"half", tune_product<half>},
      {"tf32", tune_product<float>},
      {"float", tune_product<float>},
      {"double", tune_product<double>},
      {"complex_float", tune_product<std::complex<float>>},
      {"complex_double", tune_product<std::complex<double>>}};
  if (argc != 6 || !tuners.contains(argv[1])) {
    std::fputs("usage: tune_gemm half|tf32|float|double|complex_float|complex_double M N K SECONDS\n",
               stderr);
    return 2;
  }
  try {
    tuners.at(argv[1])(argv[1], std::stoul(argv[2]), std::stoul(argv[3]), std::stoul(argv[4]),
                       std::stod(argv[5]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tune_gemm: %s\n", error.what());
    return 1;
  }
}
