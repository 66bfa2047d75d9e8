// Candidates per second of `tune`, against a loop that builds, checks and times one after another.
#include "bench.hpp"

#include <kiln/tune/tune.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace {

using namespace kiln;

/// A moving average whose taps are unrolled. No driver's cache holds it, because `salt` is in its code.
auto moving_average(int taps, int chunk, std::uint32_t salt) {
  return kernel("moving_average",
                [=](Builder& k, Span<float> out, Span<const float> in, Val<std::uint32_t> key) {
                  k.if_(key == salt, [&] { k.return_(); });
                  const auto first = k.global_id<int>(0) * chunk;
                  for (int c = 0; c < chunk; ++c) {
                    auto sum = k.var(0.0f);
                    for (auto j : k.range(0, 64).unroll(taps)) sum += in[first + c + j];
                    out[first + c] = sum / 64;
                  }
                });
}

bench::Result tuning_throughput(const Queue& queue) {
  const bool on_gpu = bench::is_gpu(queue);
  const int size = on_gpu ? 1 << 20 : 1 << 14;
  std::vector<float> host(size + 64);
  std::iota(host.begin(), host.end(), 1.0f);
  const Array<float> in(queue, host);
  Array<float> out(queue, size);

  std::random_device entropy;
  std::uint32_t base = entropy();
  const auto make = [&](int copy, int taps, int chunk, int group) {
    const std::uint32_t salt = (base + ((copy * 64 + taps) * 64 + chunk) * 1024 + group) | 1U << 31U;
    return candidate(moving_average(taps, chunk, salt), grid(size / chunk).local(group), out, in, 0U);
  };
  // The loop is given one copy of the space, and `tune` as many as make a search of a usual length.
  std::vector<int> copies(on_gpu ? 10 : 1);
  std::iota(copies.begin(), copies.end(), 0);
  const std::vector<int> all_taps = on_gpu ? std::vector{4, 8, 16, 32} : std::vector{4, 32};
  const std::vector<int> chunks = on_gpu ? std::vector{1, 2, 4, 8} : std::vector{1, 4};
  const std::vector groups{64, 128, 256};
  const auto space = search_space(param<"copy">(copies), param<"taps">(all_taps), param<"chunk">(chunks),
                                  param<"group">(groups));

  make(0, 1, 1, 64).launch().wait();  // Loads the driver's compiler.
  const std::vector<float> right = out.to_vector();
  const auto try_one = [&](const Candidate& one) {
    out.fill(NAN);
    one.launch();
    bench::require(out.to_vector() == right, "a candidate of the serial loop is wrong");
    for (int run = 0; run < TuneOptions().repetitions; ++run) static_cast<void>(one.launch().seconds());
  };
  const double serial = bench::host_seconds([&] {
    for (const int taps : all_taps) {
      for (const int chunk : chunks) {
        for (const int group : groups) try_one(make(0, taps, chunk, group));
      }
    }
  });

  base = entropy();
  std::vector<Trial> trials;
  const double tuned = bench::host_seconds([&] { trials = tune(queue, space, make).trials(); });
  bench::require(
      trials.size() == space.size() &&
          std::ranges::all_of(trials, [](const Trial& trial) { return trial.ok() && trial.built; }),
      "tune did not build and pass every candidate");

  const auto count = static_cast<double>(trials.size());
  const bench::Result result{.peer = "serial loop",
                             .seconds = tuned / count,
                             .peer_seconds = serial / count * static_cast<double>(copies.size()),
                             .figures = {{"candidates", count},
                                         {"candidates/s", count / tuned},
                                         {"first trial s", trials.front().elapsed},
                                         {"last trial s", trials.back().elapsed},
                                         {"whole search s", tuned}},
                             .note = "a candidate's share of the whole search"};
  return on_gpu ? result.at_least(5) : result;
}

const bench::Add tuning_row("tuning throughput", tuning_throughput);

}  // namespace
