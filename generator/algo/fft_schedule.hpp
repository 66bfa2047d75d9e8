#pragma once

// From an axis of any length to a list of kernels.

#include <kiln/algo/scratch.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "algo/fft_kernels.hpp"

namespace kiln::detail::fft {

/// A plan's constants on the device. Each is made when it is first needed.
template <class T>
class Tables {
 public:
  explicit Tables(const Queue& queue) : queue_(queue) {}

  /// For a stage: the twiddles of each power of two below the radix, for each position in the span.
  const Region& twiddles(const Stage& stage) {
    const auto span = static_cast<std::size_t>(stage.span), radix = static_cast<std::size_t>(stage.radix);
    return get({Kind::twiddles, span, radix}, span * std::bit_width(radix - 1),
               [&](std::size_t i) { return unit_root(i % span << i / span, span * radix); });
  }

  /// The fine and the coarse n-th roots of unity.
  const Region& roots(std::size_t n) {
    constexpr std::size_t fine = fine_roots;
    return get({Kind::roots, n, 0}, fine + n / fine + 1,
               [&](std::size_t i) { return unit_root(i < fine ? i : (i - fine) * fine, n); });
  }

  /// exp(-pi i j^2 / n), for j below `n`.
  const Region& chirp(std::size_t n) {
    return get({Kind::chirp, n, 0}, n, [&](std::size_t j) { return unit_root(j * j, 2 * n); });
  }

  /// The spectrum of the conjugate chirp, wrapped around `m` points and divided by `m`.
  const Region& chirp_spectrum(std::size_t n, std::size_t m) {
    std::vector<std::complex<double>> spectrum;
    return get({Kind::chirp_spectrum, n, m}, m, [&](std::size_t j) {
      if (j == 0) spectrum = host_chirp_spectrum(n, m);
      return spectrum[j];
    });
  }

 private:
  enum class Kind : std::uint8_t { twiddles, roots, chirp, chirp_spectrum };
  using Key = std::tuple<Kind, std::size_t, std::size_t>;

  const Region& get(const Key& key, std::size_t size,
                    algo::FunctionRef<std::complex<double>(std::size_t)> entry) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
    const Region table(queue_, size, sizeof(std::complex<T>));
    std::vector<std::complex<T>> host(size);
    for (std::size_t i = 0; i < size; ++i) host[i] = std::complex<T>(entry(i));
    table.write(host.data(), size);
    return tables_.emplace(key, table).first->second;
  }

  Queue queue_;
  std::mutex mutex_;
  std::map<Key, Region> tables_;
};

/// An array of the shape (outer, length, stride), to be transformed along the middle axis.
struct Axis {
  std::size_t outer = 1;
  int length = 1;
  int stride = 1;

  [[nodiscard]] std::size_t size() const {
    return outer * static_cast<std::size_t>(length) * static_cast<std::size_t>(stride);
  }
};

/// The kernels of one call. They are all listed before the first is queued, so that a lack of scratch memory
/// is found before anything is written.
template <class T>
class Schedule {
 public:
  /// `input` is what the first kernel loads.
  Schedule(const Queue& queue, const Planner& planner, Tables<T>& tables, const Region& input)
      : queue_(queue),
        planner_(planner),
        tables_(tables),
        input_bytes_(input.reinterpreted(1)),
        spares_{input, input, input} {}

  /// Adds a forward transform. `source` and `sink` may be the same elements.
  void transform(const Axis& axis, const Source<T>& source, const Sink<T>& sink) {
    if (!is_smooth(axis.length)) return bluestein(axis, source, sink);
    Source<T> from = source;
    int span = 1;
    std::size_t spare = 0;
    for (const int length : planner_.passes(axis.length, axis.stride > 1)) {
      const PassShape shape{axis.length, axis.stride, length, span};
      span *= length;
      if (span == axis.length) return passes_.push_back({axis.size(), shape, from, sink, std::nullopt});
      const Region& between = reserve(spare ^= 1U, axis.size());
      passes_.push_back({axis.size(), shape, from, P::writer(between, axis.length), std::nullopt});
      from = P::reader(between, axis.length);
    }
  }

  /// Whether `convolve` takes one kernel.
  [[nodiscard]] bool fuses(const Axis& axis) const {
    return is_smooth(axis.length) && axis.length <= planner_.capacity(axis.stride > 1);
  }

  /// Adds a forward transform, a product with `spectrum`, a conjugation, and a forward transform again: the
  /// conjugate of a convolution, unscaled. The length must be smooth.
  void convolve(const Axis& axis, const Source<T>& source, const Region& spectrum, const Sink<T>& sink) {
    if (fuses(axis)) {
      return passes_.push_back(
          {axis.size(), {axis.length, axis.stride, axis.length, 1}, source, sink, P::times(spectrum)});
    }
    // A last pass may work in place, and a first pass writes to the other spare.
    const Region& product = reserve(0, axis.size());
    transform(axis, source, P::before(P::times(spectrum), P::writer(product, axis.length)));
    transform(axis, P::after(P::reader(product, axis.length), P::scaled(1, -1)), sink);
  }

  /// Memory for the caller to keep elements in between axes. It exists once `run` is called.
  const Region& staging(std::size_t size) { return reserve(2, size); }

  /// If a later kernel takes the user's code or arrays, `checks_first` has it refused before any runs.
  void run(bool checks_first) {
    std::array<std::optional<algo::Scratch>, 3> leases;
    for (std::size_t i = 0; i < leases.size(); ++i) {
      if (spare_sizes_[i] != 0)
        spares_[i] = leases[i].emplace(queue_, spare_sizes_[i], sizeof(Complex)).region();
    }
    for (std::size_t i = 1; checks_first && i < passes_.size(); ++i) launch(passes_[i], 0);
    for (const Pass& pass : passes_) launch(pass, pass.lines());
  }

 private:
  using Complex = std::complex<T>;
  using P = Ports<T>;

  struct Pass {
    std::size_t elements;
    PassShape shape;
    Source<T> source;
    Sink<T> sink;
    std::optional<Map<T>> filter;

    [[nodiscard]] std::size_t lines() const { return elements / static_cast<std::size_t>(shape.length); }
  };

  const Region& reserve(std::size_t spare, std::size_t size) {
    spare_sizes_[spare] = std::max(spare_sizes_[spare], size);
    return spares_[spare];
  }

  /// Since 2 j k = j^2 + k^2 - (k - j)^2, a transform of any length is a convolution between two products
  /// with a chirp, and that can be padded to a power of two.
  void bluestein(const Axis& axis, const Source<T>& source, const Sink<T>& sink) {
    const auto n = static_cast<std::size_t>(axis.length);
    const std::size_t m = std::bit_ceil(2 * n - 1);
    const Map<T> chirp = P::times(tables_.chirp(n));
    convolve({axis.outer, static_cast<int>(m), axis.stride},
             P::zero_padded(P::after(source, chirp), axis.length), tables_.chirp_spectrum(n, m),
             P::truncated(P::before(P::scaled(1, -1), P::before(chirp, sink)), axis.length));
  }

  /// With no `lines`, the kernel is only built, and its arguments checked.
  void launch(const Pass& pass, std::size_t lines) const {
    const PassShape& shape = pass.shape;
    const FftPolicy& policy = planner_.policy;
    Call call(queue_, pass.filter ? "fft_convolve" : "fft");
    call.key(shape.axis, shape.stride, shape.length, shape.span, policy.radix, policy.group, policy.columns,
             policy.simd);
    BoundPass<T> bound{shape,
                       planner_.layout(shape.length, shape.loads_across(), pass.filter.has_value()),
                       call.value(lines, "lines"),
                       pass.source.bind(call),
                       pass.sink.bind(call),
                       pass.filter ? pass.filter->bind(call) : nullptr,
                       {},
                       {}};
    const auto table = [&](const Region& region) {
      return call.read<Complex>(region, algo::Reach::anywhere, "twiddles");
    };
    for (const Stage& stage : bound.layout.stages) {
      bound.twiddles.push_back(stage.span == 1 ? algo::ArraySlot<Complex>() : table(tables_.twiddles(stage)));
    }
    if (shape.span > 1)
      bound.roots =
          table(tables_.roots(static_cast<std::size_t>(shape.span) * static_cast<std::size_t>(shape.length)));

    const auto per_group = static_cast<std::size_t>(bound.layout.lines);
    const std::size_t items = policy.simd ? 1 : per_group * static_cast<std::size_t>(bound.layout.items);
    const Target& target = planner_.target;
    const bool prefetches =
        target.ptx >= 90 && !target.checked && &pass == &passes_.front() && !shape.loads_across();
    const auto distance =
        prefetches ? std::size_t{1024} * static_cast<std::size_t>(policy.prefetch * target.compute_units) : 0;
    const std::size_t share = distance == 0 ? 0 : input_bytes_.size() / pass.lines() * per_group;
    const auto ahead = distance == 0 ? algo::ArraySlot<std::uint8_t>()
                                     : call.read<std::uint8_t>(input_bytes_, algo::Reach::anywhere, "ahead");
    call.key(distance, share);

    call.launch(grid((lines + per_group - 1) / per_group * items), [&](Frame& frame) {
      if (distance != 0) prefetch_share(frame.builder(), frame.read(ahead), share, distance);
      if (policy.simd)
        record_simd_kernel(frame, bound);
      else
        GroupKernel<T>::record(frame, bound);
    });
  }

  const Queue& queue_;
  const Planner& planner_;
  Tables<T>& tables_;
  Region input_bytes_;
  std::vector<Pass> passes_;
  std::array<Region, 3> spares_;  ///< Placeholders until `run`.
  std::array<std::size_t, 3> spare_sizes_{};
};

}  // namespace kiln::detail::fft
