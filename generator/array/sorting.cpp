// Checks that two strided views, the keys and values of a sort, share no element.
#include <kiln/array/sorting.hpp>

#include <algorithm>
#include <numeric>

#include "algo/sort/sort.hpp"
#include "array/term_node.hpp"
#include "runtime/memory/buffer.hpp"

namespace kiln::detail::lazy {
namespace {

/// Where the elements of a stored term of one dimension lie in their buffer, in bytes, from the lowest up.
struct Placement {
  explicit Placement(const Term& term) : count(term.size()), width(term.node().type->bytes) {
    const Region& footprint = std::get<Stored>(term.node().what).footprint;
    first = footprint.buffer()->offset_in_root + first_byte(footprint);
    step = count > 1 ? std::max((footprint.bytes() - width) / (count - 1), width) : width;
  }

  [[nodiscard]] bool touches(std::size_t begin, std::size_t end) const {
    return end > first && first + std::min((end - 1 - first) / step, count - 1) * step + width > begin;
  }

  std::size_t count;
  std::size_t width;
  std::size_t first = 0;
  std::size_t step = 0;
};

}  // namespace

void require_separate_elements(const Term& keys, const Term& values) {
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
