// Runs a matrix product: packs the factors, multiplies them, and adds up split sums.
#include <kiln/algo/gemm.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/group/work_group.hpp>

#include "algo/gemm/groups.hpp"
#include "algo/gemm/items.hpp"
#include "algo/gemm/vectors.hpp"

namespace kiln::detail::product {
namespace {

template <class T>
ElementTraits traits_of(const Target& target, TensorCores allowed, bool has_semiring) {
  const bool on_tensor_cores = matrix::uses_tensor_cores<T>(target, allowed);
  std::string_view records = "kiln.gemm_half";
  if (std::same_as<T, float>) records = on_tensor_cores ? "kiln.gemm_tf32" : "kiln.gemm_float";
  if (std::same_as<T, double>) records = "kiln.gemm_double";
  if (Complex<T>) records = sizeof(T) == 8 ? "kiln.gemm_complex_float" : "kiln.gemm_complex_double";
  return {records, sizeof(T), sizeof(SumOf<T>), on_tensor_cores, !Complex<T> && !has_semiring, has_semiring};
}

/// The shape of `m` in panels of `width` rows, with no region yet. A repeated matrix is stored once.
Matrices panels_of(const Matrices& m, int width, int step) {
  const Long columns = divide_up(m.columns, step) * step;
  const Long rows = divide_up(m.rows, width) * width;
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
  const double size = 1.0 * m.batches * m.rows * m.columns;
  if (size > 0x1p50) throw LimitError("gemm: a copy of a factor fits no device; multiply slices of it");
  m.region = &scratch.emplace(algo::scratch_region(queue, static_cast<std::size_t>(size), element_bytes));
}

/// The factor as the product kernel reads it. For tiles, one that overlaps C is always copied first.
template <class T>
Matrices prepared(const Product<T>& product, const Matrices& m, int width, std::optional<Region>& scratch) {
  if (product.policy.form == GemmForm::vectors) return m;
  const bool in_groups = product.policy.form == GemmForm::groups;
  const bool is_overwritten = m.region->overlaps(*product.problem.c.region);
  if (in_groups && !is_overwritten && (!product.policy.pack || is_copyable(product, m))) return m;
  Matrices panels = panels_of(m, width, product.policy.depth);
  place(panels, scratch, product.problem.queue(), in_groups ? sizeof(T) : sizeof(SumOf<T>));
  in_groups ? pack_for_groups(product, m, panels) : pack_for_items(product, m, panels);
  return panels;
}

/// Adds up the splits in a fixed order and writes C. With no `partial`, the sums are empty.
template <class T>
void finish(const Product<T>& product, const Matrices* partial) {
  using Sum = SumOf<T>;
  const Matrices& c = product.problem.c;
  Call call = product.call("gemm_finish");
  const ResultWriter<T> result(call, product, true);
  const auto rows = call.value(c.rows, "m"), columns = call.value(c.columns, "n");
  const auto splits = call.value(product.policy.splits, "splits");
  call.key(partial != nullptr);
  const auto parts =
      partial != nullptr ? std::make_unique<MatrixInput<Sum>>(call, *partial, "partial") : nullptr;
  const auto size = static_cast<std::size_t>(Long{c.batches} * c.rows * c.columns);
  // A matrix times a vector may have few sums, each in hundreds of parts. Then a group shares each sum.
  const GemmPolicy& policy = product.policy;
  const int lanes =
      parts && policy.form == GemmForm::vectors && policy.splits >= 32 ? std::min(policy.group, 64) : 1;
  call.key(lanes);
  const auto finish_element = [&](Frame& f, const Val<std::size_t>& index) {
    Builder& k = f.builder();
    const auto id = cast<Long>(index);
    const auto line = id / f.value(columns);
    const GemmIndex at{cast<int>(line / f.value(rows)), cast<int>(line % f.value(rows)),
                       cast<int>(id % f.value(columns))};
    auto sum = k.var(product.zero());
    if (parts) {
      const Val<int> first = lanes > 1 ? k.local_id<int>(0) : Val<int>(0);
      for (auto split : k.range(first, f.value(splits), lanes)) {
        sum = product.add(sum, *parts->address(f, {at.batch * f.value(splits) + split, at.row, at.column}));
      }
    }
    if (lanes == 1) return result.store(f, {{at, sum}});
    sum = WorkGroup(k).reduce(sum, [&](const Val<Sum>& x, const Val<Sum>& y) { return product.add(x, y); });
    k.if_(k.local_id(0) == 0, [&] { result.store(f, {{at, sum}}); });
  };
  if (lanes == 1) return algo::for_each_index(call, size, finish_element, 64);
  call.launch_by_key(grid(size * static_cast<std::size_t>(lanes)), [&](Frame& f) {
    f.builder().require_local_size(lanes);
    finish_element(f, f.builder().group_id(0));
  });
}

/// Only the last launch writes C.
template <class T>
void launch_product(const Product<T>& product) {
  const Problem& problem = product.problem;
  const GemmPolicy& policy = product.policy;
  if (problem.depth() == 0 || product.has_no_product()) return finish(product, nullptr);

  std::optional<Region> for_a, for_b, for_sums;
  const Matrices a = prepared(product, problem.a, policy.rows, for_a);
  const Matrices b = prepared(product, problem.b, policy.columns, for_b);
  const Matrices& c = problem.c;
  Matrices parts{nullptr,   0, c.batches * policy.splits, c.rows, c.columns, Long{c.rows} * c.columns,
                 c.columns, 1};
  const bool reads_c = a.region->overlaps(*c.region) || b.region->overlaps(*c.region);
  const Matrices* const partial = policy.splits > 1 || reads_c ? &parts : nullptr;
  if (partial != nullptr) place(parts, for_sums, problem.queue(), sizeof(SumOf<T>));

  if (policy.form == GemmForm::groups) multiply_in_groups(product, a, b, partial);
  if (policy.form == GemmForm::items) multiply_in_items(product, a, b, partial);
  if (policy.form == GemmForm::vectors) multiply_vectors(product, partial);
  if (partial != nullptr) finish(product, partial);
}

}  // namespace

template <class T, class Sum>
GemmPolicy multiply(const Views& views, const GemmOptions<Sum>& options, const ErasedSemiring<Sum>* semiring,
                    const Epilogue<Sum>& epilogue) {
  const Problem problem =
      problem_of(views, Complex<T> && options.conjugate_a, Complex<T> && options.conjugate_b);
  if (views.c.size() == 0) return options.policy.value_or(GemmPolicy{});

  TensorCores allowed = options.tf32 ? TensorCores::tf32 : TensorCores::exact;
  if (std::same_as<T, double>) allowed = TensorCores::fp64;
  if (semiring != nullptr) allowed = TensorCores::never;
  const ElementTraits traits = traits_of<T>(problem.queue().target(), allowed, semiring != nullptr);
  Call all(problem.queue(), "gemm");
  all.key(reinterpret_cast<std::uintptr_t>(traits.records.data()));
  GemmPolicy policy;
  const auto run = [&] {
    policy = choose_policy(problem, traits, options.policy, all.target());
    const Problem oriented = policy.form == GemmForm::vectors ? problem.upright() : problem;
    launch_product(Product<T>{oriented, options, semiring, epilogue, allowed, traits, policy});
  };
  options.policy ? run() : all.fit_groups(run);
  return policy;
}

template <class T>
using Signature = GemmPolicy(const Views&, const GemmOptions<SumOf<T>>&, const ErasedSemiring<SumOf<T>>*,
                             const Epilogue<SumOf<T>>&);
template Signature<half> multiply<half>;
template Signature<float> multiply<float>;
template Signature<double> multiply<double>;
template Signature<std::complex<float>> multiply<std::complex<float>>;
template Signature<std::complex<double>> multiply<std::complex<double>>;

}  // namespace kiln::detail::product
