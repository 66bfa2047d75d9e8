// Fft, a plan for discrete Fourier transforms, with its options and hooks.
#pragma once

#include <kiln/algo/hook.hpp>

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// How a transform is cut into kernels. Any policy suits any shape: it is reduced to the device's limits.
struct FftPolicy {
  int radix = 16;         ///< The largest butterfly, from 2 to 32; a prime factor may exceed it.
  int group = 128;        ///< The work-items that a group is filled up to with further lines, from 1 to 1024.
  int columns = 16;       ///< The lines in a group where their elements are not adjacent, from 1 to 64.
  int pass_length = 512;  ///< The longest factor of a length that takes several passes, from 16 to 4096.
  bool simd = false;      ///< The form for CPUs: one work-item, with a line in each lane of its vectors.
  int prefetch = 8;  ///< How far ahead a GPU may cache the input: KiB for each compute unit, from 0 to 256.

  friend bool operator==(const FftPolicy&, const FftPolicy&) = default;
};

/// Such as "radix=16 group=128 columns=16 pass_length=512 simd=0 prefetch=8".
[[nodiscard]] std::string to_string(const FftPolicy& policy);

/// What the results are divided by, where N is the product of the lengths.
enum class FftScaling : std::uint8_t {
  inverse,  ///< The inverse by N, so that it undoes the forward transform.
  unitary,  ///< Both by the square root of N.
  none,     ///< Neither, as in FFTW and cuFFT.
};

/// Code that a transform applies to each `Element` as it loads or stores it, inside its own kernels. It is
/// made as `{function, arguments...}`, where `function(element, index, arguments...)` returns the new
/// element, and has no other effect. An array or a slice arrives as a `Span` to read, and any other argument
/// as a `Val`.
template <class Element>
using FftHook = detail::algo::Hook<Val<Element>, Val<Element>, Val<std::size_t>>;

// NOLINTBEGIN(readability-redundant-member-init): callers name only some fields.
/// The hooks of one transform. Either may be left out.
template <class In, class Out = In>
struct FftHooks {
  FftHook<In> load{};    ///< Applied to the input, with the index in the input.
  FftHook<Out> store{};  ///< Applied to the scaled result, with the index in the output.
};

/// How an `Fft` scales and runs.
struct FftOptions {
  FftScaling scaling = FftScaling::inverse;  ///< What the results are divided by.
  std::optional<FftPolicy> policy{};  ///< By default from tuning records, or else from the kind of device.
};

// NOLINTEND(readability-redundant-member-init)

namespace detail::fft {
template <class T>
class Plan;

template <class T>
concept Precision = std::same_as<T, float> || std::same_as<T, double>;
}  // namespace detail::fft

/// Discrete Fourier transforms of one shape. Arrays are row-major and hold any number of transforms, one
/// after another. The output may be the input. Calls only queue work. A plan is thread-safe, and cheap to
/// copy. Its first call builds the kernels, which then serve any size of batch and either direction.
template <detail::fft::Precision T>
class Fft {
 public:
  using Complex = std::complex<T>;  ///< The type of a complex element.

  /// A plan for one to three lengths, of which the last runs fastest. Their product is at most 2^28.
  Fft(const Queue& queue, const std::vector<std::size_t>& lengths, const FftOptions& options = {});
  // Moving copies, so that a plan still works after it was moved from.
  Fft(const Fft&) = default;
  Fft& operator=(const Fft&) = default;
  ~Fft() = default;

  /// Queues the forward transform, which sums with exp(-2 pi i j k / n).
  void forward(const Slice<const Complex>& in, const Slice<Complex>& out,
               const FftHooks<Complex>& hooks = {}) const;
  /// Queues the inverse, which sums with exp(+2 pi i j k / n), and by default divides by `size()`.
  void inverse(const Slice<const Complex>& in, const Slice<Complex>& out,
               const FftHooks<Complex>& hooks = {}) const;

  /// Transforms `size()` real numbers into the `half_size()` results whose last index is at most n / 2.
  void forward(const Slice<const T>& in, const Slice<Complex>& out,
               const FftHooks<T, Complex>& hooks = {}) const;
  /// Transforms `half_size()` complex numbers back into `size()` real ones, and leaves `in` as it was.
  void inverse(const Slice<const Complex>& in, const Slice<T>& out,
               const FftHooks<Complex, T>& hooks = {}) const;

  /// `forward`, a product with the `size()` elements of `spectrum`, and `inverse`: a circular convolution.
  void convolve(const Slice<const Complex>& in, const Slice<const Complex>& spectrum,
                const Slice<Complex>& out, const FftHooks<Complex>& hooks = {}) const;

  /// The elements of one transform.
  [[nodiscard]] std::size_t size() const noexcept;
  /// The complex elements in the spectrum of one real transform.
  [[nodiscard]] std::size_t half_size() const noexcept;
  /// The policy from the options, or else the tuned or the default one.
  [[nodiscard]] const FftPolicy& policy() const noexcept;

 private:
  std::shared_ptr<const detail::fft::Plan<T>> plan_;
};

extern template class Fft<float>;
extern template class Fft<double>;

}  // namespace kiln
