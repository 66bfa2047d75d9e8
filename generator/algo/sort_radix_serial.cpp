// A pass of the radix sort in which one work-item moves a whole chunk.
#include <vector>

#include "algo/sort_radix.hpp"

namespace kiln::detail::sorting {
namespace {

void write_run(Builder& k, const TargetColumn& to, const LocalColumn& from, int length) {
  if (to.bytes == 0) return;
  std::vector<Bits> run;  // All are loaded first, so that the driver may use vectors.
  run.reserve(static_cast<std::size_t>(length));
  for (int i = 0; i < length; ++i) {
    const Bits element = from.load(i);
    run.push_back({k.var(element.low), k.var(element.high)});
  }
  for (int i = 0; i < length; ++i) to.store(i, run[static_cast<std::size_t>(i)]);
}

}  // namespace

// Keys with one digit are collected and written together, since 256 streams of single writes evict each other
// from the cache when their distances are powers of two.
void run_serial_pass(const RadixPass& pass) {
  algo::Call call(pass.from.keys->queue(), "radix_serial");
  const MoveArguments move(call, pass.from, pass.to);
  const DigitArguments digits(call, pass.format, pass.number);
  const ChunkArguments chunk(call, pass.counts);
  const int run = pass.policy.items;
  call.key(run);
  call.launch(grid(pass.counts.chunks()), [&](algo::Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(1);
    const auto in = move.source(frame);
    const auto out = move.target(frame);
    const auto next = k.local<std::uint64_t>(radix, "next");
    const auto held = k.local<int>(radix, "held");
    const LocalColumn keys = local_column(k, radix * run, in.keys.bytes, "held_keys");
    const LocalColumn values = local_column(k, radix * run, in.values.bytes, "held_values");
    for (auto digit : k.range(0, radix)) {
      next[digit] = chunk.start(frame, digit);
      held[digit] = 0;
    }

    for (auto i : k.range(chunk.begin(frame), chunk.end(frame, move.size(frame)))) {
      const Bits key = in.keys.load(i);
      const Val<int> digit = cast<int>(digits.of(frame, key));
      const Val<int> first = digit * run;
      const auto count = k.var(run == 1 ? Val<int>(0) : held[digit], "count");
      keys.store(first + count, key);
      values.store(first + count, in.values.load(i));
      held[digit] = count + 1;
      k.if_(count == run - 1, [&] {
        const auto place = k.var(next[digit], "place");
        write_run(k, out.keys.from(place), keys.from(first), run);
        write_run(k, out.values.from(place), values.from(first), run);
        next[digit] = place + static_cast<std::uint64_t>(run);
        held[digit] = 0;
      });
    }

    for (auto digit : k.range(0, radix)) {
      const auto place = k.var(next[digit], "place");
      for (auto j : k.range(0, held[digit])) {
        out.keys.from(place).store(j, keys.load(digit * run + j));
        out.values.from(place).store(j, values.load(digit * run + j));
      }
    }
  });
}

}  // namespace kiln::detail::sorting
