#include <kiln/kiln.hpp>

using namespace kiln;

#ifdef NATIVE_IF_ON_A_TRACED_VALUE
// first error: k.if_
void body(Global<float> out, Val<float> x) {
  if (x > 0.0f) out[0] = x;
}
#endif

#ifdef NATIVE_LOOP_TO_A_TRACED_BOUND
// first error: k.while_
void body(Builder& k, Global<int> out, Val<int> n) {
  for (int i = 0; i < n; ++i) out[i] = 0;
}
#endif

#ifdef NATIVE_CONDITIONAL_OPERATOR
// first error: select instead of if, while or ?:
void body(Builder& k, Global<int> out, Val<int> n) { out[0] = n > 0 ? 1 : 2; }
#endif

#ifdef MASK_AS_A_CONDITION
// first error: reduce a mask with any(mask) or all(mask)
void body(Builder& k, Val<Vec<int, 4>> v) {
  k.if_(v > 0, [] {});
}
#endif

#ifdef BRANCH_WITH_A_RESULT
// first error: the body of a device branch or loop returns nothing
void body(Builder& k, Global<int> out, Val<int> n) {
  k.if_(n > 0, [&] { return out[0]; });
}
#endif

#ifdef WHILE_WITHOUT_A_LAMBDA
// first error: while_ takes its condition in a lambda
void body(Builder& k, Global<int> out, Val<int> n) {
  k.while_(n > 0, [&] { --n; });
}
#endif
