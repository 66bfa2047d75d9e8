// A pass of the radix sort for CPUs, in which one work-item orders a whole chunk in the cache.
#include "algo/sort/radix.hpp"

#include <vector>

namespace kiln::detail::sorting {
namespace {

// Writing runs is faster than 256 streams of single writes, each of which would wait for memory.
void write_run(Builder& k, const TargetColumn& to, const LocalColumn& from, const Val<std::size_t>& length) {
  if (to.bytes == 0) return;
  for (auto i : k.range(std::size_t{0}, length)) to.store(i, from.load(i));
}

}  // namespace

void run_serial_pass(const RadixPass& pass) {
  Call call(pass.from.keys->queue(), "radix_serial");
  const MoveArguments move(call, pass.from, pass.to);
  const DigitArguments digits(call, pass.format, pass.number);
  const ChunkArguments chunk(call, pass.counts);
  const int room = pass.policy.tile();
  call.key(room);
  call.launch_by_key(grid(pass.counts.chunks()), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(1);
    const auto in = move.source(frame);
    const auto out = move.target(frame);
    const auto places = k.local<std::uint64_t>(radix, "places");
    const auto cursors = k.local<Word>(radix, "cursors");
    const LocalColumn keys = local_column(k, room, in.keys.bytes, "chunk_keys");
    const LocalColumn values = local_column(k, room, in.values.bytes, "chunk_values");

    auto start = k.var(0U, "start");
    for (auto digit : k.range(0, radix)) {
      const auto place = k.var(chunk.start(frame, digit), "place");
      places[digit] = place;
      cursors[digit] = start;
      start += cast<Word>(chunk.stop(frame, digit, move.size(frame)) - place);
    }

    // A batch is stored last, so that no load waits for a store whose address is still unknown.
    const auto stage = [&](const Val<std::size_t>& first, std::size_t batch) {
      std::vector<Bits> loaded;
      std::vector<Val<Word>> positions;
      loaded.reserve(batch);
      positions.reserve(batch);
      for (std::size_t j = 0; j < batch; ++j) {
        loaded.push_back(in.keys.load(first + j));
        auto& cursor = cursors[digits.of(frame, loaded[j])];
        positions.push_back(k.var(cursor, "position"));
        cursor = positions[j] + 1U;
      }
      for (std::size_t j = 0; j < batch; ++j) {
        keys.store(positions[j], loaded[j]);
        values.store(positions[j], in.values.load(first + j));
      }
    };
    constexpr std::size_t whole_batch = 4;
    const Val<std::size_t> end = chunk.end(frame, move.size(frame));
    const Val<std::size_t> batched = end - (end - chunk.begin(frame)) % whole_batch;
    for (auto i : k.range(chunk.begin(frame), batched, whole_batch)) stage(i, whole_batch);
    for (auto i : k.range(batched, end)) stage(i, 1);

    start = 0U;
    for (auto digit : k.range(0, radix)) {
      const auto length = k.var<std::size_t>(cursors[digit] - start, "length");
      write_run(k, out.keys.from(places[digit]), keys.from(start), length);
      write_run(k, out.values.from(places[digit]), values.from(start), length);
      start = cursors[digit];
    }
  });
}

}  // namespace kiln::detail::sorting
