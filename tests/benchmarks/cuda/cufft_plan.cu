#include "cufft_plan.hpp"

#include <cufft.h>

namespace bench::cuda {
namespace {

std::shared_ptr<cufftHandle> make_plan(const Memory& data, int length) {
  cufftHandle plan = 0;
  check(cufftPlan1d(&plan, length, CUFFT_C2C, static_cast<int>(data.bytes() / sizeof(float2) / length)),
        "cufftPlan1d");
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

std::function<void()> plan_cufft(const Memory& in, const Memory& out, int length) {
  return [=, plan = make_plan(in, length)] {
    check(cufftExecC2C(*plan, in.data<float2>(), out.data<float2>(), CUFFT_FORWARD), "cufftExecC2C");
  };
}

std::function<void()> plan_cufft_convolution(const Memory& in, const Memory& spectrum, const Memory& out,
                                             int length) {
  return [=, plan = make_plan(in, length)] {
    const auto pairs = static_cast<unsigned>(in.bytes() / sizeof(float4));
    check(cufftExecC2C(*plan, in.data<float2>(), out.data<float2>(), CUFFT_FORWARD), "cufftExecC2C");
    multiply<<<(pairs + 255) / 256, 256>>>(out.data<float4>(), spectrum.data<float4>(), pairs, length / 2,
                                           1.0F / length);
    check(cufftExecC2C(*plan, out.data<float2>(), out.data<float2>(), CUFFT_INVERSE), "cufftExecC2C");
  };
}

}  // namespace bench::cuda
