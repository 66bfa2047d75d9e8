#include <kiln/kiln.hpp>

using namespace kiln;

#ifdef A_PARAM_WITH_A_VALUE_TWICE
// first error: lists a value twice
const auto space = search_space(param<"a", 1, 2, 1>());
#endif

#ifdef A_PARAM_BEYOND_AN_INT
// first error: fit in an int
const auto space = search_space(param<"a", 1LL << 40>());
#endif

#ifdef TWO_PARAMS_OF_ONE_NAME
// first error: same name
const auto space = search_space(param<"a", 1>(), param<"a", 2>());
#endif

#ifdef A_CONSTRAINT_THAT_SKIPS_A_PARAM
// first error: one argument for each param
const auto space = search_space(param<"a", 1>(), param<"b", 1>()).where([](int a) { return a > 0; });
#endif

#ifdef CONSTRAINTS_THAT_LEAVE_NOTHING
// first error: reject every configuration
auto best(const Queue& queue, const Candidate& only) {
  const auto space = search_space(param<"a", 1>()).where([](int a) { return a > 1; });
  return tune(queue, space, [&](auto) { return only; });
}
#endif

#ifdef TUNING_WITHOUT_A_CANDIDATE
// first error: must return candidate(
auto best(const Queue& queue) {
  return tune(queue, search_space(param<"a", 1>()), [](auto a) { return a(); });
}
#endif

#ifdef A_CONSTRAINT_ON_AN_UNKNOWN_PARAM
// first error: names a param that the search space lacks
const auto space = search_space(param<"a", 1>()).where<"b">([](int b) { return b > 0; });
#endif
