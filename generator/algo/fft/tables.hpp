// Computes a plan's twiddle factors and chirps, and keeps them on the device.
#pragma once

#include <bit>
#include <map>
#include <mutex>
#include <tuple>

#include "algo/fft/layout.hpp"

namespace kiln::detail::fft {

/// Twiddles between passes are the product of a coarse and a fine root. The table holds this many fine ones,
/// and then the coarse ones.
inline constexpr int fine_roots = 1024;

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

  const Region& get(const Key& key, std::size_t size, FunctionRef<std::complex<double>(std::size_t)> entry) {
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

}  // namespace kiln::detail::fft
