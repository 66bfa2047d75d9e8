#pragma once

#include <kiln/ir/half.hpp>

#include "program.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace fuzz {

/// The bits of `value` as a `scalar`.
inline std::uint64_t bits_of(double value, Scalar scalar) {
  if (scalar == Scalar::f16) return std::bit_cast<std::uint16_t>(kiln::half(value));
  if (scalar == Scalar::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (scalar == Scalar::f64) return std::bit_cast<std::uint64_t>(value);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
}

/// Choices that depend on the seed alone, which the standard distributions do not promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  int below(int bound) { return static_cast<int>(engine_() % static_cast<std::uint64_t>(bound)); }
  bool one_in(int odds) { return below(odds) == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick(std::vector<T>(choices));
  }

  /// The bits of a number: often a small one or one at an edge, else any.
  std::uint64_t number(Scalar scalar) {
    if (scalar == Scalar::boolean) return engine_() & 1U;
    const int kind = below(10);
    if (kind < 2) return engine_();
    if (kind < 4) return bits_of(below(2), scalar);
    if (!kiln::detail::is_floating(scalar)) {
      const std::uint64_t top = std::uint64_t{1} << (8 * kiln::detail::bytes_of(scalar) - 1);
      return kind == 4 ? pick({top, top - 1, ~std::uint64_t{0}}) : bits_of(below(12) - 3, scalar);
    }
    if (kind == 4 && one_in(2)) return bits_of(pick({-0.0, HUGE_VAL, -HUGE_VAL, std::nan("")}), scalar);
    const double digits = below(20001) - 10000;
    return bits_of(digits * std::pow(10.0, kind == 5 ? below(60) - 30 : -below(5)), scalar);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace fuzz
