#pragma once

#include <kiln/runtime/region.hpp>
#include <kiln/tune/layout.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

using Bytes = std::vector<std::byte>;

/// One of the caller's arrays, with contents for it that are held on the host.
struct Output {
  std::string name;
  Region region;
  ElementLayout layout;
  Bytes contents;
};

/// The error allowed in each number of an output.
struct Tolerance {
  double relative = 0;
  /// Smaller numbers are allowed the error of one this large, since they may be what cancellation left.
  double typical_magnitude = 0;
};

/// The tolerance for a launch that should turn `before` into `expected`.
Tolerance tolerance_for(const Output& expected, const Bytes& before, std::optional<double> relative);

/// Describes how `actual` differs from `expected`, or returns nothing if they agree.
std::optional<std::string> difference(const Output& expected, const Bytes& actual, Tolerance tolerance);

/// Other contents for an output. The numbers are small, so that they are harmless as sizes and indices.
Bytes scrambled(const Output& output, unsigned seed);

}  // namespace kiln::detail::tuning
