#include <kiln/kiln.hpp>

using namespace kiln;

struct Unreflected {
  float x;
};

struct Point {
  float x;
  float y;
};
KILN_STRUCT(Point, x, y);

constexpr auto twice = device_function("twice", [](Builder&, Val<int> n) { return 2 * n; });

void misuse_types(Builder& k, Span<const Point> points, Span<const float> x, Val<int> n) {
  k.printf("%d %f\n", twice(k, n), points[0].x + x[0]);
#ifdef SPAN_OF_AN_UNREFLECTED_STRUCT
  // first error: reflect a struct with KILN_STRUCT
  static_cast<void>(sizeof(Span<Unreflected>));
#endif
#ifdef VALUE_OF_AN_UNREFLECTED_STRUCT
  // first error: reflect it first with KILN_STRUCT
  const Val<Unreflected> value;
#endif
#ifdef STORE_TO_A_CONST_FIELD
  // first error: this is read-only
  points[0].x = 1;
#endif
#ifdef STORE_TO_A_CONST_STRUCT
  // first error: this is read-only
  points[0] = Point{1, 2};
#endif
#ifdef ADDITION_TO_A_CONST_SPAN
  // first error: this is read-only
  x[0] += 1;
#endif
#ifdef INCREMENT_OF_A_CONST_SPAN
  // first error: this is read-only
  ++x[0];
#endif
#ifdef STATIC_CAST_TO_A_HOST_NUMBER
  // first error: convert it on the device with cast<T>(x)
  static_cast<void>(static_cast<float>(n));
#endif
#ifdef RANGE_OF_FLOATS
  // first error: k.range counts in integers
  for (auto t : k.range(0.0F, x[0])) n = t;
#endif
#ifdef FUNCTION_WITH_TOO_MANY_ARGUMENTS
  // error: pass the Builder, and one for each parameter
  twice(k, n, n);
#endif
#ifdef FUNCTION_WITH_A_REFERENCE_PARAMETER
  // error: by value or const reference
  device_function("set", [](Builder&, Val<int>& out) { out = 1; })(k, n);
#endif
#ifdef PRINTF_WITH_THE_WRONG_CONVERSION
  // error: a printf conversion does not suit its argument
  k.printf("%d\n", x[0]);
#endif
#ifdef PRINTF_OF_A_LONG_CHARACTER
  // error: %c for an int
  k.printf("%c\n", x.size());
#endif
#ifdef PRINTF_WITH_TOO_FEW_ARGUMENTS
  // error: one argument for each conversion
  k.printf("%d %d\n", n);
#endif
#ifdef PTX_WITH_A_VECTOR
  // error: a PTX operand is a pointer or a scalar
  ptx(k, "", Val<Vec<float, 2>>());
#endif
}
