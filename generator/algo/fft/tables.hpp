// Computes a plan's twiddle factors and chirps, and keeps them on the device.
#pragma once

#include <bit>
#include <map>
#include <mutex>

#include "algo/fft/layout.hpp"

namespace kiln::detail::fft {

/// Twiddles between passes are the product of a coarse and a fine root. The table holds this many fine ones,
/// and then the coarse ones.
inline constexpr int fine_roots = 1024;

/// The layout of a pass, and its factors in one table, since each argument of a kernel costs the host time.
struct PassTable {
  KernelLayout layout;
  /// Where each stage's factors start. They are the twiddles of each power of two below the radix, for each
  /// position in the span. A wide stage has the roots with the exponents j k, in a row for each j from 1 on.
  std::vector<int> twiddles;
  int roots;       ///< Where those between passes start.
  int real_roots;  ///< Where those start that unpack a real transform.
  Region factors;
};

/// A plan's constants on the device. Each is made when it is first needed.
template <class T>
class Tables {
 public:
  explicit Tables(const Queue& queue) : queue_(queue) {}

  const PassTable& pass(const Planner& planner, const PassShape& shape) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = passes_.find(shape); found != passes_.end()) return found->second;
    const KernelLayout layout = planner.layout(shape, planner.target.max_group_size);
    HostTable host;
    std::vector<int> twiddles;
    for (const Stage& stage : layout.stages) {
      twiddles.push_back(static_cast<int>(host.size()));
      const auto span = static_cast<std::size_t>(stage.span), radix = static_cast<std::size_t>(stage.radix);
      if (span > 1) {
        append(host, span * std::bit_width(radix - 1),
               [&](std::size_t i) { return unit_root(i % span << i / span, span * radix); });
      } else if (const auto row =
                     static_cast<std::size_t>(layout.pairs) * static_cast<std::size_t>(layout.shares);
                 row != 0) {
        append(host, radix / 2 * row,
               [&](std::size_t i) { return unit_root((i / row + 1) * (i % row), radix); });
      }
    }
    const auto roots = static_cast<int>(host.size());
    if (shape.span > 1)
      append_roots(host, static_cast<std::size_t>(shape.span) * static_cast<std::size_t>(shape.length));
    const auto real_roots = static_cast<int>(host.size());
    if (shape.unpacks) append_roots(host, 2 * static_cast<std::size_t>(shape.axis));
    return passes_.emplace(shape, PassTable{layout, twiddles, roots, real_roots, uploaded(host)})
        .first->second;
  }

  /// The fine and the coarse n-th roots of unity.
  const Region& roots(std::size_t n) {
    return get({Kind::roots, n}, [&](HostTable& host) { append_roots(host, n); });
  }

  /// exp(-pi i j^2 / n), for j below `n`.
  const Region& chirp(std::size_t n) {
    return get({Kind::chirp, n}, [&](HostTable& host) {
      append(host, n, [&](std::size_t j) { return unit_root(j * j, 2 * n); });
    });
  }

  /// The spectrum of the conjugate chirp, wrapped around `m` points and divided by `m`.
  const Region& chirp_spectrum(std::size_t n, std::size_t m) {
    return get({Kind::chirp_spectrum, n}, [&](HostTable& host) {
      const std::vector<std::complex<double>> spectrum = host_chirp_spectrum(n, m);
      append(host, m, [&](std::size_t j) { return spectrum[j]; });
    });
  }

 private:
  enum class Kind : std::uint8_t { roots, chirp, chirp_spectrum };
  using Key = std::pair<Kind, std::size_t>;
  using HostTable = std::vector<std::complex<T>>;

  static void append(HostTable& host, std::size_t size,
                     FunctionRef<std::complex<double>(std::size_t)> entry) {
    host.reserve(host.size() + size);
    for (std::size_t i = 0; i < size; ++i) host.emplace_back(entry(i));
  }

  static void append_roots(HostTable& host, std::size_t n) {
    constexpr std::size_t fine = fine_roots;
    append(host, fine + n / fine + 1,
           [&](std::size_t i) { return unit_root(i < fine ? i : (i - fine) * fine, n); });
  }

  [[nodiscard]] Region uploaded(const HostTable& host) const {
    Region table(queue_, host.size(), sizeof(std::complex<T>));
    table.write(host.data(), host.size());
    return table;
  }

  const Region& get(const Key& key, FunctionRef<void(HostTable&)> fill) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
    HostTable host;
    fill(host);
    return tables_.emplace(key, uploaded(host)).first->second;
  }

  Queue queue_;
  std::mutex mutex_;
  std::map<Key, Region> tables_;
  std::map<PassShape, PassTable> passes_;
};

}  // namespace kiln::detail::fft
