// Counts the 8-bit digits of the radix sort, and runs its passes from the least significant on.
#include "algo/sort/radix.hpp"

#include <kiln/group/work_group.hpp>
#include <kiln/lang/builtins/atomic.hpp>

#include <algorithm>

#include "algo/shared_counts.hpp"

namespace kiln::detail::sorting {
namespace {

std::size_t chunk_size(const Target& target, std::size_t size, const RadixPolicy& policy) {
  const auto units = static_cast<std::size_t>(target.compute_units);
  const auto tile = static_cast<std::size_t>(policy.tile());
  if (policy.form == RadixForm::serial)
    return std::min(tile, std::max<std::size_t>(divide_up(size, units), 4096));
  return divide_up(std::min<std::size_t>(divide_up(size, (policy.form == RadixForm::tiled ? 4 : 8) * units),
                                         1U << 30U),
                   tile) *
         tile;
}

// A long row gets a whole group even on a CPU, since llvmpipe ends loops after 65535 iterations.
int group_for_row(const Target& target, std::size_t length, int usual) {
  if (length <= 8) return 1;
  return length <= 16384
             ? usual
             : std::max(usual, static_cast<int>(std::min<std::size_t>(target.max_group_size, 64)));
}

// Replaces each row of `table` by its exclusive sums, and writes its total.
void scan_rows(const Region& table, const Region& totals, int group_size) {
  Call call(table.queue(), "radix_scan");
  const auto table_slot = call.write<std::uint64_t>(table, algo::Reach::anywhere, "table");
  const auto totals_slot = call.write<std::uint64_t>(totals, algo::Reach::anywhere, "totals");
  const auto length_slot = call.value(static_cast<int>(table.size() / totals.size()), "length");
  call.key(group_size);
  call.launch_by_key(grid(totals.size() * static_cast<std::size_t>(group_size)), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(group_size);
    const WorkGroup group(k);
    const Val<int> length = frame.value(length_slot);
    const auto row = frame.write(table_slot).data() + k.group_id(0) * cast<std::size_t>(length);
    const Val<int> share = (length + (group_size - 1)) / group_size;
    const Val<int> begin = group.index() * share;
    const Val<int> end = min(begin + share, length);

    auto own = k.var(std::uint64_t{0}, "own");
    for (auto i : k.range(begin, end)) own += row[i];
    auto running = k.var(group.exclusive_scan(own, std::uint64_t{0}), "running");
    for (auto i : k.range(begin, end)) {
      const auto count = k.var(row[i]);
      row[i] = running;
      running += count;
    }
    k.if_(group.index() == group_size - 1, [&] { frame.write(totals_slot)[k.group_id(0)] = running; });
  });
}

// Calls `visit` with each pair's index, key and value. The group's work-items share them out.
void visit_pairs(Builder& k, const SourceColumn& keys, const SourceColumn& values, const Val<int>& size,
                 int group, FunctionRef<void(const Val<int>&, const Bits&, const Bits&)> visit) {
  const auto visit_batch = [&](const Val<int>& first, int count) {
    const auto load = [&](const SourceColumn& column) {
      return algo::tabulate(count, [&](int j) {
        const Bits x = column.load(first + j * group);
        return Bits{k.var(x.low), k.var(x.high)};
      });
    };
    const auto key = load(keys), value = load(values);
    for (std::size_t j = 0; j < key.size(); ++j) visit(first + static_cast<int>(j) * group, key[j], value[j]);
  };
  constexpr int batch = 8;  // Loads in flight.
  const Val<int> item = k.local_id<int>(0);
  const Val<int> batched = size - size % (batch * group);
  for (auto first : k.range(item, batched, batch * group)) visit_batch(first, batch);
  for (auto i : k.range(batched + item, size, group)) visit_batch(i, 1);
}

// Adds a group's counts to those of all. The last group, with a work-item for each digit, writes their sums.
void sum_up(Frame& frame, const algo::SharedCounts& shared, const Local<Word>& counts, int passes,
            const Val<std::size_t>& size, const Span<std::uint64_t>& lesser) {
  Builder& k = frame.builder();
  const Val<int> digit = k.local_id<int>(0);
  const Global<Word> totals = shared.counts(frame) + digit;
  for (int pass = 0; pass < passes; ++pass) {
    const auto found = k.var(counts[pass * radix + digit], "found");
    k.if_(found != 0U, [&] { atomic_add(totals[pass * radix], found); });
  }
  auto all = algo::tabulate(passes, [&](int /*pass*/) { return k.var(0U, "all"); });
  const auto take = [&] {
    const auto found =
        algo::tabulate(passes, [&](int pass) { return k.var(atomic_xchg(totals[pass * radix], 0U)); });
    Val<std::uint64_t> taken = 0U;
    for (std::size_t pass = 0; pass < all.size(); ++pass) {
      all[pass] += found[pass];
      taken += found[pass];
    }
    return taken;
  };
  k.if_(shared.collect(frame, size * static_cast<std::size_t>(passes), take), [&] {
    for (int pass = 0; const Val<Word>& total : all)
      lesser[radix * pass++ + digit] = WorkGroup(k).exclusive_scan(total, 0U);
  });
}

/// A group of one work-item shares its counters with nobody.
void add_one(auto& counter, int group) {
  if (group > 1) {
    atomic_add(counter, 1U);
  } else {
    counter += 1U;
  }
}

}  // namespace

DigitCounts::DigitCounts(const Region& keys, const RadixPolicy& policy, int passes)
    : group_(std::min(policy.group, radix)),
      passes_(passes),
      is_summed_by_pass_(policy.form == RadixForm::tiled),
      chunk_(chunk_size(keys.queue().device().target(), keys.size(), policy)),
      chunks_(divide_up(keys.size(), chunk_)),
      memory_(algo::scratch_region(keys.queue(),
                                   static_cast<std::size_t>(passes) * (radix + 1 + radix * chunks_), 8)),
      lesser_(memory_.slice(0, passes * radix)),
      totals_(memory_.slice(passes * radix, passes * (radix + 1))),
      earlier_(memory_.slice(passes * (radix + 1), memory_.size())) {}

void DigitCounts::count(const Pairs& pairs, const KeyFormat& format, int first_pass, const Region* zeroed,
                        const Pairs* copies) const {
  const Region& keys = *pairs.keys;
  Call call(keys.queue(), "radix_count");
  const MoveArguments move(call, {&keys, copies != nullptr ? pairs.values : nullptr},
                           copies != nullptr ? *copies : Pairs{});
  const DigitArguments digits(call, format, first_pass);
  const auto chunk = call.value(chunk_, "chunk");
  // Sweeps need only the totals, which the last group sums up.
  const auto shared =
      zeroed != nullptr && group_ == radix ? std::optional<algo::SharedCounts>(call) : std::nullopt;
  const auto table = call.write<std::uint64_t>(shared ? lesser_ : earlier_, algo::Reach::anywhere, "table");
  const auto status =
      zeroed != nullptr ? call.write<Word>(*zeroed, algo::Reach::anywhere, "status") : ArraySlot<Word>();
  call.key(group_, passes_);
  call.launch_by_key(grid(chunks_ * static_cast<std::size_t>(group_)), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(group_);
    const Val<int> item = k.local_id<int>(0);
    const int rows = passes_ * radix;
    const auto counts = k.local<Word>(static_cast<std::size_t>(rows), "counts");
    for (auto row : k.range(item, rows, group_)) counts[row] = 0U;
    if (zeroed != nullptr) {
      const Span<Word> words = frame.write(status);
      for (auto i : k.range(k.global_id(0), words.size(), k.global_size(0))) words[i] = 0U;
    }
    if (group_ > 1) k.barrier();

    const Val<std::size_t> begin = k.group_id(0) * frame.value(chunk);
    const Val<int> length = cast<int>(min(frame.value(chunk), move.size(frame) - begin));
    const auto in = move.source(frame);
    visit_pairs(k, in.keys.from(begin), in.values.from(begin), length, group_,
                [&](const Val<int>& i, const Bits& key, const Bits& value) {
                  if (copies != nullptr) {
                    move.target(frame).keys.from(begin).store(i, key);
                    move.target(frame).values.from(begin).store(i, value);
                  }
                  for (int pass = 0; pass < passes_; ++pass)
                    add_one((counts + pass * radix)[digits.of(frame, key, pass)], group_);
                });

    if (group_ > 1) k.barrier();
    if (shared) return sum_up(frame, *shared, counts, passes_, move.size(frame), frame.write(table));
    for (auto row : k.range(item, rows, group_)) {
      frame.write(table)[cast<std::size_t>(row) * k.num_groups(0) + k.group_id(0)] = counts[row];
    }
  });
  if (shared) return;
  scan_rows(earlier_, lesser_, group_for_row(keys.queue().device().target(), chunks_, group_));
  if (!is_summed_by_pass_) scan_rows(lesser_, totals_, group_);
}

ChunkArguments::ChunkArguments(Call& call, const DigitCounts& counts)
    : lesser_(call.read<std::uint64_t>(counts.lesser(), algo::Reach::anywhere, "lesser")),
      earlier_(call.read<std::uint64_t>(counts.earlier(), algo::Reach::anywhere, "earlier")),
      chunk_(call.value(counts.chunk(), "chunk")) {}

Val<std::size_t> ChunkArguments::begin(Frame& frame) const {
  return frame.builder().group_id(0) * frame.value(chunk_);
}

Val<std::size_t> ChunkArguments::end(Frame& frame, const Val<std::size_t>& size) const {
  return min(begin(frame) + frame.value(chunk_), size);
}

Val<std::uint64_t> ChunkArguments::start(Frame& frame, const Val<int>& digit) const {
  Builder& k = frame.builder();
  return frame.read(lesser_)[digit] +
         frame.read(earlier_)[cast<std::size_t>(digit) * k.num_groups(0) + k.group_id(0)];
}

Val<std::uint64_t> ChunkArguments::stop(Frame& frame, const Val<int>& digit,
                                        const Val<std::size_t>& size) const {
  Builder& k = frame.builder();
  const Val<std::size_t> next = k.group_id(0) + 1U;
  auto place = k.var<std::uint64_t>(size);
  k.if_(next < k.num_groups(0), [&] {
     place =
         frame.read(lesser_)[digit] + frame.read(earlier_)[cast<std::size_t>(digit) * k.num_groups(0) + next];
   }).else_([&] { k.if_(digit < radix - 1, [&] { place = frame.read(lesser_)[digit + 1]; }); });
  return place;
}

void radix_sort(const Pairs& pairs, KeyKind kind, SortOrder order, const RadixPolicy& policy) {
  const Region& keys = *pairs.keys;
  const KeyFormat format{keys.element_bytes(), kind, order};
  const int passes = static_cast<int>(format.bytes);
  const bool sweeps = policy.form == RadixForm::one_sweep;
  DoubleBuffer buffers(pairs);
  const DigitCounts counts(keys, policy, sweeps ? passes : 1);
  std::optional<Region> status;
  if (sweeps) status = algo::scratch_region(keys.queue(), status_words(keys.size(), policy), sizeof(Word));
  // An odd number of passes ends in the caller's memory if it starts from a copy, which the first count
  // makes.
  const bool starts_from_copy = passes % 2 == 1;
  counts.count(pairs, format, 0, status ? &*status : nullptr, starts_from_copy ? &buffers.to() : nullptr);
  if (starts_from_copy) buffers.swap();

  for (int number = 0; number < passes; ++number) {
    const RadixPass pass{buffers.from(), buffers.to(), format, number, policy, counts};
    if (status) {
      run_sweep_pass(pass, *status);
    } else {
      if (number != 0) counts.count(pass.from, format, number, nullptr, nullptr);
      (policy.form == RadixForm::serial ? run_serial_pass : run_tiled_pass)(pass);
    }
    buffers.swap();
  }
}

}  // namespace kiln::detail::sorting
