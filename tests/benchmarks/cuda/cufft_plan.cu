#include "cufft_plan.hpp"

#include <cufft.h>

namespace bench::cuda {
namespace {

std::shared_ptr<cufftHandle> make_plan(const Transform& t) {
  const cufftType kind = t.input == Type::f32           ? CUFFT_R2C
                         : t.input == Type::f64         ? CUFFT_D2Z
                         : t.input == Type::complex_f32 ? CUFFT_C2C
                                                        : CUFFT_Z2Z;
  std::vector<int> lengths(t.lengths.begin(), t.lengths.end());
  cufftHandle plan = 0;
  // With null for the two layouts, the data is dense.
  check(cufftPlanMany(&plan, lengths.size(), lengths.data(), nullptr, 1, product_of(t.lengths), nullptr, 1,
                      t.results(), kind, t.batch),
        "cufftPlanMany");
  return {new cufftHandle(plan), [](const cufftHandle* handle) {
            cufftDestroy(*handle);
            delete handle;
          }};
}

/// Two complex numbers a thread, so that it runs at the speed of memory.
__global__ void multiply(float4* data, const float4* spectrum, unsigned pairs, unsigned period, float scale) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pairs) return;
  const float4 a = data[i], b = spectrum[i % period];
  data[i] = {(a.x * b.x - a.y * b.y) * scale, (a.x * b.y + a.y * b.x) * scale,
             (a.z * b.z - a.w * b.w) * scale, (a.z * b.w + a.w * b.z) * scale};
}

}  // namespace

std::function<void()> plan_cufft(const Transform& transform, const Memory& in, const Memory& out) {
  return [=, plan = make_plan(transform)] {
    const auto execute = [&] {
      if (transform.input == Type::f32) return cufftExecR2C(*plan, in.data<float>(), out.data<float2>());
      if (transform.input == Type::f64) return cufftExecD2Z(*plan, in.data<double>(), out.data<double2>());
      if (transform.input == Type::complex_f32)
        return cufftExecC2C(*plan, in.data<float2>(), out.data<float2>(), CUFFT_FORWARD);
      return cufftExecZ2Z(*plan, in.data<double2>(), out.data<double2>(), CUFFT_FORWARD);
    };
    check(execute(), "cuFFT's transform");
  };
}

std::function<void()> plan_cufft_convolution(const Memory& in, const Memory& spectrum, const Memory& out,
                                             int length) {
  const auto n = static_cast<std::size_t>(length);
  return [=, plan = make_plan({Type::complex_f32, {n}, in.bytes() / sizeof(float2) / n})] {
    const auto pairs = static_cast<unsigned>(in.bytes() / sizeof(float4));
    check(cufftExecC2C(*plan, in.data<float2>(), out.data<float2>(), CUFFT_FORWARD), "cufftExecC2C");
    multiply<<<(pairs + 255) / 256, 256>>>(out.data<float4>(), spectrum.data<float4>(), pairs, length / 2,
                                           1.0F / length);
    check(cufftExecC2C(*plan, out.data<float2>(), out.data<float2>(), CUFFT_INVERSE), "cufftExecC2C");
  };
}

}  // namespace bench::cuda
