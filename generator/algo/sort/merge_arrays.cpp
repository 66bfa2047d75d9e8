// Launches the merge of two sorted arrays, on the tiles of the merge sort.
#include <kiln/algo/merge.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "algo/registers.hpp"
#include "algo/sort/merge_tile.hpp"
#include "runtime/memory/buffer.hpp"

namespace kiln::detail::sorting {
namespace {

/// Kernels move elements in units of up to 8 bytes. Adopted host memory may be less aligned.
bool moves_in_units(const Region& elements) {
  return is_aligned(elements, unit_of(elements.element_bytes()));
}

/// The keys or the values, in memory that the kernels can use.
struct UsableArrays {
  UsableArrays(const MergedArrays& given, bool overwrites_input)
      : a(given.a.queue(), given.a, !moves_in_units(given.a)),
        b(given.b.queue(), given.b, !moves_in_units(given.b)),
        out(given.a.queue(), given.out, overwrites_input || !moves_in_units(given.out)) {
    a.prepare();
    b.prepare();
  }

  algo::StagedOutput a;
  algo::StagedOutput b;
  algo::StagedOutput out;
};

MergePolicy policy_for_merge(const Call& call, std::size_t size, PairBytes bytes) {
  const bool has_large_values = !moves_whole(bytes.value);
  // A merge does best with the tiles of a short sort.
  MergePolicy policy = merge_policy(call, std::min<std::size_t>(size, 1U << 22U),
                                    {bytes.key, has_large_values ? 0 : bytes.value});
  if (policy.group == 1) return policy;
  if (has_large_values) policy = {policy.group, std::min(policy.items, 4), false};
  // Unless they would leave compute units idle.
  const auto units = static_cast<std::size_t>(call.target().compute_units);
  if (size >= 2 * units * static_cast<std::size_t>(policy.tile())) return policy;
  return {std::min(policy.group, 128), std::min(policy.items, size > 2048 * units ? 16 : 8), policy.staged};
}

/// The launches of one merge. The indices of `b` follow those of `a`.
class ArrayMerge {
 public:
  ArrayMerge(const Queue& queue, const Pairs& a, const Pairs& b, const Pairs& out,
             const Comparison& comparison, const MergePolicy& policy)
      : queue_(queue),
        a_(a),
        b_(b),
        out_(out),
        comparison_(comparison),
        policy_(policy),
        tile_(static_cast<std::size_t>(policy.tile())),
        tiles_(divide_up(out.keys->size(), tile_)) {}

  void run(const void* order_type) const {
    Call call(queue_, "merge");
    call.key(reinterpret_cast<std::uintptr_t>(comparison_.key_type),
             reinterpret_cast<std::uintptr_t>(order_type));
    if (order_type == nullptr)
      call.key_function<Global<const std::uint8_t>, Global<const std::uint8_t>>(comparison_.in_global);
    call.key(policy_.group, policy_.items, policy_.staged);
    const Inputs inputs(call, a_, b_, out_.keys->size());

    // While a group searches, its other work-items wait. That costs less than a launch only in one wave.
    const bool searches_first =
        policy_.group > 1 && tiles_ > 8 * static_cast<std::size_t>(call.target().compute_units);
    const Region splits = algo::scratch_region(queue_, searches_first ? tiles_ + 1 : 0, sizeof(std::size_t));
    if (searches_first) find_splits(call.renamed("merge_splits"), inputs, splits);
    call.key(searches_first);
    const auto found = searches_first ? call.read<std::size_t>(splits, algo::Reach::anywhere, "splits")
                                      : ArraySlot<std::size_t>();
    const ColumnArgument keys(call, out_.keys, ColumnArgument::Use::write, "keys_out");
    const ColumnArgument values(call, out_.values, ColumnArgument::Use::write, "values_out");
    const auto group = static_cast<std::size_t>(policy_.group);
    call.launch_by_key(grid(tiles_ * group).local(group), [&](Frame& frame) {
      Builder& k = frame.builder();
      algo::require_tile_group(k, policy_.group);
      const TargetColumn to = keys.target(frame);
      merge_tile(frame, inputs, {to, values.is_absent() ? TargetColumn{to.data, 0} : values.target(frame)},
                 searches_first ? frame.read(found).data() + k.group_id(0) : std::optional<Splits>());
    });
  }

 private:
  using Splits = Global<const std::size_t>;

  struct Inputs {
    Inputs(Call& call, const Pairs& a, const Pairs& b, std::size_t total)
        : a_keys(call, a.keys, ColumnArgument::Use::read, "a_keys"),
          a_values(call, a.values, ColumnArgument::Use::read, "a_values"),
          b_keys(call, b.keys, ColumnArgument::Use::read, "b_keys"),
          b_values(call, b.values, ColumnArgument::Use::read, "b_values"),
          middle(call.value(a.keys->size(), "middle")),
          size(call.value(total, "size")) {}

    ColumnArgument a_keys, a_values, b_keys, b_values;
    ValueSlot<std::size_t> middle, size;
  };

  // How many of the pairs before a tile are from `a`. A whole group waits for this search, so it has several
  // probes in flight.
  [[nodiscard]] Val<std::size_t> split(Frame& frame, const Inputs& in, const Val<std::size_t>& tile) const {
    Builder& k = frame.builder();
    const std::size_t probes = policy_.group == 1 ? 1 : 3;
    const auto middle = frame.value(in.middle), size = frame.value(in.size);
    const auto out = k.var(min(tile * tile_, size), "out");
    auto low = k.var(out - min(out, size - middle), "low"), high = k.var(min(out, middle), "high");
    k.while_([&] { return low < high; },
             [&] {
               const auto stride = k.var((high - low) / (probes + 1) + 1U, "stride");
               auto passed = k.var(std::size_t{0}, "passed");
               for (std::size_t i = 1; i <= probes; ++i) {
                 const auto a = k.var(min(low + i * stride, high) - 1U, "probe");
                 passed += cast<std::size_t>(!k.var(is_b_first(frame, in, a, out - a - 1U)));
               }
               low = min(low + passed * stride, high);
               high = min(high, low + stride - 1U);
             });
    return low;
  }

  [[nodiscard]] Val<bool> is_b_first(Frame& frame, const Inputs& in, const Val<std::size_t>& a,
                                     const Val<std::size_t>& b) const {
    return comparison_.in_global(frame.builder(), in.b_keys.source(frame).from(b).data,
                                 in.a_keys.source(frame).from(a).data);
  }

  void find_splits(Call call, const Inputs& in, const Region& splits) const {
    const auto slot = call.write<std::size_t>(splits, algo::Reach::own_index, "splits");
    algo::for_each_index(
        call, splits.size(),
        [&](Frame& frame, const Val<std::size_t>& tile) { frame.write(slot)[tile] = split(frame, in, tile); },
        64);
  }

  void merge_tile(Frame& frame, const Inputs& in, const PairColumns<Global<std::uint8_t>>& out,
                  const std::optional<Splits>& splits) const {
    Builder& k = frame.builder();
    auto a_begin = k.var(std::size_t{0}, "a_begin"), a_end = k.var(std::size_t{0}, "a_end");
    const auto take = [&](const auto& both) {
      a_begin = both[0];
      a_end = both[1];
    };
    if (splits) {
      take(*splits);
    } else {
      const auto found = k.local<std::size_t>(2, "found");
      for (auto i : k.range(k.local_id<int>(0), 2, policy_.group).unroll(1))
        found[i] = split(frame, in, k.group_id(0) + cast<std::size_t>(i));
      if (policy_.group > 1) k.barrier();
      take(found);
    }
    const SourceColumn a_keys = in.a_keys.source(frame), none{a_keys.data, 0};
    const bool has_values = !in.a_values.is_absent();
    const MorePairs b{in.b_keys.source(frame), has_values ? in.b_values.source(frame) : none,
                      frame.value(in.middle)};
    const Val<std::size_t> begin = k.group_id(0) * tile_;
    const auto size = k.var(min(frame.value(in.size) - begin, tile_), "tile_size");
    // Inputs that are not sorted may give any splits, and the tile must still lie within them.
    const auto a_size = k.var(cast<int>(min(max(a_end, a_begin) - a_begin, size)), "a_size");
    const auto b_begin = k.var(b.begin + (begin - a_begin), "b_begin");
    const auto source_of = [&](const Val<int>& i) {
      return select(i < a_size, a_begin + cast<std::size_t>(i), b_begin + cast<std::size_t>(i - a_size));
    };
    const MergeTile tile{
        k,   comparison_, policy_,         {a_keys, has_values ? in.a_values.source(frame) : none},
        out, begin,       cast<int>(size), &b};
    if (policy_.group > 1) return (policy_.staged ? merge_staged : merge_positions)(tile, a_size, source_of);
    // A work-item that is alone writes each pair as it finds it.
    auto from_a = k.var(a_begin, "from_a"), from_b = k.var(b_begin, "from_b");
    for (auto position : k.range(0, tile.size)) {
      auto takes_b = k.var(from_a == b.begin, "takes_b");
      k.if_(!takes_b && from_b < frame.value(in.size),
            [&] { takes_b = is_b_first(frame, in, from_a, from_b - b.begin); });
      tile.copy(position, k.var(select(takes_b, from_b, from_a), "source"));
      from_a += cast<std::size_t>(!takes_b);
      from_b += cast<std::size_t>(takes_b);
    }
  }

  const Queue& queue_;
  Pairs a_;
  Pairs b_;
  Pairs out_;
  const Comparison& comparison_;
  MergePolicy policy_;
  std::size_t tile_;
  std::size_t tiles_;
};

}  // namespace

void merge_arrays(const MergedArrays& keys, const MergedArrays* values, const Comparison& comparison,
                  const void* order_type) {
  const std::size_t size = keys.out.size();
  if (size == 0) return;
  const auto is_input = [&](const Region& out) {
    const auto in = [&](const MergedArrays& arrays) {
      return out.overlaps(arrays.a) || out.overlaps(arrays.b);
    };
    return in(keys) || (values != nullptr && in(*values));
  };
  const UsableArrays usable_keys(keys, is_input(keys.out));
  std::optional<UsableArrays> usable_values;
  if (values != nullptr) usable_values.emplace(*values, is_input(values->out));
  const auto pairs = [&](algo::StagedOutput UsableArrays::* side) {
    return Pairs{&(usable_keys.*side).region(), usable_values ? &((*usable_values).*side).region() : nullptr};
  };
  const PairBytes bytes{keys.out.element_bytes(), values != nullptr ? values->out.element_bytes() : 0};
  Call all(keys.a.queue(), "merge_arrays");
  all.fit_groups([&] {
    ArrayMerge(all.queue(), pairs(&UsableArrays::a), pairs(&UsableArrays::b), pairs(&UsableArrays::out),
               comparison, policy_for_merge(all, size, bytes))
        .run(order_type);
  });
  usable_keys.out.commit();
  if (usable_values) usable_values->out.commit();
}

}  // namespace kiln::detail::sorting
