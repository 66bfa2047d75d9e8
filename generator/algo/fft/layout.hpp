// How a transform is cut into passes, and how a kernel spreads its work.
#pragma once

#include <kiln/algo/fft.hpp>

#include <bit>
#include <cstddef>
#include <vector>

#include "algo/fft/roots.hpp"

namespace kiln::detail::fft {

inline constexpr std::size_t max_radix = 32;
/// The most points in a line of a CPU's kernel, or of one of several passes.
inline constexpr int longest_line = 4096;
/// Lengths with a larger prime factor go through Bluestein's algorithm.
inline constexpr int max_prime = 127;
/// The width of the vectors in the form for CPUs.
inline constexpr std::size_t simd_bytes = 32;

/// Few and similar factors of `n`, largest first, and at least `count`. Only a prime may exceed `limit`.
std::vector<int> balanced_factors(int n, int limit, std::size_t count = 1);

/// One kernel's share of an axis. An axis of several passes is Stockham's algorithm again, in global memory
/// and with a whole line for a butterfly.
struct PassShape {
  int axis = 1;    ///< The length of the whole axis.
  int stride = 1;  ///< Between the axis's elements.
  int length = 1;  ///< Of this pass's lines.
  int span = 1;    ///< The product of the earlier passes' lengths.
  /// Whether it is the last pass of one transform, a filter, and the first pass of another.
  bool convolves = false;
  /// Whether it is the last pass over a real line that was read in pairs, and stores that line's spectrum.
  bool unpacks = false;
  /// Whether the axis holds real numbers, one to a point. The second half of each of their spectra mirrors
  /// the first, so passes neither compute nor store it.
  bool is_real = false;

  [[nodiscard]] int parts() const { return axis / length; }
  /// The positions in a span, and the parts, whose lines are computed.
  [[nodiscard]] int computed_span() const { return is_real ? span / 2 + 1 : span; }
  [[nodiscard]] int computed_parts() const { return parts() / span * computed_span(); }
  [[nodiscard]] bool loads_real() const { return is_real && span == 1; }
  /// How many of a line's results are stored.
  [[nodiscard]] int results() const { return loads_real() ? length / 2 + 1 : length; }
  [[nodiscard]] int result_span() const { return convolves ? 1 : span; }
  [[nodiscard]] bool loads_across() const { return stride > 1 || length < axis; }
  [[nodiscard]] bool stores_across() const { return stride > 1 || result_span() > 1; }
  /// Whether the second half of a group's lines are the mirror images of the first.
  [[nodiscard]] bool pairs_lines() const { return unpacks && parts() > 1; }

  friend auto operator<=>(const PassShape&, const PassShape&) = default;
};

/// One step of Stockham's algorithm: it joins `radix` transforms of length `span`.
struct Stage {
  int radix = 1;
  int span = 1;
  bool is_across = false;  ///< Whether neighbouring work-items take neighbouring lines, and not butterflies.
};

/// How one kernel transforms lines of one length.
struct KernelLayout {
  std::vector<Stage> stages;
  int items = 1;   ///< Work-items for each line.
  int lines = 1;   ///< Lines for each group.
  int pitch = 1;   ///< Elements of local memory for each line.
  int period = 0;  ///< If not 0, local memory skips an element after this many, to spread over its banks.
  /// If not 0, the first stage is *wide*: its prime is too large for registers. Then `shares` work-items
  /// compute a butterfly, and each of them this many pairs of its results.
  int pairs = 0;
  int shares = 1;
  bool copies_in = false;   ///< Whether the points are first copied to local memory, in their own order.
  bool copies_out = false;  ///< The same for the results.

  /// A point's place in local memory. Only powers of two are padded. There a base and an offset share no
  /// bits, and can be padded apart.
  template <class Index>
  [[nodiscard]] Index padded(const Index& i) const {
    if (period == 0) return i;
    return i + (i >> std::countr_zero(static_cast<unsigned>(period)));
  }
};

/// A policy, for one device and one precision.
struct Planner {
  FftPolicy policy;
  Target target;
  std::size_t element_bytes = 0;  ///< Of a complex number.

  /// Whether passes can take a length as it is, without Bluestein's algorithm.
  [[nodiscard]] bool is_smooth(int n) const;
  /// Whether a work-item holds each butterfly of such a length, as a convolution needs.
  [[nodiscard]] bool fits_registers(int n) const { return wide_primes(n) == 0; }
  /// Whether a pass can have `PassShape::unpacks`.
  [[nodiscard]] bool can_unpack() const { return !policy.simd && target.max_group_size >= 32; }
  /// The length of Bluestein's convolution.
  [[nodiscard]] int padded_length(int n) const;
  /// The length of each kernel's lines; their product is `n`.
  [[nodiscard]] std::vector<int> passes(int n, bool is_strided, bool is_convolution) const;
  [[nodiscard]] KernelLayout layout(const PassShape& shape, std::size_t largest_group) const;

 private:
  /// The longest line that one kernel takes. Strided lines need neighbours to load whole cache sectors.
  [[nodiscard]] int capacity(bool is_strided, bool is_convolution) const;
  [[nodiscard]] std::size_t wide_primes(int n) const;
};

}  // namespace kiln::detail::fft
