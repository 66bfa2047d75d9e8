// What the model of a GPU chooses. No kernel runs, so any device can hold the matrices.
#include <doctest/doctest.h>

#include "algo/forms.hpp"
#include "algo/gemm/model.hpp"

namespace kiln::detail::product {
namespace {

constexpr Target hopper{.kind = DeviceKind::gpu,
                        .vendor = Vendor::nvidia,
                        .ptx = 90,
                        .compute_units = 132,
                        .max_group_size = 1024,
                        .local_memory = 49152};

GemmPolicy choice(const Queue& queue, const Target& target, int m, int n, int k) {
  const Region memory(queue, 4, sizeof(float));
  const Problem problem{
      {&memory, 0, 1, m, n, 0, n, 1}, {&memory, 0, 1, m, k, 0, k, 1}, {&memory, 0, 1, n, k, 0, 1, n}};
  ElementTraits traits = traits_of<float>(target, TensorCores::exact, false);
  traits.may_leave_unsplit = true;
  return choose_policy(problem, traits, std::nullopt, target);
}

/// llvmpipe has limits of its own, whatever the target.
bool can_stand_in(const Queue& queue) { return !queue.device().name().starts_with("llvmpipe"); }

TEST_CASE("the model fits tiles to the shape, and splits what would leave compute units idle") {
  const Queue queue;
  CHECK(choice(queue, hopper, 100000, 12, 64).columns == 16);
  if (!can_stand_in(queue)) return;
  const GemmPolicy large = choice(queue, hopper, 8448, 4096, 4096),
                   deep = choice(queue, hopper, 30, 30, 500000);
  CHECK((large.rows == 128 && large.splits == 1));
  CHECK((deep.rows == 32 && deep.splits >= 132));
  // One more row of tiles would take a whole further wave.
  const GemmPolicy beyond = choice(queue, hopper, 8448 + 128, 1024, 4096);
  CHECK((beyond.splits > 1 && beyond.unsplit > 0 && beyond.unsplit % 132 == 0));
}

TEST_CASE("the model keeps to a device's limits") {
  const Queue queue;
  for (const Vendor vendor : {Vendor::amd, Vendor::intel, Vendor::other}) {
    const Target small{.kind = DeviceKind::gpu,
                       .vendor = vendor,
                       .compute_units = 4,
                       .max_group_size = 64,
                       .local_memory = 8192};
    const GemmPolicy p = choice(queue, small, 1000, 1000, 1000);
    CHECK(p.form == GemmForm::groups);
    CHECK(is_usable(p, traits_of<float>(small, TensorCores::exact, false), small));
  }
}

TEST_CASE("on a GPU, a record serves only the shapes close to its own") {
  const Queue queue;
  test::pin(queue, "kiln.gemm_float", Configuration({{"rows", 32}, {"columns", 160}}), {1000, 1000, 1000});
  CHECK(choice(queue, hopper, 1100, 1000, 800).columns == 160);
  CHECK(choice(queue, hopper, 4000, 1000, 1000).columns != 160);
}

}  // namespace
}  // namespace kiln::detail::product
