#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

[[maybe_unused]] void misuse_values([[maybe_unused]] Span<float> y, [[maybe_unused]] Span<const float> x,
                                    [[maybe_unused]] Constant<int> table, [[maybe_unused]] Val<int> n,
                                    [[maybe_unused]] Val<Vec<float, 4>> v) {
#ifdef FLOAT_STORED_AS_INTEGER
  // first error: this conversion narrows; say so with cast<T>(x)
  n = x[0];
#endif
#ifdef HOST_FRACTION_STORED_AS_INTEGER
  // first error: this conversion narrows
  n = 0.5;
#endif
#ifdef DOUBLE_STORED_AS_FLOAT
  // first error: this conversion narrows
  y[0] = n * 0.5;
#endif
#ifdef NARROWING_COMPOUND_ASSIGNMENT
  // first error: this compound assignment narrows its right side
  n += y.size();
#endif
#ifdef SUM_IN_A_HOST_VARIABLE
  // first error: declare it as auto x = k.var(...)
  float total = 0;
  total += x[0];
#endif
#ifdef STORE_TO_A_CONST_SPAN
  // first error: this is read-only
  x[0] = 1;
#endif
#ifdef STORE_TO_CONSTANT_MEMORY
  // first error: this is read-only
  table[0] = 1;
#endif
#ifdef STORE_TO_A_REPEATED_LANE
  // first error: this is read-only
  v.swizzle<0, 0>() = 1;
#endif
#ifdef FLOATING_INDEX
  // first error: an index must be one integer
  y[x[0]] = 1;
#endif
#ifdef REMAINDER_OF_FLOATS
  // first error: need integers; use fmod
  y[0] = x[0] % 2;
#endif
#ifdef LANE_BEYOND_THE_VECTOR
  // first error: this value has no such lane
  y[0] = v.swizzle<4>();
#endif
#ifdef VECTORS_OF_TWO_LENGTHS
  // error: these vectors differ in length
  v + v.swizzle<0, 1>();
#endif
#ifdef VECTORS_OF_TWO_LANE_TYPES
  // error: these vectors differ in lane type
  v + cast<int>(v);
#endif
#ifdef ARITHMETIC_ON_MASKS
  // error: a mask is not a number
  (v > 0) + (v < 1);
#endif
#ifdef SELECT_IN_THE_ORDER_OF_OPENCL
  // first error: select takes its condition first
  y[0] = select(x[0], x[1], n > 0);
#endif
#ifdef BIT_CAST_BETWEEN_SIZES
  // first error: bit_cast needs two types of one size
  bit_cast<short>(n);
#endif
#ifdef INTEGER_BUILTIN_OF_A_FLOAT
  // error: this function takes integers
  popcount(x[0]);
#endif
#ifdef NATIVE_BUILTIN_OF_A_DOUBLE
  // first error: native_ and half_ functions take float
  native_sin(cast<double>(n));
#endif
}

}  // namespace
