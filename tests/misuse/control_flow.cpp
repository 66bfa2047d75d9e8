#include <kiln/kiln.hpp>

using namespace kiln;

#ifdef NATIVE_IF_ON_A_TRACED_VALUE
// first error: k.if_
void body(Global<float> out, Val<float> x) {
  if (x > 0.0f) out[0] = x;
}
#endif
