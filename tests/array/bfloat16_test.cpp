#include <kiln/kiln.hpp>

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

namespace kiln::test {

TEST_CASE("arrays of bfloat16 keep the range of float, and are summed in it") {
  const Queue queue;
  const auto floats = [](const Array<bfloat16>& x) {
    const std::vector<bfloat16> host = x.to_vector();
    return std::vector<float>(host.begin(), host.end());
  };
  Array<bfloat16> ones(queue, 1001, bfloat16(1));
  CHECK(sum(ones) == 1001.0F);
  ones = ones * 0x1p100F + ones;
  CHECK(floats(ones) == std::vector(1001, 0x1p100F));

  // The greatest of these have the bits of a half's NaNs.
  Array<bfloat16> keys(queue, {bfloat16(0x1p127), bfloat16(NAN), bfloat16(-0x1p126), bfloat16(0x1p125),
                               bfloat16(INFINITY), bfloat16(1)});
  sort(keys);
  std::vector<float> sorted = floats(keys);
  CHECK(std::isnan(sorted.back()));
  sorted.pop_back();
  CHECK(sorted == std::vector{-0x1p126F, 1.0F, 0x1p125F, 0x1p127F, INFINITY});
}

}  // namespace kiln::test
