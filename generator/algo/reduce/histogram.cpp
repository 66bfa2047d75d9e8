// The kernel of `histogram`, and the checks of its bins.
#include <kiln/algo/histogram.hpp>

#include <kiln/lang/builtins/atomic.hpp>

#include <algorithm>
#include <bit>
#include <limits>

#include "algo/reduce/traversal.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

/// Adds to a count of one word or two. Carrying by hand spares the device 64-bit atomics.
void add_to_count(Builder& k, const Span<std::uint32_t>& words, bool is_wide, const Val<std::uint64_t>& bin,
                  const Val<std::uint32_t>& amount) {
  const auto before = atomic_add(words[is_wide ? 2U * bin : bin], amount);
  if (is_wide) k.if_(before + amount < before, [&] { atomic_inc(words[2U * bin + 1U]); });
}

void add_to_bins(Call& call, std::size_t size, std::size_t element_bytes, InputSlot<std::uint32_t> bin,
                 const Region& words, bool is_wide) {
  const std::size_t bin_count = words.size() / (is_wide ? 2 : 1);
  const Traversal traversal(call, "kiln.histogram", size, element_bytes);
  // A group counts by itself if it has the room, and more elements than bins.
  const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(bin_count, 256));
  const bool is_private =
      capacity * sizeof(std::uint32_t) <= call.queue().device().limits().local_memory / 2 &&
      bin_count <= size / traversal.groups();
  call.key(is_wide, is_private ? capacity : 0);
  const auto words_slot = call.write<std::uint32_t>(words, Reach::anywhere, "counts");

  call.launch_by_key(traversal.grid(), [&](Frame& frame) {
    Builder& k = frame.builder();
    const Span<std::uint32_t> totals = frame.write(words_slot);
    const auto bins = named("bin_count", cast<std::uint32_t>(totals.size() / (is_wide ? 2U : 1U)));
    const auto each_counted = [&](const auto& count) {
      traversal.record(frame, [&](const At& at, const Val<int>& /*chain*/) {
        const auto index = k.var(bin(at), "bin");
        k.if_(index < bins, [&] { count(index); });
      });
    };
    if (!is_private) {
      each_counted([&](const Val<std::uint32_t>& index) { add_to_count(k, totals, is_wide, index, 1U); });
      return;
    }
    const auto own = k.local<std::uint32_t>(capacity, "own");
    for (auto i : k.range(k.local_id<std::uint32_t>(0), bins, traversal.group())) own[i] = 0U;
    if (traversal.group() == 1) {
      each_counted([&](const Val<std::uint32_t>& index) { own[index] += 1U; });
    } else {
      k.barrier();
      each_counted([&](const Val<std::uint32_t>& index) { atomic_inc(own[index]); });
      k.barrier();
    }
    for (auto i : k.range(k.local_id<std::uint32_t>(0), bins, traversal.group())) {
      const auto found = k.var(own[i], "found");
      k.if_(found != 0U, [&] { add_to_count(k, totals, is_wide, i, found); });
    }
  });
}

}  // namespace

void count_bins(Call& call, std::size_t size, std::size_t element_bytes, InputSlot<std::uint32_t> bin,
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
  clear_words(call.queue(), words);
  call.fit_groups([&] { add_to_bins(call, size, element_bytes, bin, words, is_wide); });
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
  operand_ = is_narrow_ ? call.value(std::numeric_limits<std::uint64_t>::max() / width + 1, "reciprocal")
                        : call.value(width, "width");
}

// Division is slow. Below 2^32, the top of a product with 2^64 / width, rounded up, is the exact quotient.
Val<std::uint32_t> BinDivisor::bin(const Frame& frame, const Val<std::uint64_t>& offset,
                                   const Val<std::uint32_t>& bins) const {
  if (!is_narrow_) return cast<std::uint32_t>(offset * bins / frame.value(operand_));
  return cast<std::uint32_t>(
      mul_hi(cast<std::uint64_t>(cast<std::uint32_t>(offset) * bins), frame.value(operand_)));
}

}  // namespace kiln::detail::algo
