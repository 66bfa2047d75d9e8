// Reduces or scans a work-group by raking: a few work-items each run through a part of local memory.
#pragma once

#include <kiln/group/extension.hpp>
#include <kiln/group/local_scratch.hpp>
#include <kiln/group/warp.hpp>

namespace kiln::detail::collective {

/// One reduction or scan of a group. Every work-item leaves its value in local memory, and the first few, the
/// *rakers*, each combine one segment of it. That takes two barriers, or three where no subgroup holds them.
///
/// A work-item reads back only its own slot and the total, and the total is written after the first barrier.
/// So a run may follow another with no barrier between them.
template <class T, class Op>
class Raking {
 public:
  constexpr Raking(Builder& k, const Val<int>& index, const Val<T>& x, const Op& op)
      : k_(k),
        op_(op),
        index_(index),
        items_(group_size(k)),
        length_(k.target().kind == DeviceKind::cpu ? items_ : (items_ + warp_width - 1) / warp_width),
        rakers_((items_ + length_ - 1) / length_),
        stride_(length_ | 1),  // An odd stride keeps the rakers on different banks.
        slots_(local_scratch<T>(k, rakers_ * stride_ + 1 + (can_shuffle() ? 0 : rakers_), Reuse::is_safe)) {
    own_slot() = x;
    k.barrier();
  }

  /// The first `count` values combined. `is_whole` promises that these are all.
  [[nodiscard]] constexpr Val<T> reduce(const Val<int>& count, bool is_whole) const {
    const Val<int> used = (count + (length_ - 1)) / length_;
    if (can_shuffle() || rakers_ == 1) {
      k_.if_(index_ < rakers_, [&] {
        const Val<T> own = segment_total(index_, count, is_whole);
        const Val<T> all = rakers_ == 1 ? own : rakers().reduce_to_first(own, op_, used);
        k_.if_(index_ == 0, [&] { total() = all; });
      });
    } else if (has_gpu_subgroups(k_)) {
      rake_in_subgroup(count, is_whole, [&](const Val<int>& raker) {
        k_.if_(raker == used - 1, [&] { total() = segment_totals()[raker]; });
      });
    } else {
      publish_segment_totals(count, is_whole);
      k_.if_(index_ == 0, [&] { total() = fold_segment_totals(used); });
    }
    k_.barrier();
    return k_.var(total());
  }

  [[nodiscard]] constexpr Prefix<T> scan() const {
    if (has_gpu_subgroups(k_) && rakers_ > 1) {
      rake_in_subgroup(items_, true, [&](const Val<int>& raker) {
        scan_segment(raker, [&] { return k_.var(segment_totals()[kiln::max(raker - 1, 0)]); });
      });
    } else {
      if (!can_shuffle() && rakers_ > 1) publish_segment_totals(items_, true);
      k_.if_(index_ < rakers_, [&] { scan_segment(index_, [&] { return earlier_segments(); }); });
    }
    k_.barrier();
    return {own_slot(), total()};
  }

 private:
  [[nodiscard]] constexpr bool can_shuffle() const { return k_.target().ptx != 0; }
  [[nodiscard]] constexpr Warp rakers() const { return {k_, index_, rakers_, rakers_}; }
  [[nodiscard]] constexpr Local<T> segment(const Val<int>& raker) const { return slots_ + raker * stride_; }
  [[nodiscard]] constexpr Val<T>& total() const { return slots_[rakers_ * stride_]; }
  [[nodiscard]] constexpr Local<T> segment_totals() const { return slots_ + (rakers_ * stride_ + 1); }

  [[nodiscard]] constexpr Val<T>& own_slot() const {
    if (stride_ == length_ || rakers_ == 1) return slots_[index_];
    return slots_[index_ + index_ / length_];
  }

  // Visits a raker's slots after its first, as far as the group's first `count` go.
  template <class Visit>
  constexpr void for_each_slot(const Val<int>& raker, const Val<int>& count, bool is_whole,
                               const Visit& visit) const {
    if (length_ == 1) return;
    const Local<T> slots = segment(raker);
    const auto steps = k_.range(1, k_.var(length_));
    for (auto i : length_ <= 32 && can_shuffle() ? steps.unroll() : steps) {
      if (is_whole && items_ % length_ == 0) {
        visit(slots[i]);
      } else {
        k_.if_(raker * length_ + i < count, [&] { visit(slots[i]); });
      }
    }
  }

  [[nodiscard]] constexpr Val<T> segment_total(const Val<int>& raker, const Val<int>& count,
                                               bool is_whole) const {
    auto result = k_.var(segment(raker)[0]);
    for_each_slot(raker, count, is_whole,
                  [&](const Val<T>& slot) { result = combine(k_, op_, result, k_.var(slot)); });
    return result;
  }

  // Leaves in each slot the combination of all before it. `earlier()` is that of the earlier segments.
  template <class Earlier>
  constexpr void scan_segment(const Val<int>& raker, const Earlier& earlier) const {
    auto running = k_.var(segment(raker)[0]);
    if (rakers_ > 1) {
      const Val<T> before = earlier();
      k_.if_(raker > 0, [&] {
        segment(raker)[0] = before;
        running = combine(k_, op_, before, running);
      });
    }
    for_each_slot(raker, items_, true, [&](Val<T>& slot) {
      const auto value = k_.var(slot);
      slot = running;
      running = combine(k_, op_, running, value);
    });
    k_.if_(raker == rakers_ - 1, [&] { total() = running; });
  }

  // The driver's first subgroup scans the segments' totals, and then calls `finish` for each raker. Its lanes
  // take the rakers in turn, so the order of the operations does not depend on the width that the driver
  // chose.
  template <class Finish>
  constexpr void rake_in_subgroup(const Val<int>& count, bool is_whole, const Finish& finish) const {
    k_.if_(extension_query(k_, "get_sub_group_id") == 0, [&] {
      const DriverLanes lanes{k_, extension_query(k_, "get_sub_group_local_id"),
                              extension_query(k_, "get_sub_group_size")};
      const Val<int> used = (count + (length_ - 1)) / length_;
      const auto for_each_raker = [&](const auto& visit) {
        for (auto raker : k_.range(lanes.lane, used, lanes.size)) visit(raker);
      };
      const Local<T> totals = segment_totals();
      for_each_raker([&](const Val<int>& raker) {
        const Val<T> own = segment_total(raker, count, is_whole);
        totals[raker] = own;
      });
      lanes.local_barrier();
      // Sklansky's scan, in which no step reads what it writes: each odd block takes in the block before it.
      for (auto step : k_.range(0, doublings(k_.var(rakers_)))) {
        for_each_raker([&](const Val<int>& raker) {
          const Val<int> block = raker >> step;
          k_.if_((block & 1) != 0, [&] {
            const Val<T> both = combine(k_, op_, k_.var(totals[(block << step) - 1]), k_.var(totals[raker]));
            totals[raker] = both;
          });
        });
        lanes.local_barrier();
      }
      for_each_raker(finish);
    });
  }

  constexpr void publish_segment_totals(const Val<int>& count, bool is_whole) const {
    k_.if_(index_ < rakers_, [&] {
      const Val<T> own = segment_total(index_, count, is_whole);
      segment_totals()[index_] = own;
    });
    k_.barrier();
  }

  [[nodiscard]] constexpr Val<T> fold_segment_totals(const Val<int>& count) const {
    const Local<T> totals = segment_totals();
    auto result = k_.var(totals[0]);
    for (auto i : k_.range(1, count)) result = combine(k_, op_, result, k_.var(totals[i]));
    return result;
  }

  [[nodiscard]] constexpr Val<T> earlier_segments() const {
    if (!can_shuffle()) return fold_segment_totals(index_);
    const Warp warp = rakers();
    const Val<T> own = segment_total(index_, items_, true);
    const Val<T> inclusive = warp.inclusive_scan(own, op_);
    return warp.before<Op>(own, inclusive);
  }

  Builder& k_;
  const Op& op_;
  Val<int> index_;
  int items_;
  int length_;
  int rakers_;
  int stride_;
  Local<T> slots_;
};

}  // namespace kiln::detail::collective
