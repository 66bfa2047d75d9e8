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

/// What the points along an axis are. Of a real line's spectrum, only the first half is stored.
enum class LineKind : std::uint8_t { complex, real, real_in_pairs };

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
  void transform(const TransformAxis& axis, const LoadCallback<T>& source, const StoreCallback<T>& sink,
                 LineKind kind = LineKind::complex) {
    const bool unpacks = kind == LineKind::real_in_pairs;
    if (planner_.is_smooth(axis.length)) {
      std::vector<PassShape> shapes = shapes_for(axis, planner_.passes(axis.length, axis.stride > 1, false));
      for (PassShape& shape : shapes) shape.is_real = kind == LineKind::real;
      shapes.back().unpacks = unpacks;
      return add(axis, shapes, source, sink);
    }
    if (!unpacks)
      return bluestein(axis, source, sink, kind == LineKind::real ? axis.length / 2 + 1 : axis.length);
    // The convolution's last pass reads the first temporary, if any.
    const Region& packed = reserve(1, axis.size());
    bluestein(axis, source, P::writer(packed, axis.length), axis.length);
    add(axis, {{axis.length, 1, 1, axis.length, false, true}}, P::reader(packed, axis.length), sink);
  }

  [[nodiscard]] bool can_convolve(const TransformAxis& axis) const {
    return planner_.is_smooth(axis.length) && planner_.fits_registers(axis.length);
  }

  /// Adds a forward transform, a product with `spectrum`, a conjugation, and a forward transform again: the
  /// conjugate of a convolution, unscaled. The way back takes the lengths in reverse, so that its first pass
  /// has the points that the last pass of the way there has just computed.
  void convolve(const TransformAxis& axis, const LoadCallback<T>& source, const Region& spectrum,
                const StoreCallback<T>& sink) {
    const std::vector<int> lengths = planner_.passes(axis.length, axis.stride > 1, true);
    std::vector<PassShape> shapes = shapes_for(axis, lengths);
    shapes.back().convolves = true;
    const std::vector<PassShape> back = shapes_for(axis, {lengths.rbegin(), lengths.rend()});
    shapes.insert(shapes.end(), back.begin() + 1, back.end());
    add(axis, shapes, source, sink, &spectrum);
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

  static std::vector<PassShape> shapes_for(const TransformAxis& axis, const std::vector<int>& lengths) {
    int span = 1;
    return tabulate(lengths.size(), [&](std::size_t i) {
      return PassShape{axis.length, axis.stride, lengths[i], std::exchange(span, span * lengths[i])};
    });
  }

  /// Between the passes, the points go back and forth between two temporaries, and end in the first.
  void add(const TransformAxis& axis, const std::vector<PassShape>& shapes, LoadCallback<T> source,
           const StoreCallback<T>& sink, const Region* spectrum = nullptr) {
    std::size_t left = shapes.size();
    for (const PassShape& shape : shapes) {
      const auto filter = shape.convolves ? std::optional(P::times(*spectrum)) : std::nullopt;
      if (--left == 0) return passes_.push_back({axis.size(), shape, source, sink, filter});
      const Region& between = reserve((left - 1) % 2, axis.size());
      passes_.push_back({axis.size(), shape, source, P::writer(between, axis.length), filter});
      source = P::reader(between, axis.length);
    }
  }

  /// Since 2 j k = j^2 + k^2 - (k - j)^2, a transform of any length is a convolution between two products
  /// with a chirp, and that can be padded to a length with small factors. `sink` gets the first `results`.
  void bluestein(const TransformAxis& axis, const LoadCallback<T>& source, const StoreCallback<T>& sink,
                 int results) {
    const auto n = static_cast<std::size_t>(axis.length);
    const std::size_t m = static_cast<std::size_t>(planner_.padded_length(axis.length));
    const MapCallback<T> chirp = P::times(tables_.chirp(n));
    convolve({axis.outer, static_cast<int>(m), axis.stride},
             P::zero_padded(P::after(source, chirp), axis.length), tables_.chirp_spectrum(n, m),
             P::truncated(P::before(P::scaled(1, -1), P::before(chirp, sink)), results));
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
