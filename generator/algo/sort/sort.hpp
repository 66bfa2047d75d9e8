// What the radix sort and the merge sort share.
#pragma once

#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sort.hpp>

#include <optional>
#include <utility>

#include "algo/sort/column.hpp"
#include "algo/sort/policy.hpp"

namespace kiln::detail::sorting {

/// The sorts with a given policy. There are keys, and the values, if any, move whole.
void radix_sort(const Pairs& pairs, KeyKind kind, SortOrder order, const RadixPolicy& policy);
void merge_sort(const Pairs& pairs, const Comparison& comparison, const MergePolicy& policy);

[[noreturn]] void refuse_shared_memory();

/// Checks the pairs, and has `reorder` work on them, or on copies if kernels cannot. One pair is left alone.
void with_aligned_pairs(const Region& keys, const Region* values, FunctionRef<void(const Pairs&)> reorder);

/// Sets `gathered[i]` to `values[indices[i]]`.
void gather_values(const Region& values, const Region& indices, const Region& gathered);

/// The caller's pairs and as much scratch memory. Each pass reads one and writes the other.
class DoubleBuffer {
 public:
  explicit DoubleBuffer(const Pairs& pairs);

  [[nodiscard]] const Pairs& from() const { return from_; }
  [[nodiscard]] const Pairs& to() const { return to_; }
  void swap() { std::swap(from_, to_); }
  /// Leaves what the next pass would read in the caller's memory.
  void finish() const;

 private:
  Region keys_;
  std::optional<Region> values_;
  Pairs from_;
  Pairs to_;
};

/// For keys of one byte that have no values.
void counting_sort(const Region& keys, KeyKind kind, SortOrder order);

}  // namespace kiln::detail::sorting
