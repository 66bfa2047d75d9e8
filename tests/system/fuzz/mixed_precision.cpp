// Random chains of `half`, `float` and host numbers must give the bits that C++ gives, where a `half` that
// meets any other number becomes a `float`.
#include <kiln/kiln.hpp>

#include "random.hpp"
#include "settings.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

namespace fuzz {
namespace {

using kiln::half;

/// Applies the chain of `seed` to `x`, which starts as a `half`. It runs on host numbers, values and arrays.
template <class Number>
Number mixed_chain(std::uint64_t seed, Number x, const auto& other_half) {
  Random random(seed);
  const auto step = [&](const auto& y) {
    const int operation = random.below(4);
    if (operation == 0) x = x + y;
    if (operation == 1) x = y - x;
    if (operation >= 2) x = x * y;
  };
  for (int i = 0; i < 5; ++i) {
    // Two halves give a half, so the first operand is the host's. Most of these are beyond a half's range.
    const int kind = random.below(i == 0 ? 2 : 3);
    if (kind == 0)
      step(std::ldexp(1.0F + static_cast<float>(random.below(1000)) / 1000, random.below(50) - 30));
    if (kind == 1) step(random.below(200000) - 100000);
    if (kind == 2) step(other_half);
  }
  return x;
}

TEST_CASE("random chains of half, float and host numbers are rounded as in C++") {
  static_cast<void>(trapping_queue());
  const kiln::Queue queue({.build = {.math = kiln::Math::strict}});
  const std::uint64_t first = setting("KILN_FUZZ_SEED", 0);
  constexpr std::size_t chains = 100;
  const half a(3388), b(0.01);
  const kiln::Array<half> as(queue, 1, a), bs(queue, 1, b);
  const auto all_chains =
      kiln::kernel("chains", [&](kiln::Builder&, kiln::Span<float> wide, kiln::Span<half> narrow,
                                 kiln::Val<half> x, kiln::Val<half> y) {
        for (std::size_t i = 0; i < chains; ++i) {
          // A copy that begins as `x * 1` stands for a `float` of the C++.
          wide[i] = mixed_chain(first + i, x * 1, y);
          narrow[i] = mixed_chain(first + i, x * 1, y);
        }
      });
  kiln::Array<float> wide(queue, chains);
  kiln::Array<half> narrow(queue, chains);
  queue.launch(all_chains, kiln::grid(1), wide, narrow, a, b);
  for (std::size_t i = 0; i < chains; ++i) {
    CAPTURE(first + i);
    const auto expected = mixed_chain<float>(first + i, a, b);
    CHECK(wide[i] == expected);
    CHECK(static_cast<float>(narrow[i]) == static_cast<float>(half(expected)));
    if (i >= 6) continue;
    wide.slice(0, 1) = mixed_chain<kiln::Expression<half>>(first + i, as, bs);
    CHECK(wide[0] == expected);
  }
}

}  // namespace
}  // namespace fuzz
