#include <kiln/kiln.hpp>

using namespace kiln;

void compute_wrongly([[maybe_unused]] Array<float>& x, [[maybe_unused]] const Array<int>& fixed) {
#ifdef EXPRESSION_THAT_NARROWS
  // first error: cast<T>(expression)
  x = fixed + 1;
#endif
#ifdef EXPRESSION_AS_A_CONDITION
  // first error: reduce it with any or all
  if (x < 0) return;
#endif
#ifdef EXPRESSION_ASSIGNED_TO_A_CONST_ARRAY
  // first error: cannot be assigned to
  fixed += 1;
#endif
#ifdef EXPRESSION_MAPPED_WITH_TOO_FEW_OPERANDS
  // first error: a traced value for each operand
  map([](auto a, auto b, auto c) { return a + b + c; }, x);
#endif
}
