// Ranks a tile's keys by one digit, and writes them out in that order.
#include "algo/sort/radix_tile.hpp"

#include <kiln/lang/builtins/atomic.hpp>

namespace kiln::detail::sorting {
namespace {

Subgroup ranking_subgroup(Builder& k) {
  const std::optional<int> lanes = native_lanes(k.target());
  if (!lanes) return Subgroup::fixed(k);
  k.require_subgroup_size(*lanes);
  return Subgroup(k);
}

}  // namespace

TileArguments::TileArguments(Call& call, const RadixPass& pass)
    : policy(pass.policy),
      move(call, pass.from, pass.to),
      digits(call, pass.format, pass.number),
      padding(call.value(pass.format.last(), "padding")) {
  call.key(policy.group, policy.items, policy.window, policy.ballots);
}

RadixTile::RadixTile(Frame& frame, const TileArguments& arguments)
    : frame_(frame),
      k_(frame.builder()),
      arguments_(arguments),
      policy_(arguments.policy),
      group_(k_),
      subgroup_(ranking_subgroup(k_)),
      lanes_(native_lanes(k_.target()).value_or(Subgroup::fixed_size)),
      subgroups_(policy_.group / lanes_),
      own_digits_(std::max(radix / policy_.group, 1)),
      in_(arguments.move.source(frame)),
      out_(arguments.move.target(frame)),
      keys_{local_column(k_, policy_.tile(), std::max(in_.keys.bytes, in_.values.bytes), "staged").data,
            in_.keys.bytes},
      values_{keys_.data, in_.values.bytes},
      counters_(k_.local<Word>(static_cast<std::size_t>(subgroups_) * radix * (policy_.ballots ? 1 : 2),
                               "counters")),
      own_counters_(counters_ + subgroup_.id() * radix) {}

void RadixTile::clear() const {
  const int words = subgroups_ * radix * (policy_.ballots ? 1 : 2);
  for (int first = 0; first < words; first += policy_.group) (counters_ + group_.index())[first] = 0U;
}

void RadixTile::for_own_digits(FunctionRef<void(const Val<int>&, std::size_t)> visit) const {
  const auto visit_all = [&] {
    for (int j = 0; j < own_digits_; ++j)
      visit(group_.index() * own_digits_ + j, static_cast<std::size_t>(j));
  };
  if (policy_.group <= radix) return visit_all();
  k_.if_(group_.index() < radix, visit_all);
}

// Visits the rows whose position `first + row * stride` holds a key. A full tile is spared the tests.
void RadixTile::for_rows(const Val<int>& first, int stride, const Val<int>& valid,
                         FunctionRef<void(int)> visit) const {
  k_.if_(valid == policy_.tile(), [&] {
      for (int row = 0; row < policy_.items; ++row) visit(row);
    }).else_([&] {
    for (int row = 0; row < policy_.items; ++row) k_.if_(first + row * stride < valid, [&] { visit(row); });
  });
}

// Padding sorts behind every key, and so is never written.
std::vector<Bits> RadixTile::load(const SourceColumn& column, const Val<int>& valid) const {
  const Bits padding = bits_of_number(frame_.value(arguments_.padding));
  auto rows = algo::tabulate(
      policy_.items, [&](int /*row*/) { return Bits{k_.var(padding.low, "bits"), k_.var(padding.high)}; });
  const Val<int> first = subgroup_.id() * (lanes_ * policy_.items) + subgroup_.lane();
  const SourceColumn own = column.from(first);
  for_rows(first, lanes_, valid,
           [&](int row) { rows[static_cast<std::size_t>(row)] = own.load(row * lanes_); });
  return rows;
}

// The lanes with one digit take consecutive positions, and the last of them moves the digit's cursor on.
Val<Word> RadixTile::stage(const Bits& key) const {
  const auto digit = k_.var(arguments_.digits.of(frame_, key));
  const Val<Word> own_bit = 1U << subgroup_.lane();
  auto& cursor = own_counters_[digit];
  const auto mask = [&]() -> Val<Word>& { return (own_counters_ + subgroups_ * radix)[digit]; };
  if (!policy_.ballots) {
    atomic_or(mask(), own_bit);
    subgroup_.barrier();
  }
  const auto peers = k_.var(policy_.ballots ? subgroup_.match(digit, digit_bits) : mask(), "peers");
  auto position = k_.var(cursor + popcount(peers & subgroup_.lanes_before()), "position");
  subgroup_.barrier();
  k_.if_(peers >> subgroup_.lane() == 1U, [&] {
    cursor = position + 1U;
    if (!policy_.ballots) mask() = 0U;
  });
  keys_.store(position, key);
  subgroup_.barrier();
  return position;
}

RadixTile::Positions RadixTile::sort_locally(const std::vector<Bits>& keys, DigitVisitor counted,
                                             PlacedVisitor placed) const {
  for (const Bits& key : keys) atomic_add(own_counters_[arguments_.digits.of(frame_, key)], 1U);
  k_.barrier();

  auto counts = algo::tabulate(own_digits_, [&](int /*j*/) { return k_.var(0U, "count"); });
  auto total = k_.var(0U, "total");
  for_own_digits([&](const Val<int>& digit, std::size_t j) {
    for (int s = 0; s < subgroups_; ++s) counts[j] += (counters_ + digit)[s * radix];
    counted(digit, counts[j]);
    total += counts[j];
  });

  // Each subgroup's counts become its cursors.
  const auto first_start = k_.var(group_.exclusive_scan(total, 0U), "start");
  auto running = k_.var(first_start, "running");
  for_own_digits([&](const Val<int>& digit, std::size_t /*j*/) {
    for (int s = 0; s < subgroups_; ++s) {
      auto& counter = (counters_ + digit)[s * radix];
      const auto count = k_.var(counter);
      counter = running;
      running += count;
    }
  });
  k_.barrier();

  Positions positions = algo::tabulate(keys.size(), [&](std::size_t row) { return stage(keys[row]); });
  running = first_start;
  for_own_digits([&](const Val<int>& digit, std::size_t j) {
    placed(digit, counts[j], running);
    running += counts[j];
  });
  k_.barrier();
  return positions;
}

// Keys and values go through local memory one after the other, which leaves room for a larger tile.
void RadixTile::move(const Val<std::size_t>& begin, DigitVisitor counted, PlacedVisitor placed,
                     PlaceOf place_of) const {
  const auto tile = static_cast<std::size_t>(policy_.tile());
  const auto valid = k_.var(cast<int>(min(arguments_.move.size(frame_) - begin, tile)), "valid");
  const Positions positions = sort_locally(load(in_.keys.from(begin), valid), counted, placed);
  const bool has_values = in_.values.bytes != 0;
  const std::vector<Bits> values = has_values ? load(in_.values.from(begin), valid) : std::vector<Bits>();

  // Four digits share a register.
  auto digits = algo::tabulate((policy_.items + 3) / 4, [&](int /*i*/) { return k_.var(0U, "digits"); });
  const auto word_of = [&](int row) -> Val<Word>& { return digits[static_cast<std::size_t>(row / 4)]; };
  for_rows(group_.index(), policy_.group, valid, [&](int row) {
    const Val<int> position = group_.index() + row * policy_.group;
    const Bits key = keys_.load(position);
    const Val<Word> digit = arguments_.digits.of(frame_, key);
    if (has_values) word_of(row) |= digit << (row % 4 * digit_bits);
    out_.keys.store(place_of(digit, position), key);
  });
  if (!has_values) return;
  k_.barrier();
  for (std::size_t row = 0; row < values.size(); ++row) values_.store(positions[row], values[row]);
  k_.barrier();
  for_rows(group_.index(), policy_.group, valid, [&](int row) {
    const Val<int> position = group_.index() + row * policy_.group;
    out_.values.store(place_of(word_of(row) >> (row % 4 * digit_bits) & Word{radix - 1}, position),
                      values_.load(position));
  });
}

}  // namespace kiln::detail::sorting
