#include <kiln/lang/lang.hpp>
#include <kiln/tune/tuned.hpp>

using namespace kiln;

template <class T>
constexpr auto takes_span = kernel("takes_span", [](Builder&, Span<T>) {});

void call_tuned_wrongly(const Queue& queue, Array<float>& a) {
  const auto space = search_space(param<"type", float, int>());
  const auto sound = tuned(queue, "sound", space, [](auto) { return variant(takes_span<float>); });
  sound({1}, a);
#ifdef TUNED_WITH_A_VALUE_FOR_AN_ARRAY
  // first error: argument 1 must be device memory; pass an Array
  sound.launch({1}, 1);
#endif
#ifdef VARIANTS_WITH_DIFFERENT_PARAMETERS
  // first error: same parameter types
  const auto mixed = tuned(queue, "mixed", space,
                           [](auto type) { return variant(takes_span<typename decltype(type)::type>); });
#endif
}
