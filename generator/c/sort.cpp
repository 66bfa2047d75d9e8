// Sorts for C. Keys and values with strides go through scratch memory.
#include <kiln/array/sorting.hpp>

#include <optional>

#include "c/handle.hpp"
#include "c/operand.hpp"
#include "c/types.hpp"

namespace kiln::detail::c {
namespace {

sorting::KeyKind kind_of(int type) {
  require_one_of("type", type,
                 {KILN_CHOICE(KILN_INT8), KILN_CHOICE(KILN_UINT8), KILN_CHOICE(KILN_INT16),
                  KILN_CHOICE(KILN_UINT16), KILN_CHOICE(KILN_INT32), KILN_CHOICE(KILN_UINT32),
                  KILN_CHOICE(KILN_INT64), KILN_CHOICE(KILN_UINT64), KILN_CHOICE(KILN_HALF),
                  KILN_CHOICE(KILN_FLOAT), KILN_CHOICE(KILN_DOUBLE), KILN_CHOICE(KILN_BFLOAT16)});
  if (type == KILN_BFLOAT16) return sorting::KeyKind::bfloat16;
  if (type >= KILN_HALF) return sorting::KeyKind::floating;
  const bool is_signed = type == KILN_INT8 || type == KILN_INT16 || type == KILN_INT32 || type == KILN_INT64;
  return is_signed ? sorting::KeyKind::signed_integer : sorting::KeyKind::unsigned_integer;
}

void require_apart(const Operand& keys, const Operand& values) {
  if (!keys.footprint().overlaps(values.footprint())) return;
  // The check needs only the sizes of the types.
  const lazy::ElementType key{{}, nullptr, keys.footprint().element_bytes()};
  const lazy::ElementType value{{}, nullptr, values.footprint().element_bytes()};
  try {
    lazy::require_sortable_pairs(lazy::Term::elements(key, keys.layout(), 1),
                                 lazy::Term::elements(value, values.layout(), 1));
  } catch (const UsageError&) {
    refuse_argument("values", "shares memory with 'keys'; give each its own, or a copy of one");
  }
}

Region dense_elements(const Operand& operand) {
  return operand.is_dense() ? operand.footprint() : operand.gathered();
}

/// `values_at` is null for keys alone.
void sort_vectors(const Queue& queue, int type, int order, std::size_t size, const Place& keys_at,
                  const Place* values_at, std::size_t value_bytes, Events& events) {
  const sorting::KeyKind kind = kind_of(type);
  require_one_of("order", order, {KILN_CHOICE(KILN_ASCENDING), KILN_CHOICE(KILN_DESCENDING)});
  const Operand keys(queue, keys_at, Use::update, bytes_of(type), size);
  std::optional<Operand> values;
  if (values_at != nullptr) {
    if (value_bytes == 0) refuse_argument("value_bytes", "is 0; pass the size of a value, or call kiln_sort");
    require_apart(keys, values.emplace(queue, *values_at, Use::update, value_bytes, size));
  }
  events.around(queue, [&] {
    const Region sorted = dense_elements(keys);
    const std::optional<Region> moved = values ? std::optional(dense_elements(*values)) : std::nullopt;
    sorting::radix_sort(sorted, moved ? &*moved : nullptr, kind,
                        order == KILN_ASCENDING ? SortOrder::ascending : SortOrder::descending);
    if (!keys.is_dense()) keys.scatter(sorted);
    if (values && moved && !values->is_dense()) values->scatter(*moved);
  });
}

}  // namespace
}  // namespace kiln::detail::c

int kiln_sort(KilnHandle* handle, int type, int order, size_t n, _cl_mem* keys, size_t keys_offset,
              ptrdiff_t keys_stride, unsigned wait_count, _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  const Place keys_at{"keys", keys, keys_offset, keys_stride};
  return guarded(__func__,
                 [&] { sort_vectors(queue_of(handle), type, order, n, keys_at, nullptr, 0, events); });
}

int kiln_sort_by_key(KilnHandle* handle, int type, int order, size_t n, _cl_mem* keys, size_t keys_offset,
                     ptrdiff_t keys_stride, size_t value_bytes, _cl_mem* values, size_t values_offset,
                     ptrdiff_t values_stride, unsigned wait_count, _cl_event* const* wait_list,
                     _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  const Place keys_at{"keys", keys, keys_offset, keys_stride};
  const Place values_at{"values", values, values_offset, values_stride};
  return guarded(__func__, [&] {
    sort_vectors(queue_of(handle), type, order, n, keys_at, &values_at, value_bytes, events);
  });
}
