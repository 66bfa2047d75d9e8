// Checks the strided views that are the keys and values of a sort, and writes its results to them.
#include <kiln/array/sorting.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "algo/sort/sort.hpp"
#include "array/term_node.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::lazy {
namespace {

/// Evenly spaced places in a buffer, in bytes and from the lowest up, among which a stored term's elements
/// lie. In one dimension they take all of them.
struct Placement {
  explicit Placement(const Term& term) : width(term.node().type->bytes) {
    const auto& stored = std::get<Stored>(term.node().what);
    std::int64_t stride = 0;
    for (std::size_t d = 0; d < term.shape().size(); ++d) {
      if (term.shape()[d] > 1) stride = std::gcd(stride, stored.strides[d]);
    }
    first = stored.footprint.buffer()->offset_in_root + first_byte(stored.footprint);
    step = std::max<std::size_t>(static_cast<std::size_t>(stride), 1) * width;
    count = (stored.footprint.bytes() - width) / step + 1;
  }

  [[nodiscard]] bool touches(std::size_t begin, std::size_t end) const {
    return end > first && first + std::min((end - 1 - first) / step, count - 1) * step + width > begin;
  }

  std::size_t width;
  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t step = 0;
};

}  // namespace

Assignment writing_back(const Term& target, const Region& sorted) {
  return {Statement::assignment(target, dense_term(*target.node().type, sorted, target.node().shape))};
}

void require_sortable_pairs(const Term& keys, const Term& values) {
  const TermShape& key_shape = keys.node().shape;
  const TermShape& value_shape = values.node().shape;
  if (key_shape.rank > 1 && value_shape.rank > 1 && key_shape != value_shape) {
    throw UsageError(join("sort_by_key was given keys of ", key_shape.text(), " and values of ",
                          value_shape.text(), "; give both one shape"));
  }
  if (!std::get<Stored>(keys.node().what).footprint.overlaps(std::get<Stored>(values.node().what).footprint))
    return;
  const Placement a(keys);
  const Placement b(values);
  // The offsets between keys and values repeat, so testing one period is enough.
  const std::size_t begin = (std::max(a.first, b.first) - a.first) / a.step;
  const std::size_t end = std::min(a.count, begin + 1 + b.step / std::gcd(a.step, b.step));
  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t key = a.first + i * a.step;
    if (b.touches(key, key + a.width)) sorting::refuse_shared_memory();
  }
}

}  // namespace kiln::detail::lazy
