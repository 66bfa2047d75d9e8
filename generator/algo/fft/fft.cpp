// Implements `Fft`, by turning each call into transforms along one axis at a time.
#include <kiln/algo/fft.hpp>

#include <cmath>

#include "algo/fft/pass_list.hpp"
#include "algo/fft/policy.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail::fft {
namespace {

// Indices within one transform are ints, also after Bluestein's padding.
constexpr std::size_t max_points = std::size_t{1} << 28U;

std::vector<int> checked_lengths(const std::vector<std::size_t>& lengths) {
  if (lengths.empty() || lengths.size() > 3) {
    throw UsageError(join("FFT: ", lengths.size(), " lengths were given; give one, two or three"));
  }
  std::vector<int> checked;
  std::size_t room = max_points;
  for (const std::size_t length : lengths) {
    if (length == 0) throw UsageError("FFT: a length is 0; each must be at least 1");
    if (length > room) {
      throw LimitError(join("FFT: with a length of ", length, " one transform has more than the limit of ",
                            max_points, " points"));
    }
    room /= length;
    checked.push_back(static_cast<int>(length));
  }
  return checked;
}

}  // namespace

template <class T>
class Plan {
 public:
  using Complex = std::complex<T>;

  Plan(const Queue& queue, const std::vector<std::size_t>& lengths, const FftOptions& options)
      : queue_(queue), lengths_(checked_lengths(lengths)), scaling_(options.scaling), tables_(queue) {
    if (std::same_as<T, double> && !queue.target().fp64) {
      throw FeatureError(join("FFT: ", device_text(queue.device()), " lacks double; use Fft<float>"));
    }
    const char* const name = std::same_as<T, float> ? "kiln.fft_float" : "kiln.fft_double";
    planner_ = {choose_policy(queue, name, size(false), sizeof(Complex), options.policy), queue.target(),
                sizeof(Complex)};
  }

  [[nodiscard]] const FftPolicy& policy() const { return planner_.policy; }

  /// The elements of one transform, or of the half spectrum of a real one.
  [[nodiscard]] std::size_t size(bool is_half) const {
    auto product = static_cast<std::size_t>(row(is_half));
    for (std::size_t d = 0; d + 1 < lengths_.size(); ++d) product *= static_cast<std::size_t>(lengths_[d]);
    return product;
  }

  template <class In, class Out>
  void transform(const Region& in, const Region& out, const FftHooks<In, Out>& hooks, bool is_inverse) const {
    constexpr bool from_real = std::same_as<In, T>, to_real = std::same_as<Out, T>;
    const std::size_t batch = checked_batch(in, size(to_real), out, size(from_real));
    if (batch == 0) return;
    const Region input = separated(in, out);
    PassList<T> passes(queue_, planner_, tables_, input);
    // An inverse that ends in real numbers takes the adjacent axis last, since that is the halved one.
    const std::vector<TransformAxis> axes = axes_of(batch, from_real || to_real, to_real);
    const double sign = is_inverse ? -1 : 1, factor = scale(is_inverse);

    // A real line of even length costs half as much as complex pairs. Hooks take single numbers.
    const Region& real = to_real ? out : input;
    const bool in_pairs = row(false) % 2 == 0 && real.offset() % 2 == 0 &&
                          is_aligned(real, sizeof(Complex)) &&
                          (to_real ? !hooks.store : from_real && !hooks.load && planner_.can_unpack());
    const Region pairs = in_pairs ? real.reinterpreted(sizeof(Complex)) : real;
    const int half = row(false) / 2;

    const int in_length = to_real && axes.size() == 1 ? row(true) : axes.front().length;
    const int out_length = from_real && axes.size() == 1 ? row(true) : axes.back().length;
    const Region& between = to_real && axes.size() > 1 ? passes.staging(in.size()) : out;
    const LoadCallback<T> source =
        P::after(in_pairs && from_real ? P::reader(pairs, half)
                                       : P::reader(input, in_length, HookUse<In>{&hooks.load, &out}),
                 P::scaled(1, sign));
    const StoreCallback<T> sink =
        P::before(P::scaled(factor, sign * factor),
                  in_pairs && to_real ? P::writer(pairs, half)
                                      : P::writer(out, out_length, HookUse<Out>{&hooks.store, &out}));
    add_axes(passes, axes, source, between, sink, {from_real, to_real, in_pairs});
    passes.run(static_cast<bool>(hooks.store));
  }

  void convolve(const Region& in, const Region& spectrum, const Region& out,
                const FftHooks<Complex>& hooks) const {
    const std::size_t batch = checked_batch(in, size(false), out, size(false));
    if (spectrum.size() != size(false)) {
      throw UsageError(join("FFT: the spectrum has ", spectrum.size(), " elements; it needs the ",
                            size(false), " of one transform"));
    }
    if (batch == 0) return;
    const Region input = separated(in, out);
    const Region factors = spectrum.overlaps(out) ? spectrum.clone() : spectrum;
    PassList<T> passes(queue_, planner_, tables_, input);
    const std::vector<TransformAxis> there = axes_of(batch, false, false), back(there.rbegin(), there.rend());
    const double factor = scale(false) * scale(true);
    const LoadCallback<T> source = P::reader(input, row(false), HookUse<Complex>{&hooks.load, &out});
    const StoreCallback<T> sink = P::before(P::scaled(factor, -factor),
                                            P::writer(out, row(false), HookUse<Complex>{&hooks.store, &out}));
    if (there.size() == 1 && passes.can_convolve(there.front())) {
      passes.convolve(there.front(), source, factors, sink);
    } else {
      const int length = back.front().length;
      add_axes(passes, there, source, out, P::before(P::times(factors, true), P::writer(out, length)));
      add_axes(passes, back, P::after(P::reader(out, length), P::scaled(1, -1)), out, sink);
    }
    passes.run(true);
  }

 private:
  using P = Callbacks<T>;

  [[nodiscard]] int row(bool is_half) const { return is_half ? lengths_.back() / 2 + 1 : lengths_.back(); }

  [[nodiscard]] double scale(bool is_inverse) const {
    const auto points = static_cast<double>(size(false));
    if (scaling_ == FftScaling::unitary) return 1 / std::sqrt(points);
    return scaling_ == FftScaling::inverse && is_inverse ? 1 / points : 1;
  }

  /// Starting with the axis of adjacent elements, or if `outermost_first`, ending with it.
  [[nodiscard]] std::vector<TransformAxis> axes_of(std::size_t batch, bool is_half,
                                                   bool outermost_first) const {
    std::vector<TransformAxis> axes;
    std::size_t outer = batch * size(false);
    int stride = 1;
    for (std::size_t d = lengths_.size(); d-- > 0;) {
      outer /= static_cast<std::size_t>(lengths_[d]);
      axes.push_back({outer, lengths_[d], stride});
      stride *= axes.size() == 1 ? row(is_half) : lengths_[d];
    }
    if (outermost_first) std::ranges::reverse(axes);
    return axes;
  }

  /// Which end of a transform is real.
  struct RealEnd {
    bool is_first;
    bool is_last;
    bool in_pairs;
  };

  /// Each axis in turn, with the results between them kept in `between`.
  void add_axes(PassList<T>& passes, const std::vector<TransformAxis>& axes, const LoadCallback<T>& source,
                const Region& between, const StoreCallback<T>& sink,
                RealEnd real = {false, false, false}) const {
    for (const TransformAxis& axis : axes) {
      const bool is_first = &axis == &axes.front(), is_last = &axis == &axes.back();
      const bool halves = real.is_first && is_first, mirrors = real.is_last && is_last;
      const LoadCallback<T> from = is_first ? source : P::reader(between, mirrors ? row(true) : axis.length);
      const StoreCallback<T> to = is_last ? sink : P::writer(between, halves ? row(true) : axis.length);
      if (real.in_pairs && (halves || mirrors)) {
        const int half = axis.length / 2;
        passes.transform(
            {axis.outer, half, 1},
            mirrors ? P::packed(from, half, tables_.roots(static_cast<std::size_t>(axis.length))) : from, to,
            halves ? LineKind::real_in_pairs : LineKind::complex);
      } else {
        passes.transform(axis, mirrors ? P::mirrored(from, axis.length) : from, to,
                         halves ? LineKind::real : LineKind::complex);
      }
    }
  }

  /// The input, or a copy of it if writing the output could spoil another line.
  static Region separated(const Region& in, const Region& out) {
    const bool is_in_place = in.native() == out.native() && in.offset() == out.offset() &&
                             in.element_bytes() == out.element_bytes();
    return in.overlaps(out) && !is_in_place ? in.clone() : in;
  }

  static std::size_t checked_batch(const Region& in, std::size_t in_size, const Region& out,
                                   std::size_t out_size) {
    if (in.size() % in_size != 0) {
      throw UsageError(join("FFT: the input has ", in.size(), " elements; it needs a multiple of the ",
                            in_size, " of one transform"));
    }
    const std::size_t batch = in.size() / in_size;
    if (out.size() != batch * out_size) {
      throw UsageError(join("FFT: the output has ", out.size(), " elements; for an input of ", in.size(),
                            " it needs ", batch * out_size));
    }
    return batch;
  }

  Queue queue_;
  std::vector<int> lengths_;
  FftScaling scaling_;
  Planner planner_;
  mutable Tables<T> tables_;
};

}  // namespace detail::fft

template <detail::fft::Precision T>
Fft<T>::Fft(const Queue& queue, const std::vector<std::size_t>& lengths, const FftOptions& options)
    : plan_(std::make_shared<detail::fft::Plan<T>>(queue, lengths, options)) {}

template <detail::fft::Precision T>
void Fft<T>::forward(const Slice<const Complex>& in, const Slice<Complex>& out,
                     const FftHooks<Complex>& hooks) const {
  plan_->transform(region_of(in), region_of(out), hooks, false);
}

template <detail::fft::Precision T>
void Fft<T>::inverse(const Slice<const Complex>& in, const Slice<Complex>& out,
                     const FftHooks<Complex>& hooks) const {
  plan_->transform(region_of(in), region_of(out), hooks, true);
}

template <detail::fft::Precision T>
void Fft<T>::forward(const Slice<const T>& in, const Slice<Complex>& out,
                     const FftHooks<T, Complex>& hooks) const {
  plan_->transform(region_of(in), region_of(out), hooks, false);
}

template <detail::fft::Precision T>
void Fft<T>::inverse(const Slice<const Complex>& in, const Slice<T>& out,
                     const FftHooks<Complex, T>& hooks) const {
  plan_->transform(region_of(in), region_of(out), hooks, true);
}

template <detail::fft::Precision T>
void Fft<T>::convolve(const Slice<const Complex>& in, const Slice<const Complex>& spectrum,
                      const Slice<Complex>& out, const FftHooks<Complex>& hooks) const {
  plan_->convolve(region_of(in), region_of(spectrum), region_of(out), hooks);
}

template <detail::fft::Precision T>
std::size_t Fft<T>::size() const noexcept {
  return plan_->size(false);
}

template <detail::fft::Precision T>
std::size_t Fft<T>::half_size() const noexcept {
  return plan_->size(true);
}

template <detail::fft::Precision T>
const FftPolicy& Fft<T>::policy() const noexcept {
  return plan_->policy();
}

template class Fft<float>;
template class Fft<double>;

}  // namespace kiln
