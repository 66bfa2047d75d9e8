#include <kiln/algo/histogram.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/sort.hpp>

using namespace kiln;

void call_wrongly([[maybe_unused]] Array<Vec<int, 2>>& pairs, Array<int>& keys,
                  [[maybe_unused]] const Array<int>& fixed) {
  sort(keys);
#ifdef SORT_OF_A_CONST_ARRAY
  // first error: these elements are read-only
  sort_by_key(keys, fixed);
#endif
#ifdef SORT_OF_KEYS_WITH_NO_ORDER
  // first error: pass a comparator
  sort(pairs);
#endif
#ifdef SORT_WITH_A_HOST_COMPARATOR
  // first error: a comparator takes two Val<Key>
  sort(keys, [](int a, int b) { return a < b; });
#endif
#ifdef SCAN_BY_SUBTRACTION
  // first error: the operator must be associative
  inclusive_scan(fixed, keys, std::minus<>());
#endif
#ifdef HISTOGRAM_OF_INTEGERS_WITH_FRACTIONAL_BOUNDS
  // first error: takes integer bounds
  histogram(fixed, keys, -0.5, 4.5);
#endif
}
