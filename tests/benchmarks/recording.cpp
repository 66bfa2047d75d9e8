// Recording and printing at run time must take time in proportion to the kernel, whatever its shape.
#include <kiln/kiln.hpp>

#include "bench.hpp"

#include <malloc.h>

#include <algorithm>
#include <ctime>
#include <string>

namespace {

using namespace kiln;

/// A kernel body that repeats a step, in whose source `symbol` stands at least once for each.
struct KernelShape {
  void (*body)(const Global<float>& data, const Val<int>& size, int steps);
  int operations_per_step;
  char symbol;
};

void deep_chain(const Global<float>& data, const Val<int>& /*size*/, int steps) {
  Val<float> x = data[0];
  const Val<float> factor = data[1];
  for (int i = 0; i < steps; ++i) x = x * factor + 0.5f;
  data[0] = x;
}

void statement_list(const Global<float>& data, const Val<int>& /*size*/, int steps) {
  for (int i = 0; i < steps; ++i) data[i] = data[i + 1] * 3.0f + 0.5f;
}

void nested_selects(const Global<float>& data, const Val<int>& size, int steps) {
  Val<float> x = 0.0f;
  for (int i = 0; i < steps; ++i) x = select(size == i, data[i], x);
  data[0] = x;
}

/// The least processor time of a few runs.
double recording_seconds(const KernelShape& shape, int operations) {
  const int steps = (operations + shape.operations_per_step - 1) / shape.operations_per_step;
  const auto large =
      kernel("large", [&](Builder&, Global<float> data, Val<int> size) { shape.body(data, size, steps); });
  return bench::best_times(2, {[&] {
                             // Else only a small kernel would find its memory already mapped.
                             malloc_trim(0);
                             const std::clock_t start = std::clock();
                             const std::string text = source(large);
                             const std::clock_t ticks = std::clock() - start;
                             bench::require(std::ranges::count(text, shape.symbol) >= steps,
                                            "the source lacks some of the operations");
                             return static_cast<double>(ticks) / CLOCKS_PER_SEC;
                           }})[0];
}

bench::Function measure_recording(const KernelShape& shape) {
  return [shape](const Queue&) {
    constexpr double limit = 0.2;
    const double seconds = recording_seconds(shape, 100'000);
    const double tenfold = recording_seconds(shape, 1'000'000);
    // Quadratic time would grow a hundredfold; the slack is for graphs that outgrow the processor's caches.
    return bench::Result{.peer = "limit",
                         .seconds = seconds,
                         .peer_seconds = limit,
                         .target = "100,000 operations in 0.2 s, 1,000,000 in 20 times as long",
                         .met = seconds <= limit && tenfold <= 20 * seconds,
                         .figures = {{"million_operations_seconds", tenfold}, {"growth", tenfold / seconds}},
                         .device = "host"};
  };
}

const bench::Add chain_row("record_chain", measure_recording({deep_chain, 2, '*'}));
const bench::Add statements_row("record_statements", measure_recording({statement_list, 4, '*'}));
const bench::Add selects_row("record_selects", measure_recording({nested_selects, 3, '?'}));

}  // namespace
