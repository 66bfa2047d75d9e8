// Finds the first k keys of a sort, by sorting only the chunks that can hold them.
//
// Order the chunks by their best keys, and equal ones by position. Any key beyond the first k chunks comes
// after the best key of each of these, so it is not among the first k.
#include <kiln/algo/top_k.hpp>

#include <kiln/algo/pairs.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/group/work_group.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "algo/sort/column.hpp"
#include "algo/sort/digits.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::sorting {
namespace {

/// The keys of a search.
struct TopInput {
  const Call& call;
  std::size_t size;
  const InputSlot<std::uint64_t>& bits;
  KeyFormat format;
};

void check_top(const Queue& queue, std::size_t size, const TopOutputs& outputs) {
  const std::size_t wanted = outputs.values.size();
  if (wanted > size) {
    throw UsageError(join("top_k was given room for ", wanted, " values, but only ", size,
                          " elements to choose from; give it a slice of the output"));
  }
  for (const Region* output : {&outputs.values, outputs.indices}) {
    if (output == nullptr || output->queue().native_context() == queue.native_context()) continue;
    throw UsageError(join("an output of top_k belongs to another context than its input", context_remedy));
  }
  if (outputs.indices == nullptr) return;
  algo::require_pair_outputs("top_k", *outputs.indices, outputs.values, "indices");
  if (size != 0 && size - 1 > outputs.largest_index) {
    throw UsageError(join("an input of ", size, " elements has indices beyond ", outputs.largest_index,
                          ", the largest that the output of top_k can hold; give it wider integers"));
  }
}

/// The length that balances the sort of the chunks with that of their keys. 1 means that all are sorted.
std::size_t top_chunk_length(std::size_t size, std::size_t wanted) {
  const std::size_t ratio = size / wanted;
  if (size <= 4096 || ratio < 16) return 1;  // The further launches would cost more than they save.
  return std::bit_floor(std::min<std::size_t>(static_cast<std::size_t>(std::sqrt(ratio)), 4096));
}

/// Writes the rank of each chunk's best key, and its number.
template <class Rank>
void rank_chunks(const TopInput& input, std::size_t length, const Region& ranks, const Region& numbers) {
  Call call = input.call.renamed("top_k_chunks");
  const auto ranks_out = call.write<Rank>(ranks, algo::Reach::anywhere, "ranks");
  const ColumnArgument numbers_out(call, &numbers, ColumnArgument::Use::write, "chunks");
  const auto flip = call.value(static_cast<Rank>(input.format.flip()), "flip");
  const auto size = call.value(input.size, "input_length");
  const auto length_slot = call.value(length, "length");
  const auto rank_chunk = [&](Frame& frame, const Val<std::size_t>& chunk, int team) {
    Builder& k = frame.builder();
    const Val<std::size_t> member = team > 1 ? k.local_id(0) : Val<std::size_t>(0U);
    const auto begin = chunk * frame.value(length_slot);
    const auto end = min(begin + frame.value(length_slot), frame.value(size));
    auto best = k.var(~Rank{0}, "best");
    for (auto i : k.range(begin + member, end, static_cast<std::size_t>(team)))
      best = min(best, input.format.rank(cast<Rank>(frame.load(input.bits, i))) ^ frame.value(flip));
    if (team > 1) best = WorkGroup(k).reduce(best, Minimum());
    k.if_(member == 0U, [&] {
      frame.write(ranks_out)[chunk] = best;
      numbers_out.target(frame).store(chunk, bits_of_number(chunk));
    });
  };
  if (call.target().kind == DeviceKind::cpu || length < 64) {
    return algo::for_each_index(
        call, ranks.size(), [&](Frame& frame, const Val<std::size_t>& i) { rank_chunk(frame, i, 1); }, 64);
  }
  call.fit_groups([&] {
    const int team = algo::largest_group(call.target(), length < 1024 ? 32 : 256);
    call.key(team);
    call.launch_by_key(grid(ranks.size() * static_cast<std::size_t>(team)), [&](Frame& frame) {
      frame.builder().require_local_size(team);
      rank_chunk(frame, frame.builder().group_id(0), team);
    });
  });
}

/// The numbers of the first `wanted` chunks, in the order of their positions.
Region best_chunks(const TopInput& input, std::size_t length, std::size_t wanted) {
  const std::size_t count = divide_up(input.size, length);
  const bool is_wide = input.format.bytes == 8;
  const Region ranks = algo::scratch_region(input.call.queue(), count, is_wide ? 8 : 4);
  const Region numbers = algo::scratch_region(input.call.queue(), count, bytes_to_hold(count));
  (is_wide ? rank_chunks<std::uint64_t> : rank_chunks<Word>)(input, length, ranks, numbers);
  radix_sort(ranks, &numbers, KeyKind::unsigned_integer, SortOrder::ascending);
  Region best = numbers.slice(0, wanted);
  radix_sort(best, nullptr, KeyKind::unsigned_integer, SortOrder::ascending);
  return best;
}

/// Copies the keys of `chunks`, or all if that is null, with their indices unless those are null. A short
/// last chunk is filled with keys that a stable sort leaves at the end.
void copy_candidates(const TopInput& input, const Region* chunks, std::size_t length, const Pairs& to) {
  Call call = input.call.renamed("top_k_candidates");
  const ColumnArgument chosen(call, chunks, ColumnArgument::Use::read, "chunks");
  const ColumnArgument keys(call, to.keys, ColumnArgument::Use::write, "keys");
  const ColumnArgument positions(call, to.values, ColumnArgument::Use::write, "indices");
  const auto size = call.value(input.size, "input_length");
  const auto length_slot = call.value(length, "length");
  const auto filler = call.value(input.format.last(), "filler");
  algo::for_each_index(call, to.keys->size(), [&](Frame& frame, const Val<std::size_t>& i) {
    Builder& k = frame.builder();
    const auto each = frame.value(length_slot);
    const auto index = k.var(
        chosen.is_absent() ? i
                           : Val<std::size_t>(chosen.source(frame).load(i / each).number() * each + i % each),
        "index");
    auto key = k.var(frame.value(filler), "key");
    k.if_(index < frame.value(size), [&] { key = frame.load(input.bits, index); });
    keys.target(frame).store(i, bits_of_number(key));
    if (!positions.is_absent()) positions.target(frame).store(i, bits_of_number(index));
  });
}

}  // namespace

void find_top(Call& call, std::size_t size, const InputSlot<std::uint64_t>& bits, KeyKind kind,
              SortOrder order, const TopOutputs& outputs) {
  check_top(call.queue(), size, outputs);
  const std::size_t wanted = outputs.values.size();
  if (wanted == 0) return;
  const TopInput input{call, size, bits, {outputs.values.element_bytes(), kind, order}};
  const std::size_t length = top_chunk_length(size, wanted);
  const auto chunks = length > 1 ? std::optional(best_chunks(input, length, wanted)) : std::nullopt;

  const Region keys = algo::scratch_region(call.queue(), chunks ? wanted * length : size, input.format.bytes);
  std::optional<Region> positions;
  if (outputs.indices != nullptr)
    positions = algo::scratch_region(call.queue(), keys.size(), outputs.indices->element_bytes());
  const Pairs candidates{&keys, positions ? &*positions : nullptr};
  copy_candidates(input, chunks ? &*chunks : nullptr, length, candidates);
  radix_sort(keys, candidates.values, kind, order);
  outputs.values.copy_from(keys.slice(0, wanted));
  if (positions) outputs.indices->copy_from(positions->slice(0, wanted));
}

}  // namespace kiln::detail::sorting
