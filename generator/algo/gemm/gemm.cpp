// Runs a matrix product: packs the factors, multiplies them, and adds up split sums.
#include <kiln/algo/gemm.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sizing.hpp>

#include "algo/gemm/finish.hpp"
#include "algo/gemm/groups.hpp"
#include "algo/gemm/items.hpp"
#include "algo/gemm/packing.hpp"
#include "algo/gemm/vectors.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::product {
namespace {

/// The shape of `m` in panels of `width` rows, with no region yet. A repeated matrix is stored once.
Matrices panels_of(const Matrices& m, int width, int step) {
  const Long columns = Long{divide_up(m.columns, step)} * step;
  const Long rows = Long{divide_up(m.rows, width)} * width;
  const bool repeats = m.batch_stride == 0;
  return {.region = nullptr,
          .origin = 0,
          .batches = repeats ? 1 : m.batches,
          .rows = static_cast<int>(rows),
          .columns = static_cast<int>(columns),
          .batch_stride = repeats ? 0 : rows * columns,
          .row_stride = columns,
          .column_stride = width,
          .panel = width};
}

/// Gives `m` its memory.
void place(Matrices& m, std::optional<Region>& scratch, const Queue& queue, std::size_t element_bytes) {
  const double size =
      m.batches * std::max(1.0 * m.rows * static_cast<double>(m.row_stride),
                           m.panel != 0 ? 0 : 1.0 * m.columns * static_cast<double>(m.column_stride));
  if (size > 0x1p50) throw LimitError("gemm: a copy of a factor fits no device; multiply slices of it");
  m.region = &scratch.emplace(algo::scratch_region(queue, static_cast<std::size_t>(size), element_bytes));
}

/// The factor as the product kernel reads it. For tiles, one that overlaps C is always copied first.
template <class T>
Matrices prepared(const Product<T>& product, bool is_right, std::optional<Region>& scratch) {
  const Matrices& m = is_right ? product.problem.b : product.problem.a;
  const int width = is_right ? product.policy.columns : product.policy.rows;
  if (product.policy.form == GemmForm::vectors) return m;
  const bool in_groups = product.policy.form == GemmForm::groups;
  const bool is_overwritten = m.region->overlaps(*product.problem.c.region);
  if constexpr (matrix::WgmmaElement<T>) {
    if (product.policy.form == GemmForm::pipeline) {
      if (!is_overwritten && (!product.policy.pack || !wants_copy(product.problem, is_right, sizeof(T))))
        return m;
      Matrices copy = aligned_copy_of(product.problem, is_right, sizeof(T));
      place(copy, scratch, product.problem.queue(), sizeof(T));
      pack_for_pipeline(product, m, copy);
      return copy;
    }
  }
  if (in_groups && !is_overwritten && (!product.policy.pack || product.traits.moves_in_chunks(m))) return m;
  Matrices panels = panels_of(m, width, product.policy.depth);
  panels.conjugate = in_groups && m.conjugate;  // Teams conjugate what they read.
  place(panels, scratch, product.problem.queue(), in_groups ? sizeof(T) : sizeof(SumOf<T>));
  in_groups ? pack_for_groups(product, m, panels) : pack_for_items(product, m, panels);
  return panels;
}

/// Each element of C is written once, and if a factor overlaps it, only by the last launch.
template <class T>
void launch_product(const Product<T>& product) {
  const Problem& problem = product.problem;
  const GemmPolicy& policy = product.policy;
  if (problem.depth() == 0 || product.has_no_product()) return finish_empty(product);

  std::optional<Region> for_a, for_b, for_sums;
  const Matrices a = prepared(product, false, for_a);
  const Matrices b = prepared(product, true, for_b);
  const Matrices& c = problem.c;
  // Teams store whole runs, so their parts have the tile's width.
  const int rows = std::min(policy.rows, c.rows);
  const int columns = has_teams(policy) ? policy.columns : std::min(policy.columns, c.columns);
  const auto count = static_cast<int>(problem.parts(policy) - policy.unsplit);
  Matrices parts{nullptr, 0, count, rows, columns, Long{rows} * columns, columns, 1};
  const bool reads_c = a.region->overlaps(*c.region) || b.region->overlaps(*c.region);
  const Matrices* const partial = policy.splits > 1 || reads_c ? &parts : nullptr;
  if (partial != nullptr) place(parts, for_sums, problem.queue(), sizeof(SumOf<T>));

  if (has_teams(policy)) multiply_in_groups(product, a, b, partial);
  if (policy.form == GemmForm::items) multiply_in_items(product, a, b, partial);
  if (policy.form == GemmForm::vectors) multiply_vectors(product, partial);
  if (partial != nullptr) finish_parts(product, parts);
}

}  // namespace

template <class T, class Sum>
GemmPolicy multiply(const Views& views, const GemmOptions<Sum>& options, const ErasedSemiring<Sum>* semiring,
                    const Epilogue<Sum>& epilogue) {
  const Problem problem =
      problem_of(views, Complex<T> && options.conjugate_a, Complex<T> && options.conjugate_b);
  if (views.c.size() == 0) return options.policy.value_or(GemmPolicy{});
  if (constexpr int deepest = INT32_MAX / (128 * 128); std::integral<T> && problem.depth() > deepest) {
    throw LimitError(join("gemm: sums of K = ", problem.depth(),
                          " products of bytes may not fit in 32 bits; multiply slices of up to ", deepest));
  }

  const TensorCores allowed =
      semiring != nullptr ? TensorCores::never : allowed_tensor_cores<T>(options.tf32);
  ElementTraits traits = traits_of<T>(problem.queue().target(), allowed, semiring != nullptr);
  // An epilogue may read C, so it must not run in one kernel after another has written some of that.
  traits.may_leave_unsplit = !epilogue && !problem.reads_c();
  Call all(problem.queue(), "gemm");
  all.key(reinterpret_cast<std::uintptr_t>(traits.records.data()));
  GemmPolicy policy;
  const auto run = [&] {
    policy = choose_policy(problem, traits, options.policy, all.target());
    launch_product(
        Product<T>{oriented(problem, policy, traits), options, semiring, epilogue, allowed, traits, policy});
  };
  options.policy ? run() : all.fit_groups(run);
  return policy;
}

template <class T>
using Signature = GemmPolicy(const Views&, const GemmOptions<SumOf<T>>&, const ErasedSemiring<SumOf<T>>*,
                             const Epilogue<SumOf<T>>&);
template Signature<std::int8_t> multiply<std::int8_t>;
template Signature<half> multiply<half>;
template Signature<bfloat16> multiply<bfloat16>;
template Signature<float> multiply<float>;
template Signature<double> multiply<double>;
template Signature<std::complex<float>> multiply<std::complex<float>>;
template Signature<std::complex<double>> multiply<std::complex<double>>;

}  // namespace kiln::detail::product
