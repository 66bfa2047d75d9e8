// The kernel of `histogram`, and the checks of its bins.
#include <kiln/algo/histogram.hpp>

#include <kiln/lang/builtins/atomic.hpp>

#include <algorithm>
#include <bit>
#include <limits>

#include "algo/reduce/traversal.hpp"
#include "algo/shared_counts.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

using Word = std::uint32_t;
using AddToBin = FunctionRef<void(const Val<Word>& bin, const Val<Word>& amount)>;

/// Adds to a count of one word or two. Carrying by hand spares the device 64-bit atomics.
void add_to_count(Builder& k, const Global<Word>& words, bool is_wide, const Val<std::uint64_t>& bin,
                  const Val<Word>& amount) {
  const auto before = atomic_add(words[is_wide ? 2U * bin : bin], amount);
  if (is_wide) k.if_(before + amount < before, [&] { atomic_inc(words[2U * bin + 1U]); });
}

/// Gathers in local memory what `count` adds to the first `bins`, and then passes it on to `add`.
void count_locally(Builder& k, std::size_t capacity, const Val<Word>& bins, FunctionRef<void(AddToBin)> count,
                   AddToBin add) {
  const auto group = static_cast<Word>(k.required_local_size()[0]);
  const auto own = k.local<Word>(capacity, "own");
  for (auto i : k.range(k.local_id<Word>(0), bins, group)) own[i] = 0U;
  if (group > 1) k.barrier();
  count([&](const Val<Word>& bin, const Val<Word>& amount) {
    if (group > 1) atomic_add(own[bin], amount);
    if (group == 1) own[bin] += amount;
  });
  if (group > 1) k.barrier();
  for (auto i : k.range(k.local_id<Word>(0), bins, group)) {
    const auto found = k.var(own[i], "found");
    k.if_(found != 0U, [&] { add(i, found); });
  }
}

/// Calls `add` for the group's elements. Bytes are first counted by value, which leaves few bins to compute.
void count_elements(Frame& frame, const Traversal& traversal, const Binning& binning, AddToBin add) {
  const auto count_keys = [&](AddToBin add_key) {
    traversal.record(frame, [&](const At& at, const Val<int>& /*chain*/) { add_key(binning.key(at), 1U); });
  };
  if (!binning.bin_of_byte) return count_keys(add);
  count_locally(frame.builder(), 256, 256U, count_keys, [&](const Val<Word>& byte, const Val<Word>& amount) {
    add((*binning.bin_of_byte)(frame, byte), amount);
  });
}

/// Has the last group move the counts to `output`. The one after the bins is of the elements that are in
/// none.
void collect_counts(Frame& frame, const SharedCounts& shared, const Val<std::size_t>& size,
                    const Val<Word>& bins, const Global<Word>& output, bool is_wide) {
  Builder& k = frame.builder();
  const auto group = static_cast<Word>(k.required_local_size()[0]);
  auto is_first_time = k.var(true, "is_first_time");
  static_cast<void>(shared.collect(frame, size, [&] {
    auto taken = k.var(0U, "taken");
    for (auto first : k.range(k.local_id<Word>(0), bins + 1U, 8 * group)) {
      auto found = tabulate(8U, [&](Word /*i*/) { return k.var(0U, "found"); });
      for (Word i = 0; i < 8; ++i) {
        const auto bin = first + i * group;
        k.if_(bin <= bins, [&] { found[i] = atomic_xchg(shared.counts(frame)[bin], 0U); });
      }
      for (Word i = 0; i < 8; ++i) {
        taken += found[i];
        k.if_(first + i * group < bins, [&] {
          const Global<Word> count = output + (first + i * group) * (is_wide ? 2U : 1U);
          count[0] = found[i] + select(is_first_time, 0U, count[0]);
          if (is_wide) count[1] = 0U;
        });
      }
    }
    is_first_time = false;
    return cast<std::uint64_t>(taken);
  }));
}

void add_to_bins(Call& call, std::size_t size, std::size_t element_bytes, const Binning& binning,
                 const Region& words, bool is_wide) {
  const Device& device = call.queue().device();
  const std::size_t bin_count = words.size() / (is_wide ? 2 : 1);
  const Traversal traversal(call, Traversed::to_count, size, element_bytes, 16 * bin_count);
  // A group counts by itself if it has the room, and not far more bins than elements.
  const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(bin_count, 256));
  const bool is_private = capacity * sizeof(Word) <= device.limits().local_memory / 2 &&
                          bin_count / 8 <= size / traversal.groups();
  // Few bins are counted where there are zeros already, and the last group moves them to the output.
  const bool is_one_launch =
      bin_count < SharedCounts::capacity && size != 0 && size <= std::numeric_limits<Word>::max();
  const auto shared = is_one_launch ? std::optional<SharedCounts>(call) : std::nullopt;
  if (!shared) clear_words(call.queue(), words);
  call.key(is_wide, is_private ? capacity : 0, binning.bin_of_byte.has_value());
  const auto words_slot = call.write<Word>(words, Reach::anywhere, "counts");

  call.launch_by_key(traversal.grid(), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(traversal.group());
    const Span<Word> output = frame.write(words_slot);
    const Global<Word> totals = shared ? shared->counts(frame) : output.data();
    auto outside = k.var(0U, "outside");
    const auto bins = named("bin_count", cast<Word>(output.size() / (is_wide ? 2U : 1U)));
    const auto count = [&](AddToBin add) {
      count_elements(frame, traversal, binning, [&](const Val<Word>& found, const Val<Word>& amount) {
        const auto bin = k.var(found, "bin");
        k.if_(bin < bins, [&] { add(bin, amount); }).else_([&] { outside += amount; });
      });
    };
    const auto add_to_total = [&](const Val<Word>& bin, const Val<Word>& amount) {
      add_to_count(k, totals, is_wide && !shared, bin, amount);
    };
    is_private ? count_locally(k, capacity, bins, count, add_to_total) : count(add_to_total);
    if (!shared) return;
    outside = WorkGroup(k).reduce(outside);
    k.if_(k.local_id(0) == 0U && outside != 0U, [&] { add_to_total(bins, outside); });
    collect_counts(frame, *shared, traversal.size(frame), bins, output.data(), is_wide);
  });
}

}  // namespace

void count_bins(Call& call, std::size_t size, std::size_t element_bytes, const Binning& binning,
                const Counts& output) {
  const Region& counts = output.region;
  const bool is_wide = counts.element_bytes() == sizeof(std::uint64_t);
  if (size > output.largest)
    throw LimitError(
        join("a histogram of ", size, " elements could overflow its counts; give it counts of 64 bits"));
  if (count_of_bins(counts.size()) == 0) return;
  if (counts.queue().native_context() != call.queue().native_context())
    throw UsageError(
        "the counts of a histogram belong to another context than its input; make both on one queue");

  const StagedOutput destination(call, counts, Reach::anywhere);
  const Region words = destination.region().reinterpreted(sizeof(std::uint32_t));
  call.fit_groups([&] { add_to_bins(call, size, element_bytes, binning, words, is_wide); });
  destination.commit();
}

std::uint32_t count_of_bins(std::size_t bins) {
  if (bins <= std::numeric_limits<std::uint32_t>::max()) return static_cast<std::uint32_t>(bins);
  throw LimitError(join("a histogram of ", bins,
                        " bins is beyond the limit of 2^32 - 1; count a part of the range at a time"));
}

void refuse_bound(bool is_negative) {
  throw UsageError(is_negative ? "a histogram of unsigned 64-bit integers cannot have a negative bound; give "
                                 "it cast<std::int64_t>(x)"
                               : "a bound of a histogram is above 2^63 - 1; give it cast<std::uint64_t>(x)");
}

double bins_per_unit(double low, double high, std::size_t bins, double largest) {
  const double scale = static_cast<double>(bins) / (high - low);
  if (low < high && high - low <= largest && scale <= largest) return scale;
  throw UsageError(join("a histogram cannot cut [", number_text(low), ", ", number_text(high), ") into ",
                        bins, " bins; it needs low < high, and a width that the elements' type can hold"));
}

BinDivisor::BinDivisor(Call& call, bool is_ordered, std::uint64_t width, std::size_t bins)
    : is_narrow_(width * bins >> 32U == 0) {
  if (!is_ordered) throw UsageError("the range of a histogram is empty; it needs low < high");
  if (bins > std::numeric_limits<std::uint64_t>::max() / width) {
    throw LimitError(join("a histogram's ", bins, " bins times its width of ", width,
                          " pass 2^64; divide the elements first, or use fewer bins"));
  }
  call.key(is_narrow_);
  reciprocal_ =
      call.value(std::numeric_limits<std::uint64_t>::max() / width + (is_narrow_ ? 1 : 0), "reciprocal");
  if (!is_narrow_) width_ = call.value(width, "width");
}

// Division is slow. Below 2^32, the top of a product with 2^64 / width, rounded up, is the exact quotient.
// Above, that with one rounded down is at most 1 too small.
Val<std::uint32_t> BinDivisor::bin(const Frame& frame, const Val<std::uint64_t>& offset,
                                   const Val<std::uint32_t>& bins) const {
  if (!is_narrow_) {
    const auto scaled = offset * bins, width = frame.value(width_);
    const auto quotient = mul_hi(scaled, frame.value(reciprocal_));
    return cast<std::uint32_t>(quotient) + cast<std::uint32_t>(scaled - quotient * width >= width);
  }
  return cast<std::uint32_t>(
      mul_hi(cast<std::uint64_t>(cast<std::uint32_t>(offset) * bins), frame.value(reciprocal_)));
}

}  // namespace kiln::detail::algo
