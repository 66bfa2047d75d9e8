// Checks a sort's arguments, and puts them in a form that its passes can move.
#include "algo/sort/sort.hpp"

#include <kiln/algo/output.hpp>
#include <kiln/algo/pairs.hpp>
#include <kiln/algo/run.hpp>

#include <limits>

#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::sorting {
namespace {

using Use = ColumnArgument::Use;

void check_pairs(const Region& keys, const Region& values) {
  algo::require_pairs("sort_by_key", keys.size(), values.size());
  if (keys.queue().native_context() != values.queue().native_context()) {
    throw UsageError(join("sort_by_key was given keys on ", device_text(keys.queue().device()),
                          " and values of another context, on ", device_text(values.queue().device()),
                          context_remedy));
  }
  if (keys.overlaps(values)) refuse_shared_memory();
}

PairBytes bytes_of(const Pairs& pairs) {
  return {pairs.keys->element_bytes(), pairs.values != nullptr ? pairs.values->element_bytes() : 0};
}

void write_indices(const Region& indices) {
  Call call(indices.queue(), "sort_indices");
  const ColumnArgument out(call, &indices, Use::write, "indices");
  algo::for_each_index(call, indices.size(), [&](Frame& frame, const Val<std::size_t>& i) {
    out.target(frame).store(i, bits_of_number(i));
  });
}

/// Kernels move elements in units of up to 8 bytes. Adopted host memory may be less aligned, and is copied.
algo::StagedOutput aligned_to_units(const Region& elements) {
  algo::StagedOutput staged(elements.queue(), elements,
                            !is_aligned(elements, unit_of(elements.element_bytes())));
  staged.prepare();
  return staged;
}

// Large values move once: their indices go through the passes in their place.
void sort_units(const Region& keys, const Region* values, FunctionRef<void(const Pairs&)> run_passes) {
  const std::size_t size = keys.size();
  if (values == nullptr || moves_whole(values->element_bytes())) return run_passes({&keys, values});

  const Region indices =
      algo::scratch_region(keys.queue(), size, size > std::numeric_limits<Word>::max() ? 8 : 4);
  const Region gathered = algo::scratch_region(keys.queue(), size, values->element_bytes());
  write_indices(indices);
  run_passes({&keys, &indices});
  gather_values(*values, indices, gathered);
  values->copy_from(gathered);
}

void sort_pairs(const Region& keys, const Region* values, FunctionRef<void(const Pairs&)> run_passes) {
  with_aligned_pairs(keys, values,
                     [&](const Pairs& pairs) { sort_units(*pairs.keys, pairs.values, run_passes); });
}

}  // namespace

void with_aligned_pairs(const Region& keys, const Region* values, FunctionRef<void(const Pairs&)> reorder) {
  if (values != nullptr) check_pairs(keys, *values);
  if (keys.size() < 2) return;
  const auto aligned_keys = aligned_to_units(keys);
  const auto aligned_values = values != nullptr ? std::optional(aligned_to_units(*values)) : std::nullopt;
  reorder({&aligned_keys.region(), aligned_values ? &aligned_values->region() : nullptr});
  aligned_keys.commit();
  if (aligned_values) aligned_values->commit();
}

void gather_values(const Region& values, const Region& indices, const Region& gathered) {
  Call call(indices.queue(), "sort_gather");
  const ColumnArgument in(call, &values, Use::read, "values");
  const ColumnArgument at(call, &indices, Use::read, "indices");
  const ColumnArgument out(call, &gathered, Use::write, "gathered");
  algo::for_each_index(call, indices.size(), [&](Frame& frame, const Val<std::size_t>& i) {
    const auto index = at.source(frame).load(i).number();
    out.target(frame).from(i).copy(frame.builder(), in.source(frame).from(index));
  });
}

void refuse_shared_memory() {
  throw UsageError("sort_by_key was given keys and values that share memory; give a copy of one");
}

DoubleBuffer::DoubleBuffer(const Pairs& pairs)
    : keys_(algo::scratch_region(pairs.keys->queue(), pairs.keys->size(), pairs.keys->element_bytes())),
      from_(pairs),
      to_{&keys_, nullptr} {
  if (pairs.values == nullptr) return;
  to_.values = &values_.emplace(
      algo::scratch_region(pairs.keys->queue(), pairs.values->size(), pairs.values->element_bytes()));
}

void DoubleBuffer::finish() const {
  if (from_.keys != &keys_) return;
  // One kernel for both starts sooner than the driver's two copies.
  Call call(from_.keys->queue(), "sort_copy");
  const MoveArguments move(call, from_, to_);
  constexpr std::size_t group = 256, batch = 8;
  const std::size_t size = from_.keys->size();
  algo::for_each_index(
      call, divide_up(size, group * batch) * group, [&](Frame& frame, const Val<std::size_t>& item) {
        Builder& k = frame.builder();
        const auto [keys, values] = move.source(frame);
        const auto index = [&](std::size_t j) {
          return item / group * (group * batch) + item % group + j * group;
        };
        const auto loaded = algo::tabulate(batch, [&](std::size_t j) {
          const auto i = min(index(j), move.size(frame) - 1U);
          const Bits key = moves_whole(keys.bytes) ? keys.load(i) : Bits();
          const Bits value = moves_whole(values.bytes) ? values.load(i) : Bits();
          return std::pair(Bits{k.var(key.low), k.var(key.high)}, Bits{k.var(value.low), k.var(value.high)});
        });
        for (std::size_t j = 0; j < batch; ++j) {
          k.if_(index(j) < move.size(frame), [&] {
            const auto put = [&](const TargetColumn& to, const SourceColumn& from, const Bits& element) {
              moves_whole(to.bytes) ? to.store(index(j), element)
                                    : to.from(index(j)).copy(k, from.from(index(j)));
            };
            put(move.target(frame).keys, keys, loaded[j].first);
            put(move.target(frame).values, values, loaded[j].second);
          });
        }
      });
}

// Each pass is stable and leaves all pairs in the caller's memory, so a sort may start again after any.

void radix_sort(const Region& keys, const Region* values, KeyKind kind, SortOrder order) {
  sort_pairs(keys, values, [&](const Pairs& pairs) {
    if (values == nullptr && keys.element_bytes() == 1) return counting_sort(*pairs.keys, kind, order);
    Call all(keys.queue(), "radix_sort");
    all.fit_groups([&] { radix_sort(pairs, kind, order, radix_policy(all, keys.size(), bytes_of(pairs))); });
  });
}

void merge_sort(const Region& keys, const Region* values, const Comparison& comparison) {
  sort_pairs(keys, values, [&](const Pairs& pairs) {
    Call all(keys.queue(), "merge_sort");
    all.fit_groups([&] { merge_sort(pairs, comparison, merge_policy(all, keys.size(), bytes_of(pairs))); });
  });
}

void sort_whole(const Region& keys, const Region* values, const Ordering& ordering) {
  if (ordering.comparison) return merge_sort(keys, values, *ordering.comparison);
  radix_sort(keys, values, ordering.kind, ordering.order);
}

}  // namespace kiln::detail::sorting
