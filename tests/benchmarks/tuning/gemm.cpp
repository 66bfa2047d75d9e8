// Tunes the matrix product for a GPU, and stores the winner among the user's records.

#include <kiln/algo/gemm.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>

#include "algo/rehearsal.hpp"

#include <cstdio>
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

template <class T>
void tune_product(const std::string& type, std::size_t m, std::size_t n, std::size_t k, double seconds) {
  const Queue queue;
  const Array<T> a(queue, small_integers<T>(m * k, 1)), b(queue, small_integers<T>(k * n, 2));
  Array<T> c(queue, m * n);
  const auto multiply = [&](const GemmPolicy& policy) {
    gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n}), {.tf32 = type == "tf32", .policy = policy});
  };
  Array<std::uint8_t> scratch(queue, (m + n + 512) * (k + 128) * sizeof(T) + 4096, uninitialized);
  use_scratch(queue, scratch);
  multiply({});
  const auto last_rows = c.slice((m - std::min<std::size_t>(m, 32)) * n, m * n);

  constexpr int depth = sizeof(T) == 2 ? 32 : 8;
  constexpr int most_sums = sizeof(T) <= 4 ? 4096 : 2048;
  const auto space =
      search_space(param<"rows">(128, 256), param<"columns">(128, 256),
                   param<"depth">(2 * depth, depth, sizeof(T) == 2 ? 16 : 32), param<"team_rows">(64, 32),
                   param<"team_columns">(64, 32), param<"stages">(3, 2, 4))
          .template where<"rows", "columns", "team_rows", "team_columns">(
              [](int rows, int columns, int team_rows, int team_columns) {
                const int sums = team_rows * team_columns, teams = rows * columns / sums;
                return sums <= most_sums && 2 * sums >= most_sums && teams >= 4 && teams <= 8;
              });
  const auto make = [&](const Configuration& x) {
    const auto run = [&] {
      multiply({.rows = x["rows"],
                .columns = x["columns"],
                .depth = x["depth"],
                .team_rows = x["team_rows"],
                .team_columns = x["team_columns"],
                .stages = x["stages"]});
    };
    return detail::algo::rehearse(queue, run).with_scratch(scratch);
  };
  const TuneResult best = tune(queue, space, make,
                               {.seconds = seconds,
                                .expected = {Expected(last_rows, last_rows.to_vector())},
                                .poison = false,
                                .progress = true});
  Records().store(queue, "gemm_" + type, {m, n, k}, best);
  std::printf("%s: %.4g ms\n", best.winner().configuration.to_string().c_str(), best.winner().seconds * 1e3);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string type = argc == 6 ? argv[1] : "";
  if (type != "float" && type != "tf32" && type != "half" && type != "double") {
    std::fputs("usage: tune_gemm float|tf32|half|double M N K SECONDS\n", stderr);
    return 2;
  }
  auto* run = &tune_product<float>;
  if (type == "half") run = &tune_product<half>;
  if (type == "double") run = &tune_product<double>;
  run(type, std::stoul(argv[2]), std::stoul(argv[3]), std::stoul(argv[4]), std::stod(argv[5]));
}
