// The search spaces of matrix products.
#include <kiln/algo/gemm.hpp>
#include <kiln/group/matrix_tile.hpp>

#include <random>

#include "algo/gemm/model.hpp"
#include "algo/tuning.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {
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
  return search_space(param<"form">(GemmForm::items), param<"rows">(6, 4, 8, 12, 14),
                      param<"columns">(16, 8, 24, 32, 48, 64), param<"depth">(2, 1, 4),
                      param<"vector_bytes">(64, 32, 16), param<"band">(16, 4, 128))
      .where<"rows", "columns", "vector_bytes">([=](int rows, int columns, int vector_bytes) {
        const int registers = rows * columns * sum_bytes / native_bytes;
        return columns * sum_bytes % vector_bytes == 0 && registers >= 6 && registers <= 28;
      });
}

/// For tensor cores of `half` and TF32, tiles of 4 or 8 teams: the largest that keep the device busy, and
/// half that size.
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

/// The model's own tiles, in steps of other depths too. It starts with the one that the model has chosen.
auto modelled_space(const GemmPolicy& chosen, std::span<const product::TileKind> kinds) {
  using Kind = product::TileKind;
  const auto values = [&](int first, int Kind::* field) {
    Values all;
    for (const Kind& kind : kinds) all = with_default(kind.*field, all);
    return with_default(first, all);
  };
  return search_space(param<"rows">(values(chosen.rows, &Kind::rows)),
                      param<"columns">(values(chosen.columns, &Kind::columns)),
                      param<"depth">(with_default(chosen.depth, {16, 32})),
                      param<"team_rows">(values(chosen.team_rows, &Kind::team_rows)),
                      param<"team_columns">(values(chosen.team_columns, &Kind::team_columns)),
                      param<"stages">(with_default(chosen.stages, {2, 3})))
      .where<"rows", "columns", "team_rows", "team_columns">(
          [=](int rows, int columns, int team_rows, int team_columns) {
            const auto is_it = [&](const auto& tile) {
              return tile.rows == rows && tile.columns == columns && tile.team_rows == team_rows &&
                     tile.team_columns == team_columns;
            };
            return is_it(chosen) || std::ranges::any_of(kinds, is_it);
          });
}

/// For Hopper: the tiles whose sums fit in registers, starting with the one that the model has chosen.
auto pipeline_space(const GemmPolicy& chosen, const product::ElementTraits& traits, const Target& target) {
  const int line = 128 / traits.element_bytes;
  return search_space(param<"form">(GemmForm::pipeline), param<"team_rows">(16),
                      param<"rows">(with_default(chosen.rows, {64, 128, 192, 256})),
                      param<"columns">(with_default(chosen.columns, {64, 128, 192, 256})),
                      param<"depth">(with_default(chosen.depth, {line, 2 * line})),
                      param<"stages">(with_default(chosen.stages, {4, 6, 8})))
      .where<"rows", "columns", "depth", "stages">([=](int rows, int columns, int depth, int stages) {
        return is_usable({GemmForm::pipeline, rows, columns, depth, 16, 0, stages}, traits, target);
      });
}

template <class T>
TuneResult tune_product(TuningRequest request) {
  const Queue& queue = request.queue;
  const std::size_t m = request.shape[0], n = request.shape[1], k = request.shape[2];
  Array<T> a(queue, m * k, uninitialized), b(queue, k * n, uninitialized);
  Array<std::conditional_t<std::integral<T>, SumOf<T>, T>> c(queue, m * n);
  a = small_integers<T>(a.size(), 1);
  b = small_integers<T>(b.size(), 2);
  const auto multiply = [&](const std::optional<GemmPolicy>& policy) {
    return gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n}),
                {.tf32 = request.type == "tf32", .policy = policy});
  };
  const GemmPolicy chosen = multiply(std::nullopt);
  const auto last_rows = c.slice((m - std::min<std::size_t>(m, 32)) * n, m * n);
  request.options.isolation = Isolation::process;  // A large tile may take a driver's compiler minutes.
  request.options.resume = true;
  if (!request.options.trials && !request.options.seconds) {
    request.options.seconds = 60;
    request.options.quick = true;
  }

  const Target target = queue.target();
  const auto traits =
      product::traits_of<T>(target, product::allowed_tensor_cores<T>(request.type == "tf32"), false);
  if (traits.is_modelled(target) && chosen.form == GemmForm::groups) {
    return request.search(modelled_space(chosen, tile_kinds(traits, target)),
                          {{last_rows, last_rows.to_vector()}}, [&] { multiply(std::nullopt); });
  }
  if (chosen.form == GemmForm::pipeline) {
    return request.search(pipeline_space(chosen, traits, target), {{last_rows, last_rows.to_vector()}},
                          [&] { multiply(std::nullopt); });
  }
  // The policy is given, since `gemm` itself would pass over one whose tiles leave some of the device idle.
  const auto search = [&](const auto& space) {
    return request.search(space, {{last_rows, last_rows.to_vector()}}, [&] {
      multiply(tuned_policy(queue, request.record, request.shape, GemmPolicy{}, any_policy));
    });
  };
  return is_cpu(queue) ? search(items_space(sizeof(SumOf<T>), target.vector_bytes))
                       : search(groups_space(sizeof(T), m * n, target.compute_units));
}

}  // namespace

TuneResult tune_gemm(const TuningRequest& request) {
  const std::string& type = request.type;
  if (type == "tf32" && !matrix::uses_tensor_cores<float>(request.queue.target(), TensorCores::tf32)) {
    throw UsageError(
        join("the type tf32 needs NVIDIA's tensor cores of compute capability 8.0 or later, which ",
             device_text(request.queue.device()), " lacks; its products use the records of float"));
  }
  if (type == "int8") return tune_product<std::int8_t>(request);
  if (type == "half") return tune_product<half>(request);
  if (type == "double") return tune_product<double>(request);
  if (type == "complex_float") return tune_product<std::complex<float>>(request);
  if (type == "complex_double") return tune_product<std::complex<double>>(request);
  return tune_product<float>(request);
}

}  // namespace kiln::detail::algo
