// Host containers with a traced index.

#include <array>
#include <span>
#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

// The remedy must not make a traced integer pass for a host one.
static_assert(!std::is_convertible_v<Val<int>, int> && !std::is_convertible_v<Val<std::size_t>, std::size_t>);

[[maybe_unused]] void misuse_containers([[maybe_unused]] Span<float> y, [[maybe_unused]] Val<int> n,
                                        [[maybe_unused]] const std::vector<float>& vector,
                                        [[maybe_unused]] const std::array<float, 4>& array,
                                        [[maybe_unused]] const float (&c_array)[4]) {
#ifdef HOST_VECTOR_WITH_A_TRACED_INDEX
  // error from GCC: to index a host container, use k.constants(table) or k.array<T, N>()
  y[0] = vector[n];
#endif
#ifdef HOST_ARRAY_WITH_A_TRACED_INDEX
  // error from GCC: to index a host container, use k.constants(table) or k.array<T, N>()
  y[0] = array[y.size() - 1];
#endif
#ifdef HOST_SPAN_WITH_A_TRACED_INDEX
  // error from GCC: to index a host container, use k.constants(table) or k.array<T, N>()
  y[0] = std::span(vector)[n];
#endif
#ifdef HOST_VECTOR_OF_VALUES_WITH_A_TRACED_INDEX
  // error from GCC: to index a host container, use k.constants(table) or k.array<T, N>()
  std::vector<Val<float>> values(4);
  values.at(n) = y[0];
#endif
#ifdef C_ARRAY_WITH_A_TRACED_INDEX
  // error from GCC: to index a host container, use k.constants(table) or k.array<T, N>()
  y[0] = c_array[n];
#endif
#ifdef C_ARRAY_WITH_A_TRACED_INDEX_CAST_TO_INT
  // first error: if it indexes a host container, use k.constants(table) or k.array<T, N>()
  y[0] = c_array[static_cast<int>(n)];
#endif
}

}  // namespace
