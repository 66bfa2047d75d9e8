#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/run.hpp"

struct QuantizedBlock {
  kiln::half scale;
  std::array<std::uint8_t, 6> weights;
};
KILN_STRUCT(QuantizedBlock, scale, weights);

namespace kiln::test {

TEST_CASE("a struct's array field gives vectors, whose bytes have dot products of either sign") {
  constexpr auto products = kernel(
      "products", [](Builder& k, Global<int> out, Global<const QuantizedBlock> blocks, Val<int> first) {
        const auto bytes = vload<4>(blocks[1].weights, first);
        const auto numbers = bit_cast<Vec<std::int8_t, 4>>(bytes);
        out[0] = packed_dot(k, bytes, numbers, 1000);
        out[1] = packed_dot(k, bytes, bytes);
        out[2] = packed_dot(k, numbers, numbers);
        const auto copy = blocks[1];
        out[3] = vload<3>(copy.weights, first)[2];
      });
  const Queue queue;
  const Array<QuantizedBlock> blocks(queue, {{half(1), {}}, {half(1), {9, 255, 128, 3, 127, 9}}});
  Array<int> out(queue, 4);
  const std::vector expected{1000 - 255 - 128 * 128 + 9 + 127 * 127, 255 * 255 + 128 * 128 + 9 + 127 * 127,
                             1 + 128 * 128 + 9 + 127 * 127, 3};
  queue.launch(products, grid(1), out, blocks, 1);
  CHECK(out.to_vector() == expected);
  CHECK(source(products).find("vload4(0, &arg1[1].weights") != std::string::npos);
  require_valid(products, {.ptx = 90});
  CHECK(source(products, {.ptx = 90}).find("dp4a.u32.s32") != std::string::npos);

  const auto checked = queue.compile(products, {.checked = true});
  CHECK_THROWS_WITH_AS(checked.launch(grid(1), out, blocks, 3).wait(), doctest::Contains("an array value"),
                       KernelError);
  const auto beyond =
      kernel("beyond", [](Builder&, Global<Vec<std::uint8_t, 4>> to, Global<QuantizedBlock> from) {
        to[0] = vload<4>(from[0].weights, 3);
      });
  CHECK_THROWS_WITH_AS(source(beyond), doctest::Contains("no such element"), UsageError);
}

}  // namespace kiln::test
