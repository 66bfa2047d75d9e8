// Reduces or scans a work-group by raking: a few work-items each run through a part of local memory.
#pragma once

#include <kiln/group/local_scratch.hpp>
#include <kiln/group/warp.hpp>

namespace kiln::detail::collective {

/// One reduction or scan of a group. Every work-item leaves its value in local memory, and the first few, the
/// *rakers*, each combine one segment of it. That takes two barriers, or three where rakers cannot shuffle.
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
        const Val<T> own = segment_total(count, is_whole);
        const Val<T> all = rakers_ == 1 ? own : rakers().reduce_to_first(own, op_, used);
        k_.if_(index_ == 0, [&] { total() = all; });
      });
    } else {
      publish_segment_totals(count, is_whole);
      k_.if_(index_ == 0, [&] { total() = fold_segment_totals(used); });
    }
    k_.barrier();
    return k_.var(total());
  }

  [[nodiscard]] constexpr Prefix<T> scan() const {
    if (!can_shuffle() && rakers_ > 1) publish_segment_totals(items_, true);
    k_.if_(index_ < rakers_, [&] {
      auto running = k_.var(segment()[0]);
      if (rakers_ > 1) {
        const Val<T> earlier = earlier_segments();
        k_.if_(index_ > 0, [&] {
          segment()[0] = earlier;
          running = combine(k_, op_, earlier, running);
        });
      }
      for_each_slot(items_, true, [&](Val<T>& slot) {
        const auto value = k_.var(slot);
        slot = running;
        running = combine(k_, op_, running, value);
      });
      k_.if_(index_ == rakers_ - 1, [&] { total() = running; });
    });
    k_.barrier();
    return {own_slot(), total()};
  }

 private:
  [[nodiscard]] constexpr bool can_shuffle() const { return k_.target().ptx != 0; }
  [[nodiscard]] constexpr Warp rakers() const { return {k_, index_, rakers_, rakers_}; }
  [[nodiscard]] constexpr Local<T> segment() const { return slots_ + index_ * stride_; }
  [[nodiscard]] constexpr Val<T>& total() const { return slots_[rakers_ * stride_]; }
  [[nodiscard]] constexpr Local<T> segment_totals() const { return slots_ + (rakers_ * stride_ + 1); }

  [[nodiscard]] constexpr Val<T>& own_slot() const {
    if (stride_ == length_ || rakers_ == 1) return slots_[index_];
    return slots_[index_ + index_ / length_];
  }

  // Visits this raker's slots after its first, as far as the group's first `count` go.
  template <class Visit>
  constexpr void for_each_slot(const Val<int>& count, bool is_whole, const Visit& visit) const {
    if (length_ == 1) return;
    const Local<T> slots = segment();
    const auto steps = k_.range(1, k_.var(length_));
    for (auto i : length_ <= 32 && can_shuffle() ? steps.unroll() : steps) {
      if (is_whole && items_ % length_ == 0) {
        visit(slots[i]);
      } else {
        k_.if_(index_ * length_ + i < count, [&] { visit(slots[i]); });
      }
    }
  }

  [[nodiscard]] constexpr Val<T> segment_total(const Val<int>& count, bool is_whole) const {
    auto result = k_.var(segment()[0]);
    for_each_slot(count, is_whole,
                  [&](const Val<T>& slot) { result = combine(k_, op_, result, k_.var(slot)); });
    return result;
  }

  constexpr void publish_segment_totals(const Val<int>& count, bool is_whole) const {
    k_.if_(index_ < rakers_, [&] {
      const Val<T> own = segment_total(count, is_whole);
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
    const Val<T> own = segment_total(items_, true);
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
