// The fast form of `scatter_add`, in which colliding values meet in registers and in local memory before
// an atomic operation takes them to the output.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/scatter.hpp>
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "algo/reduce/traversal.hpp"
#include "algo/scatter/scatter.hpp"

namespace kiln::detail::algo {

/// How a group keeps sums in local memory. An index has the slot that its low bits say.
struct SumTable {
  SumTable(const Queue& queue, const Traversal& traversal, std::size_t size, std::size_t length,
           std::size_t element_bytes) {
    // A GPU runs more groups at once if each takes little.
    const std::size_t room = std::min<std::size_t>(queue.device().limits().local_memory / 2,
                                                   traversal.group() == 1 ? 1U << 20U : 1U << 15U);
    slots = std::bit_ceil(std::max<std::size_t>(length, 32));
    is_tagged = slots * element_bytes > room || length / 8 > size / traversal.groups();
    if (is_tagged) {
      slots = std::min<std::size_t>(std::bit_floor(room / (element_bytes + sizeof(std::uint32_t))), 512);
    } else if (traversal.group() > 1) {
      copies = std::clamp<std::size_t>(std::bit_floor(room / 4 / (slots * element_bytes)), 1, 32);
    }
  }

  std::size_t slots;
  /// Work-items that use different copies do not get in each other's way.
  std::size_t copies = 1;
  /// Whether indices share slots. The first to come, which is likely a frequent one, leaves its high bits as
  /// a tag, and the others go straight to the output.
  bool is_tagged;
};

/// A group's `SumTable` in a kernel.
template <class Sum>
class GroupSums {
 public:
  GroupSums(Builder& k, const SumTable& table, const Global<Sum>& out, std::size_t parts)
      : k_(k),
        table_(table),
        out_(out),
        parts_(parts),
        group_(k.required_local_size()[0]),
        sums_(k.local<Sum>(table.slots * table.copies * parts, "sums")) {
    for (auto i : k.range(k.local_id(0), table.slots * table.copies * parts, group_)) sums_[i] = Sum{0};
    if (table.is_tagged) {
      const auto& tags = tags_.emplace(k.local<std::uint32_t>(table.slots, "tags"));
      for (auto i : k.range(k.local_id(0), table.slots, group_)) tags[i] = 0U;
    }
    if (group_ > 1) k.barrier();
  }

  void add(const Val<std::size_t>& index, const Parts<Sum>& value) const {
    if (!tags_) return add_to_slot(index, value);
    const auto tag = cast<std::uint32_t>(index / table_.slots) + 1U;
    const auto slot = k_.var(mixed(index, tag), "slot");
    const auto found = k_.var(group_ > 1 ? atomic_cmpxchg((*tags_)[slot], 0U, tag) : (*tags_)[slot], "found");
    k_.if_(found == 0U || found == tag, [&] {
        if (group_ == 1) (*tags_)[slot] = tag;
        add_to_slot(slot, value);
      }).else_([&] {
      for (std::size_t p = 0; p < parts_; ++p) atomic_add(out_[index * parts_ + p], value[p]);
    });
  }

  /// Adds the sums to the output. A slot that nothing went to holds 0, and may lie beyond its end.
  void flush() const {
    if (group_ > 1) k_.barrier();
    for (auto slot : k_.range(k_.local_id(0), table_.slots, group_)) {
      Val<std::size_t> index = slot;
      if (tags_) index = cast<std::size_t>((*tags_)[slot] - 1U) * table_.slots + mixed(slot, (*tags_)[slot]);
      for (std::size_t p = 0; p < parts_; ++p) {
        auto total = k_.var(Sum{0}, "total");
        for (std::size_t copy = 0; copy < table_.copies; ++copy) total += sum(slot, copy, p);
        k_.if_(total != Sum{0}, [&] { atomic_add(out_[index * parts_ + p], total); });
      }
    }
  }

 private:
  // Turns an index's low bits into its slot, and back. Without the tag, the starts of rows would share one.
  [[nodiscard]] Val<std::size_t> mixed(const Val<std::size_t>& bits, const Val<std::uint32_t>& tag) const {
    return (bits ^ tag) % table_.slots;
  }

  [[nodiscard]] Val<Sum>& sum(const Val<std::size_t>& slot, const Val<std::size_t>& copy,
                              std::size_t part) const {
    return sums_[(slot * parts_ + part) * table_.copies + copy];
  }

  void add_to_slot(const Val<std::size_t>& slot, const Parts<Sum>& value) const {
    for (std::size_t p = 0; p < parts_; ++p) {
      if (group_ > 1) {
        atomic_add(sum(slot, k_.local_id(0) % table_.copies, p), value[p]);
      } else {
        sum(slot, 0U, p) += value[p];
      }
    }
  }

  Builder& k_;
  SumTable table_;
  Global<Sum> out_;
  std::size_t parts_;
  std::size_t group_;
  Local<Sum> sums_;
  std::optional<Local<std::uint32_t>> tags_;
};

/// Needs atomic operations on `Sum`, of which an element of the output has one or two.
template <class Sum>
void add_atomically(const Scattering& scattering, FunctionRef<Parts<Sum>(const At&)> load) {
  Call& call = scattering.call;
  const std::size_t length = scattering.out.size(), bytes = scattering.out.element_bytes();
  const std::size_t parts = bytes / sizeof(Sum);
  const StagedOutput destination(call, scattering.out, Reach::anywhere);
  const Region sums = destination.region().reinterpreted(sizeof(Sum));
  const auto out = call.write<Sum>(sums, Reach::anywhere);
  destination.prepare();
  call.fit_groups([&] {
    // Each visit is long, so the traversal is that of wide elements, which unrolls few.
    const Traversal traversal(call, Traversed::to_count, scattering.size, 16,
                              16 * std::min<std::size_t>(length, 512));
    const SumTable table(call.queue(), traversal, scattering.size, length, bytes);
    call.key(table.slots, table.copies, table.is_tagged);
    call.launch_by_key(traversal.grid(), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(traversal.group());
      const GroupSums<Sum> shared(k, table, frame.write(out).data(), parts);
      // A work-item sums by itself until its index changes. An untagged table of its own is as cheap.
      const bool holds = traversal.group() > 1 || table.is_tagged;
      const Val<std::size_t> none = frame.write(out).size() / parts;
      auto held_index = k.var(none, "held_index");
      auto held = tabulate(parts, [&](std::size_t /*part*/) { return k.var(Sum{0}, "held"); });
      const auto release = [&] { k.if_(held_index != none, [&] { shared.add(held_index, held); }); };
      traversal.record(frame, [&](const At& at, const Val<int>& /*chain*/) {
        const Parts<Sum> value = load(at);
        if_in_bounds(k, scattering.where(at), none, [&](const Val<std::size_t>& index) {
          if (!holds) return shared.add(index, value);
          k.if_(index != held_index, [&] {
            release();
            held_index = index;
            for (Val<Sum>& part : held) part = Sum{0};
          });
          for (std::size_t p = 0; p < parts; ++p) held[p] += value[p];
        });
      });
      if (holds) release();
      shared.flush();
    });
  });
  destination.commit();
}

}  // namespace kiln::detail::algo
