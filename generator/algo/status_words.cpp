// Finds memory for `StatusWords`, and records its loads and stores.
#include <kiln/algo/status_words.hpp>

#include <kiln/algo/run.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/cast.hpp>

#include "algo/algorithm_state.hpp"

namespace kiln::detail::algo {
namespace {

using Word = std::uint32_t;

StatusWords::Memory memory_for(const Queue& queue, std::size_t count) {
  AlgorithmState& state = algorithm_state(queue);
  // The tuner repeats a launch with the same arguments, so its epoch would not be new.
  if (count < AlgorithmState::status_words - AlgorithmState::spare_words && state.capture == nullptr)
    return state.next_epoch();
  const Region scratch = scratch_region(queue, 1 + count, sizeof(std::uint64_t));
  clear_words(queue, scratch.reinterpreted(sizeof(Word)));
  return {scratch, 1};
}

}  // namespace

StatusWords::StatusWords(Call& call, std::size_t count)
    : StatusWords(call, memory_for(call.queue(), count)) {}

StatusWords::StatusWords(Call& call, Memory memory)
    : memory_(std::move(memory)),
      slot_(call.write<std::uint64_t>(memory_.region, Reach::anywhere, "status")),
      epoch_(call.value(memory_.epoch, "epoch")) {}

Val<unsigned> StatusWords::count_group(Frame& frame, bool release) const {
  Builder& k = frame.builder();
  const Global<Word> counter = frame.write(slot_).data().reinterpret<Word>() + (release ? 1 : 0);
  auto earlier = k.var(0U, "earlier");
  if (release && has_scoped_memory(k.target())) {
    // A whole fence would also empty the first cache, which the compute unit's other groups are using.
    ptx(k, "atom.release.gpu.global.add.u32 %0, [%1], 1;", ptx_out(earlier), counter);
  } else {
    if (release) k.mem_fence();
    earlier = atomic_inc(*counter);
  }
  k.if_(earlier + 1U == k.num_groups<Word>(0), [&] { atomic_xchg(*counter, 0U); });
  return earlier;
}

// Only atomic operations pass between groups. If they have 32 bits, each half of a word gets the
// epoch.
void StatusWords::publish(Frame& frame, const Val<std::size_t>& index, const Val<Word>& word) const {
  Builder& k = frame.builder();
  const Global<std::uint64_t> address = frame.write(slot_).data() + (1U + index);
  const auto epoch = frame.value(epoch_);
  if (has_scoped_memory(k.target()) || k.target().int64_atomics)
    return atomic_store(*address, upsample(epoch, word));
  const Global<Word> halves = address.reinterpret<Word>();
  atomic_xchg(halves[0], epoch << 16 | (word & 0xFFFFU));
  atomic_xchg(halves[1], epoch << 16 | word >> 16);
}

// With PTX nothing here uses what is loaded, so nothing waits for it.
void StatusWords::read(Frame& frame, const Val<std::size_t>& index, Stamped& word) const {
  Builder& k = frame.builder();
  const Global<std::uint64_t> address = frame.write(slot_).data() + (1U + index);
  if (has_scoped_memory(k.target()) || k.target().int64_atomics)
    return static_cast<void>(word = atomic_load(*address));
  const Global<Word> halves = address.reinterpret<Word>();
  const Val<Word> low = atomic_or(halves[0], 0U);
  const Val<Word> high = atomic_or(halves[1], 0U);
  word = upsample(select(low >> 16 == high >> 16, low >> 16, 0U), high << 16 | (low & 0xFFFFU));
}

StatusWords::Stamped StatusWords::stamped(const Frame& frame, const Val<Word>& word,
                                          const Val<bool>& is_published) const {
  return upsample(select(is_published, frame.value(epoch_), 0U), word);
}

Val<bool> StatusWords::is_any_missing(const Frame& frame, std::span<const Stamped> words) const {
  // Threads may launch in another order than they got their epochs, so a stale word's can be the greater.
  Val<bool> is_missing = false;
  for (const Stamped& word : words) is_missing = is_missing || cast<Word>(word >> 32) != frame.value(epoch_);
  return is_missing;
}

}  // namespace kiln::detail::algo
