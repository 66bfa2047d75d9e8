// The kernels and arrays that the tests of searches share.
#pragma once

#include <kiln/kiln.hpp>

#include <doctest/doctest.h>

#include <vector>

namespace tuning_test {

using namespace kiln;
using enum TrialStatus;
using Statuses = std::vector<TrialStatus>;

inline constexpr int size = 64;

/// Sets the first `count` elements of `y` to `a * x + b`. Its arguments make it right, wrong, idle or slow.
template <class T>
inline constexpr auto affine =
    kernel("affine", {"y", "x", "a", "b", "count", "repeats"},
           [](Builder& k, Span<T> y, Span<const T> x, Val<T> a, Val<T> b, Val<int> count, Val<int> repeats) {
             auto i = k.global_id<int>(0);
             k.if_(i < count, [&] {
               auto state = k.var(1U);  // Never 0, but no compiler can tell, and so the loop takes its time.
               for ([[maybe_unused]] auto repeat : k.range(0, repeats)) {
                 state ^= state << 13, state ^= state >> 17, state ^= state << 5;
                 k.if_(state != 0U, [&] { y[i] = a * x[i] + b; });
               }
             });
           });

inline Statuses statuses(const std::vector<Trial>& trials) {
  Statuses result;
  for (const Trial& trial : trials) result.push_back(trial.status);
  return result;
}

inline Statuses statuses(const TuneResult& result) { return statuses(result.trials()); }

inline doctest::String cause(const TuneResult& result, std::size_t trial) {
  return result.trials().at(trial).cause.c_str();
}

/// Tunes among candidates that are made beforehand.
inline TuneResult race(const Queue& queue, const TuneOptions& options, const std::vector<Candidate>& all) {
  std::vector<int> entries(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) entries[i] = static_cast<int>(i);
  return tune(queue, search_space(param<"entry">(entries)), [&](int entry) { return all[entry]; }, options);
}

template <class... Rest>
TuneResult race(const Queue& queue, const TuneOptions& options, const Candidate& first, const Rest&... rest) {
  return race(queue, options, std::vector<Candidate>{first, rest...});
}

/// `x` is all ones and `y` all zeros.
struct Arrays {
  Queue queue;
  Array<float> x{queue, size, 1.0f};
  Array<float> y{queue, size};

  Candidate scale(float a, int count = size, int repeats = 1) {
    return candidate(affine<float>, grid(size), y, x, a, 0.0f, count, repeats);
  }
  Candidate idle() { return scale(2, 0); }
  static std::vector<float> all(float value) { return std::vector<float>(size, value); }
};

}  // namespace tuning_test
