#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;

#ifdef BODY_WITHOUT_A_BUILDER
// first error: takes Builder& k as its first parameter
auto faulty = kernel("faulty", [](Global<int>) {});
#endif

#ifdef HOST_TYPE_AS_A_PARAMETER
// first error: write Val<float>, not float
auto faulty = kernel("faulty", [](Builder&, float) {});
#endif

#ifdef AUTO_AS_A_PARAMETER
// first error: spells out its parameter types
auto faulty = kernel("faulty", [](Builder&, auto) {});
#endif

#ifdef BODY_WITH_A_RESULT
// first error: a kernel body returns nothing
auto faulty = kernel("faulty", [](Builder&, Val<int> n) { return n; });
#endif

// What run time refuses with an exception, source_v refuses while compiling.

#ifdef BAKED_ASSIGNMENT_TO_A_CONSTANT
// error: make it with k.var
constexpr auto faulty = kernel("faulty", [](Builder& k, Global<int> out, Val<int> n) {
  Val<int> total = 0;
  total += n;
  out[0] = total;
});
constexpr auto text = source_v<faulty>;
#endif

#ifdef BAKED_NATIVE_BREAK
// error: a native break or return left k.range
constexpr auto faulty = kernel("faulty", [](Builder& k, Global<int> out, Val<int> n) {
  for (auto i : k.range(0, n)) {
    out[i] = 0;
    break;
  }
});
constexpr auto text = source_v<faulty>;
#endif

#ifdef BAKED_VALUE_OUTSIDE_ITS_BLOCK
// error: outside the block that made it
constexpr auto faulty = kernel("faulty", [](Builder& k, Global<int> out, Val<int> n) {
  Val<int>* place = &n;
  k.if_(n > 0, [&] { place = &out[n]; });
  *place = 0;
});
constexpr auto text = source_v<faulty>;
#endif

#ifdef BAKED_VECTOR_GROWN_IN_A_LOOP
// error: destroyed in a deeper block
constexpr auto faulty = kernel("faulty", [](Builder& k, Global<int> out, Val<int> n) {
  std::vector<Val<int>> values;
  values.push_back(n);
  for (auto i : k.range(0, n)) values.push_back(i);
});
constexpr auto text = source_v<faulty>;
#endif
