// Turns a transform along one axis, of any length, into a list of passes.
#pragma once

#include <kiln/algo/scratch.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "algo/fft/pass.hpp"

namespace kiln::detail::fft {

/// An array of the shape (outer, length, stride), to be transformed along the middle axis.
struct TransformAxis {
  std::size_t outer = 1;
  int length = 1;
  int stride = 1;

  [[nodiscard]] std::size_t size() const {
    return outer * static_cast<std::size_t>(length) * static_cast<std::size_t>(stride);
  }
};

/// The kernels of one call. They are all listed and bound before the first is queued, so a lack of memory is
/// found, and the hooks' arrays are copied, before anything is written.
template <class T>
class PassList {
 public:
  /// `input` is what the first kernel loads.
  PassList(const Queue& queue, const Planner& planner, Tables<T>& tables, const Region& input)
      : queue_(queue),
        planner_(planner),
        tables_(tables),
        input_bytes_(input.reinterpreted(1)),
        temporaries_{input, input, input} {}

  /// Adds a forward transform. `source` and `sink` may be the same elements.
  void transform(const TransformAxis& axis, const LoadCallback<T>& source, const StoreCallback<T>& sink) {
    if (!is_smooth(axis.length)) return bluestein(axis, source, sink);
    LoadCallback<T> from = source;
    int span = 1;
    std::size_t temporary = 0;
    for (const int length : planner_.passes(axis.length, axis.stride > 1)) {
      const PassShape shape{axis.length, axis.stride, length, span};
      span *= length;
      if (span == axis.length) return passes_.push_back({axis.size(), shape, from, sink, std::nullopt});
      const Region& between = reserve(temporary ^= 1U, axis.size());
      passes_.push_back({axis.size(), shape, from, P::writer(between, axis.length), std::nullopt});
      from = P::reader(between, axis.length);
    }
  }

  /// Whether `convolve` takes one kernel.
  [[nodiscard]] bool fuses(const TransformAxis& axis) const {
    return is_smooth(axis.length) && axis.length <= planner_.capacity(axis.stride > 1, true);
  }

  /// Adds a forward transform, a product with `spectrum`, a conjugation, and a forward transform again: the
  /// conjugate of a convolution, unscaled. The length must be smooth.
  void convolve(const TransformAxis& axis, const LoadCallback<T>& source, const Region& spectrum,
                const StoreCallback<T>& sink) {
    if (fuses(axis)) {
      return passes_.push_back(
          {axis.size(), {axis.length, axis.stride, axis.length, 1}, source, sink, P::times(spectrum)});
    }
    // A last pass may work in place, and a first pass writes to the other temporary.
    const Region& product = reserve(0, axis.size());
    transform(axis, source, P::before(P::times(spectrum), P::writer(product, axis.length)));
    transform(axis, P::after(P::reader(product, axis.length), P::scaled(1, -1)), sink);
  }

  /// Memory for the caller to keep elements in between axes. It exists once `run` is called.
  const Region& staging(std::size_t size) { return reserve(2, size); }

  /// With `checks_first`, all kernels are built before any runs, so that an error in a hook writes nothing.
  void run(bool checks_first) {
    for (std::size_t i = 0; i < temporaries_.size(); ++i) {
      if (temporary_sizes_[i] != 0)
        temporaries_[i] = algo::scratch_region(queue_, temporary_sizes_[i], sizeof(Complex));
    }
    std::vector<PassLaunch<T>> launches;
    launches.reserve(passes_.size());
    for (const Pass<T>& pass : passes_)
      launches.emplace_back(queue_, planner_, tables_, pass, launches.empty() ? &input_bytes_ : nullptr);
    for (std::size_t i = 1; checks_first && i < launches.size(); ++i) launches[i].check();
    for (const PassLaunch<T>& launch : launches) launch.enqueue();
  }

 private:
  using Complex = std::complex<T>;
  using P = Callbacks<T>;

  const Region& reserve(std::size_t temporary, std::size_t size) {
    temporary_sizes_[temporary] = std::max(temporary_sizes_[temporary], size);
    return temporaries_[temporary];
  }

  /// Since 2 j k = j^2 + k^2 - (k - j)^2, a transform of any length is a convolution between two products
  /// with a chirp, and that can be padded to a power of two.
  void bluestein(const TransformAxis& axis, const LoadCallback<T>& source, const StoreCallback<T>& sink) {
    const auto n = static_cast<std::size_t>(axis.length);
    const std::size_t m = std::bit_ceil(2 * n - 1);
    const MapCallback<T> chirp = P::times(tables_.chirp(n));
    convolve({axis.outer, static_cast<int>(m), axis.stride},
             P::zero_padded(P::after(source, chirp), axis.length), tables_.chirp_spectrum(n, m),
             P::truncated(P::before(P::scaled(1, -1), P::before(chirp, sink)), axis.length));
  }

  const Queue& queue_;
  const Planner& planner_;
  Tables<T>& tables_;
  Region input_bytes_;
  std::vector<Pass<T>> passes_;
  std::array<Region, 3> temporaries_;  ///< Placeholders until `run`.
  std::array<std::size_t, 3> temporary_sizes_{};
};

}  // namespace kiln::detail::fft
