// The two ways in which a tile of the radix sort learns where its keys go.
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/builtins/ptx.hpp>

#include "algo/sort/radix_tile.hpp"

namespace kiln::detail::sorting {
namespace {

/// A word for each tile and digit, whose top two bits say what its count covers. Each pass leaves all words
/// `inclusive`; odd passes invert the top bit, so that the next pass reads that as "nothing yet".
class DigitStatus {
 public:
  static constexpr Word own = 1U << 30U;        ///< The tile's keys with the digit.
  static constexpr Word inclusive = 2U << 30U;  ///< All that go before the next tile's.
  static constexpr Word count_bits = own - 1;

  DigitStatus(Builder& k, const Global<Word>& words, const Val<int>& pass)
      : k_(k), words_(words), inversion_(cast<Word>(pass) << 31) {}

  void publish(const Val<int>& tile, const Val<int>& digit, const Val<Word>& word) const {
    if (algo::has_scoped_memory(k_.target()))
      return ptx(k_, "st.relaxed.gpu.global.u32 [%0], %1;", at(tile, digit), word ^ inversion_);
    atomic_xchg(*at(tile, digit), word ^ inversion_);
  }

  /// Adds to `sum` the counts that are published from tile `next` back, and moves `next` past them. After an
  /// inclusive one it is -1. The first tile publishes no other kind.
  void look_back(const Val<int>& digit, int window, Val<Word>& sum, Val<int>& next) const {
    const auto seen = algo::tabulate(window, [&](int j) { return read(max(next - j, 0), digit); });
    auto is_usable = k_.var(true, "is_usable");
    for (const Val<Word>& word : seen) {
      is_usable = is_usable && word >= own;
      sum += select(is_usable, word & count_bits, 0U);
      next = select(is_usable, select(word >= inclusive, -1, next - 1), next);
      is_usable = is_usable && word < inclusive;
    }
  }

 private:
  [[nodiscard]] Global<Word> at(const Val<int>& tile, const Val<int>& digit) const {
    return words_ + digit + cast<std::size_t>(cast<Word>(tile)) * std::size_t{radix};
  }

  [[nodiscard]] Val<Word> read(const Val<int>& tile, const Val<int>& digit) const {
    auto word = k_.var(0U);
    if (algo::has_scoped_memory(k_.target())) {
      ptx(k_, "ld.relaxed.gpu.global.u32 %0, [%1];", ptx_out(word), at(tile, digit));
    } else {
      word = atomic_or(*at(tile, digit), 0U);
    }
    return word ^ inversion_;
  }

  Builder& k_;
  Global<Word> words_;
  Val<Word> inversion_;
};

/// Sets `counts` to how often each digit occurs in a whole tile. The group has a work-item for each digit.
void count_tile(Frame& frame, const TileArguments& arguments, const Val<int>& tile,
                const Local<Word>& counts) {
  Builder& k = frame.builder();
  const int size = arguments.policy.tile();
  const SourceColumn keys = arguments.move.source(frame).keys.from(tile * size);
  counts[k.local_id<int>(0)] = 0U;
  k.barrier();
  for (auto i : k.range(k.local_id<int>(0), size, radix).unroll(1))
    atomic_add(counts[arguments.digits.of(frame, keys.load(i))], 1U);
  k.barrier();
}

}  // namespace

// The first row holds each pass's count of the tiles that have started.
std::size_t status_words(std::size_t size, const RadixPolicy& policy) {
  return (divide_up(size, static_cast<std::size_t>(policy.tile())) + 1) * radix;
}

void run_sweep_pass(const RadixPass& pass, const Region& status) {
  Call call(status.queue(), "radix_sweep");
  const TileArguments arguments(call, pass);
  const auto lesser = call.read<std::uint64_t>(pass.counts.lesser(), algo::Reach::anywhere, "lesser");
  const auto status_slot = call.write<Word>(status, algo::Reach::anywhere, "status");
  const RadixPolicy& policy = pass.policy;
  const bool falls_back = !algo::may_wait(status.queue().target()) && policy.group == radix;
  const auto polls = falls_back ? call.value(policy.polls, "polls") : ValueSlot<int>();
  const auto tile_size = static_cast<std::size_t>(policy.tile());
  const std::size_t tiles = divide_up(pass.from.keys->size(), tile_size);
  call.launch_by_key(grid(tiles * static_cast<std::size_t>(policy.group)), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(policy.group);
    const RadixTile tile(frame, arguments);
    const Val<int> number = arguments.digits.pass(frame);
    const Global<Word> words = frame.write(status_slot).data();
    const DigitStatus digits(k, words + radix, number);
    const auto offsets = k.local<Word>(radix, "offsets");

    // Tiles are handed out in the order in which groups start, so none waits for one that has not.
    const auto ticket = k.local<Word>(1, "ticket");
    k.if_(k.local_id<int>(0) == 0, [&] { *ticket = atomic_add(words[number], 1U); });
    tile.clear();
    k.barrier();
    auto drawn = k.var(cast<int>(*ticket), "tile");
    if (falls_back) k.if_(frame.value(polls) == 0, [&] { drawn = k.num_groups<int>(0) - 1 - drawn; });
    const Val<int> index = k.uniform(drawn);

    const auto keys_before = [&](const Val<int>& digit) {
      auto sum = k.var(0U, "sum");
      auto next = k.var(index - 1, "next");
      const auto add_lesser = [&] { sum += cast<Word>(frame.read(lesser)[number * radix + digit]); };
      k.if_(index == 0, add_lesser);
      if (!falls_back) {
        k.while_([&] { return next >= 0; }, [&] { digits.look_back(digit, policy.window, sum, next); });
        return sum;
      }
      // Decoupled fallback: the group counts a tile that stays silent itself, so it ends even if no other
      // runs.
      auto silent = k.var(index - 1, "silent");
      k.while_([&] { return silent >= 0; },
               [&] {
                 auto left = k.var(frame.value(polls), "polls_left");
                 k.while_([&] { return next >= 0 && left > 0; },
                          [&] {
                            const auto asked = k.var(next, "asked");
                            digits.look_back(digit, policy.window, sum, next);
                            left -= cast<int>(next == asked);
                          });
                 silent = k.uniform(WorkGroup(k).reduce(next, Maximum()));
                 k.if_(silent >= 0, [&] {
                   count_tile(frame, arguments, silent, offsets);
                   k.if_(next == silent, [&] {
                     sum += offsets[digit];
                     k.if_(silent == 0, add_lesser);
                     --next;
                   });
                 });
               });
      return sum;
    };
    tile.move(
        cast<std::size_t>(index) * tile_size, offsets,
        [&](const Val<int>& digit, const Val<Word>& count) {
          k.if_(index > 0, [&] { digits.publish(index, digit, count | DigitStatus::own); });
        },
        [&](const Val<int>& digit, const Val<Word>& count, const Val<Word>& start) {
          const Val<Word> place = keys_before(digit);
          digits.publish(index, digit, (place + count) | DigitStatus::inclusive);
          offsets[digit] = place - start;
        });
  });
}

void run_tiled_pass(const RadixPass& pass) {
  Call call(pass.from.keys->queue(), "radix_tiled");
  const TileArguments arguments(call, pass);
  const ChunkArguments chunk(call, pass.counts);
  const RadixPolicy& policy = pass.policy;
  call.launch_by_key(grid(pass.counts.chunks() * static_cast<std::size_t>(policy.group)), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(policy.group);
    const RadixTile tile(frame, arguments);
    const auto next = k.local<std::uint64_t>(radix, "next");
    const auto offsets = k.local<std::uint64_t>(radix, "offsets");
    auto own = k.var(std::uint64_t{0}, "own");
    tile.for_own_digits([&](const Val<int>& digit, std::size_t /*j*/) {
      const auto count = k.var(chunk.lesser(frame, digit), "count");
      next[digit] = chunk.start(frame, digit) - count + own;
      own += count;
    });
    const auto before = k.var(WorkGroup(k).exclusive_scan(own, std::uint64_t{0}), "before");
    tile.for_own_digits([&](const Val<int>& digit, std::size_t /*j*/) { next[digit] += before; });

    const Val<std::size_t> end = chunk.end(frame, arguments.move.size(frame));
    for (auto begin : k.range(chunk.begin(frame), end, policy.tile())) {
      tile.clear();
      k.barrier();
      tile.move(
          begin, offsets, [](const Val<int>& /*digit*/, const Val<Word>& /*count*/) {},
          [&](const Val<int>& digit, const Val<Word>& count, const Val<Word>& start) {
            offsets[digit] = next[digit] - start;
            next[digit] += count;
          });
    }
  });
}

}  // namespace kiln::detail::sorting
