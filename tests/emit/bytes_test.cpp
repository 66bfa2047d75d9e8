// Each kernel's source is pinned here, so g++ and Clang are held to the same bytes at both moments.

#include <array>
#include <cstdint>
#include <limits>
#include <locale>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/first_kernels.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

template <const auto& K, Target For = Target{}>
void check_source(std::string_view after_newline) {
  const std::string expected(after_newline.substr(1));
  constexpr std::string_view baked = source_v<K, For>;
  static_assert(baked.data()[baked.size()] == '\0');  // NOLINT(readability-simplify-subscript-expr)
  CHECK(std::string(baked) == expected);
  CHECK(source(K, For) == expected);
  require_valid(K, For);
}

constexpr Val<float> square(Val<float> x) { return x * x; }

constexpr Val<float> blend(Val<float> a, Val<float> b, Val<float> c) { return a * b + b * c + c * a; }

// Compilers differ in the order of operands and arguments.
constexpr auto operand_order = kernel(
    "operand_order", {"out", "a", "b"},
    [](Builder& k, Global<float> out, Global<const float> a, Global<const float> b) {
      out[k.global_id(1)] = square(a[0] + 1) / square(b[0] + 2) - blend(sin(a[1]), cos(b[1]), a[2] * b[2]);
      out[0] = named("x", a[3]) * named("x", b[3]) + k.local_id<int>(0) * k.group_id<int>(0);
    });

// Constant evaluation elides no return, and run time elides this one.
constexpr Val<int> accumulated(const Val<int>& start, const Val<int>& step) {
  Val<int> sum = start;
  sum += step;
  return sum;
}

// Compilers disagree on whether this one is elided.
constexpr Val<int> doubled_if(bool twice, const Val<int>& x) {
  if (twice) {
    Val<int> doubled = x * 2;
    return doubled;
  }
  Val<int> same = x;
  return same;
}

constexpr Val<int> triangle(Builder& k, const Val<int>& n) {
  auto total = k.var(0, "total");
  for (auto j : k.range(0, n)) total += j;
  return total;
}

constexpr auto elided_moves =
    kernel("elided_moves", {"out", "n"}, [](Builder& k, Global<int> out, Val<int> n) {
      auto a = accumulated(n, doubled_if(true, n));
      auto b = triangle(k, doubled_if(false, a));
      k.if_(a > b, [&] { std::swap(a, b); });
      std::vector<Val<int>> grown;
      for (int i = 1; i <= 3; ++i)
        grown.push_back(a * i + b);  // NOLINT(performance-*): growing it moves values
      std::swap(out[grown[0]], out[grown[1]]);
      out[0] = grown[2];
    });

constexpr auto counted = kernel("counted", {"out", "n"}, [](Builder& k, Global<int> out, Val<int> n) {
  out[0] = static_cast<int>(k.count_operations([&] { out[1] = accumulated(out[2], doubled_if(true, n)); }));
});

constexpr auto control_flow =
    kernel("control_flow", {"data", "n"}, [](Builder& k, Global<int> data, Val<int> n) {
      auto i = k.global_id<int>(0);
      k.if_(i >= n, [&] { k.return_(); });
      auto x = k.var(data[i], "x");
      k.while_([&] { return x > 100; }, [&] { x /= 3; });
      for (auto row : k.range(n, 0, -2).unroll(4).named("row")) {
        auto shared = k.local<int, 16>("shared");
        shared[row & 15] = x;
        k.if_(x == row, [&] { k.continue_(); }).else_([&] {
          k.if_(x < 0, [&] { k.break_(); }).else_([&] { x -= shared[0]; });
        });
      }
      for (auto j : k.range(0, 4).unroll()) data[4 * i + j] = x;
    });

constexpr auto guards = kernel("guards", {"out", "a", "n", "d"},
                               [](Builder& k, Global<int> out, Global<const int> a, Val<int> n, Val<int> d) {
                                 auto i = k.global_id<int>(0);
                                 out[0] = i < n && a[i] > 0;
                                 out[1] = d == 0 || n / d > 1;
                                 out[2] = select(i < n, a[i], 0) + select(i > d, a[i], 1);
                                 auto twice_used = a[i];
                                 out[3] = select(i < n, twice_used * twice_used, n % d);
                                 out[4] = i < n && [&] { return ++out[i] > 0; };
                               });

constexpr auto tidy =
    kernel("tidy", {"out", "reals", "a", "b", "x"},
           [](Builder& k, Global<int> out, Global<float> reals, Val<int> a, Val<int> b, Val<float> x) {
             [[maybe_unused]] auto dead = sin(x) * reals[9];
             auto never_read = k.var(0);
             for (auto j : k.range(0, a)) never_read += j;
             k.if_(k.var(2) > 3, [&] { out[9] = 0; });
             out[0] = (k.var(6) * 7 + 0) * a;
             out[1] = (a * b) + ((a - b) - (a - (b - 1)));
             out[2] = -(-a) * (a + b);
             reals[0] = (k.var(0.1f) + 0.2f) * x * 1 + 0;
             reals[1] = x + (x + 1);
           });

constexpr auto literals = kernel("literals", {"reals", "integers"},
                                 [](Builder&, Global<float> reals, Global<std::int64_t> integers) {
                                   reals[0] *= 0.1;
                                   reals[1] = 1.5;
                                   reals[2] = 1234567;
                                   reals[3] = 1 + 0x1p-23f;
                                   reals[4] = 1.0f / 3;
                                   reals[5] = -std::numeric_limits<float>::infinity();
                                   reals[6] = std::numeric_limits<float>::quiet_NaN();
                                   integers[0] = 1234567;
                                   integers[1] = std::numeric_limits<std::int64_t>::min();
                                 });

constexpr auto signature =
    kernel("signature", [](Builder&, Val<std::size_t>, Val<bool>, Val<half>, Val<Vec<float, 3>>,
                           Global<const int>, Constant<float>, Span<std::uint8_t>, Local<std::int16_t>) {});

constexpr auto vectors = kernel("vectors", {"local", "half", "bytes"},
                                [](Builder& k, Global<Vec<float, 4>> out, Global<const float> packed,
                                   Global<Vec<std::uint8_t, 4>> bytes) {
                                  auto i = k.global_id(0);
                                  auto v = k.var(Val<Vec<float, 4>>(vload<3>(packed + 3 * i), 1), "kernel");
                                  v.swizzle<0, 1>() *= v.z();
                                  out[i] = named("dot", 2 * v);
                                  bytes[i] = select(v > 0, bytes[i], 0);
                                });

constexpr auto by_target = kernel("by_target", {"x"}, [](Builder& k, Global<half> x) {
  const auto factor = k.target().kind == DeviceKind::gpu ? 2 : 3;
  x[0] = x[1] * factor;
});

constexpr auto assembly = kernel("assembly", {"x"}, [](Builder& k, Global<float> x) {
  auto y = k.var(ptx<float>(k, "rsqrt.approx.ftz.f32 %0, %1;", x[0]), "y");
  ptx(k, "add.f32 %0, %0, %1;", ptx_inout(y), 1.0f);
  ptx(k, "st.global.f32 [%0], %1;", x + 1, y);
});

constexpr Target strict_gpu{.kind = DeviceKind::gpu, .fp16 = true, .math = Math::strict};

class DecimalCommas : public std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_CASE("saxpy and partial sums read as if written by hand") {
  check_source<saxpy>(R"cl(
kernel void saxpy(global float* y, ulong y_offset, ulong y_size, global const float* x,
                  ulong x_offset, ulong x_size, float a) {
  y += y_offset;
  x += x_offset;
  const ulong i = get_global_id(0);
  if (i < y_size) {
    y[i] = a * x[i] + y[i];
  }
}
)cl");
  check_source<partial_sums<64, 4>>(R"cl(
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void partial_sums(global float* arg0, global const float* arg1) {
  local float tile[64];
  const int lid = (int)get_local_id(0);
  const int t = (int)get_global_id(0) * 4;
  tile[lid] = arg1[t] + arg1[t + 1] + (arg1[t + 2] + arg1[t + 3]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (lid == 0) {
    float v = 0.0f;
    for (int j = 0; j < 64; ++j) {
      v += tile[j];
    }
    arg0[get_group_id(0)] = v;
  }
}
)cl");
}

TEST_CASE("the order in which operands are recorded does not show") {
  check_source<operand_order>(R"cl(
kernel void operand_order(global float* out, global const float* a, global const float* b) {
  const float t = a[0] + 1.0f;
  const float t1 = b[0] + 2.0f;
  const float t2 = sin(a[1]);
  const float t3 = cos(b[1]);
  const float t4 = a[2] * b[2];
  out[get_global_id(1)] = t * t / (t1 * t1) - (t2 * t3 + t3 * t4 + t4 * t2);
  const float x = a[3];
  const float x1 = b[3];
  out[0] = x * x1 + (float)((int)get_local_id(0) * (int)get_group_id(0));
}
)cl");
}

TEST_CASE("copies and moves do not show, elided or not") {
  check_source<elided_moves>(R"cl(
kernel void elided_moves(global int* out, int n) {
  int total = 0;
  int v = n + n * 2;
  for (int j = 0; j < v; ++j) {
    total += j;
  }
  if (v > total) {
    const int t = v;
    v = total;
    total = t;
  }
  const int t1 = v + total;
  const int t2 = v * 2 + total;
  const int t3 = out[t1];
  out[t1] = out[t2];
  out[t2] = t3;
  out[0] = v * 3 + total;
}
)cl");
}

TEST_CASE("the count of operations leaves out what compilers may elide") {
  check_source<counted>(R"cl(
kernel void counted(global int* out, int n) {
  out[1] = out[2] + n * 2;
  out[0] = 3;
}
)cl");
}

TEST_CASE("control flow, unroll hints and hoisted local memory") {
  check_source<control_flow>(R"cl(
kernel void control_flow(global int* data, int n) {
  local int shared[16];
  const int i = (int)get_global_id(0);
  if (i >= n) {
    return;
  }
  int x = data[i];
  while (x > 100) {
    x /= 3;
  }
  #pragma unroll 4
  for (int row = n; row > 0; row -= 2) {
    shared[row & 15] = x;
    if (x == row) {
      continue;
    } else if (x < 0) {
      break;
    } else {
      x -= shared[0];
    }
  }
  #pragma unroll
  for (int j = 0; j < 4; ++j) {
    data[4 * i + j] = x;
  }
}
)cl");
}

TEST_CASE("loads and divisions stay behind their guards") {
  check_source<guards>(R"cl(
kernel void guards(global int* out, global const int* a, int n, int d) {
  const int i = (int)get_global_id(0);
  out[0] = (int)(i < n && a[i] > 0);
  out[1] = (int)(d == 0 || n / d > 1);
  out[2] = (i < n ? a[i] : 0) + (i > d ? a[i] : 1);
  const bool t = i < n;
  const int t1 = t ? a[i] : 0;
  out[3] = t ? t1 * t1 : n % d;
  bool v = false;
  if (i < n) {
    out[i] += 1;
    v = out[i] > 0;
  }
  out[4] = (int)v;
}
)cl");
}

TEST_CASE("dead code and needless brackets go, integers fold and floats do not") {
  check_source<tidy>(R"cl(
kernel void tidy(global int* out, global float* reals, int a, int b, float x) {
  out[0] = 42 * a;
  out[1] = a * b + (a - b - (a - (b - 1)));
  out[2] = -(-a) * (a + b);
  reals[0] = (0.1f + 0.2f) * x * 1.0f + 0.0f;
  reals[1] = x + (x + 1.0f);
}
)cl");
}

TEST_CASE("literals are exact, stay float and ignore the locale") {
  const std::string in_plain_locale = source(literals);
  const std::locale previous = std::locale::global({std::locale::classic(), new DecimalCommas});
  const std::string with_commas = source(literals);
  std::locale::global(previous);
  CHECK(with_commas == in_plain_locale);
  check_source<literals>(R"cl(
kernel void literals(global float* reals, global long* integers) {
  reals[0] *= 0.1f;
  reals[1] = 1.5f;
  reals[2] = 1234567.0f;
  reals[3] = 1.0000001f;
  reals[4] = 0.33333334f;
  reals[5] = -INFINITY;
  reals[6] = as_float(0x7fc00000U);
  integers[0] = 1234567;
  integers[1] = LONG_MIN;
}
)cl");
}

TEST_CASE("the signature that other hosts rely on") {
  check_source<signature>(R"cl(
kernel void signature(ulong arg0, uchar arg1, ushort arg2, float3 arg3, global const int* arg4,
                      constant float* arg5, global uchar* arg6, ulong arg6_offset,
                      ulong arg6_size, local short* arg7) {
}
)cl");
}

TEST_CASE("vectors, masks and reserved names") {
  check_source<vectors>(R"cl(
kernel void vectors(global float4* local_, global const float* half_, global uchar4* bytes) {
  const ulong i = get_global_id(0);
  float4 kernel_ = (float4)(vload3(0, half_ + 3 * i), 1.0f);
  kernel_.xy *= kernel_.z;
  const float4 dot_ = 2.0f * kernel_;
  local_[i] = dot_;
  const int4 t = kernel_ > 0.0f;
  const uchar4 t1 = any(t) ? bytes[i] : (uchar4)(0);
  bytes[i] = select((uchar4)(0), t1, convert_char4(t));
}
)cl");
}

TEST_CASE("the source follows the target") {
  check_source<by_target>(R"cl(
ushort kiln_half_from_float(float value) {
  ushort bits;
  vstore_half_rte(value, 0, (private half*)&bits);
  return bits;
}

float kiln_half_to_float(ushort bits) {
  return vload_half(0, (private const half*)&bits);
}

kernel void by_target(global ushort* x) {
  x[0] = kiln_half_from_float(kiln_half_to_float(x[1]) * 3.0f);
}
)cl");
  check_source<by_target, strict_gpu>(R"cl(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

kernel void by_target(global half* x) {
  x[0] = (half)((float)x[1] * 2.0f);
}
)cl");
}

TEST_CASE("inline PTX needs a target that has it") {
  CHECK_THROWS_WITH_AS(source(assembly), doctest::Contains("only where k.target().ptx != 0"), UsageError);
  check_source<assembly, Target{.ptx = 90}>(R"cl(
kernel void assembly(global float* x) {
  float t;
  __asm__("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(t) : "f"(x[0]));
  float y = t;
  __asm__ volatile("add.f32 %0, %0, %1;" : "+f"(y) : "f"(1.0f));
  __asm__ volatile("st.global.f32 [%0], %1;" : : "l"((ulong)(x + 1)), "f"(y) : "memory");
}
)cl");
}

}  // namespace kiln::test
