#include <kiln/kiln.hpp>

using namespace kiln;

void compute_wrongly([[maybe_unused]] Array<float>& x, [[maybe_unused]] const Array<int>& fixed) {
#ifdef EXPRESSION_THAT_NARROWS
  // first error: cast<T>(expression)
  x = fixed + 1;
#endif
#ifdef FILL_THAT_NARROWS
  // first error: cast<T>(expression)
  Array<int>(x.queue(), 1) = 0.5;
#endif
#ifdef MIN_INTO_A_DEVICE_SCALAR
  // first error: fuse(assign_min(s, x))
  DeviceScalar<float> s(x.queue());
  min(x, s);
#endif
#ifdef ASSIGNMENT_TO_A_GATHER
  // first error: a gather only reads
  auto permuted = gather(x, fixed);
  permuted = x;
#endif
#ifdef ASSIGNMENT_BETWEEN_NAMED_SLICES
  // error: target.write(source)
  auto first = x.slice(0, 1), second = x.slice(1, 2);
  first = second;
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
