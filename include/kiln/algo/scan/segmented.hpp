// The kernels of a segmented reduction, in which groups reduce equal shares and then join them.
#pragma once

#include <kiln/algo/scan/marked.hpp>
#include <kiln/algo/scan/shares.hpp>
#include <kiln/algo/status_words.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kiln::detail::algo {

/// The launches of one segmented reduction.
template <class T>
class SegmentedReduction {
 public:
  /// Writes the result of a segment.
  using Store = FunctionRef<void(Frame&, const Val<std::size_t>&, const Val<T>&)>;

  /// `call` holds the arguments of `load`, `starts` and `store`.
  SegmentedReduction(Call& call, std::size_t size, std::size_t segments, InputSlot<T> load,
                     InputSlot<std::int64_t> starts, const T& initial, const Combine<T>& op, Store store)
      : call_(call),
        plan_(call, size, segments, sizeof(T)),
        shares_(call, plan_, starts, size, segments),
        load_(load),
        initial_(initial),
        initial_slot_(call.value(initial, "start")),
        op_(op),
        store_(store) {
    op.add_to_key(call);
  }

  void run() const {
    if (plan_.is_direct()) return by_segments();
    may_wait(call_.queue().target()) ? with_waiting() : with_scan();
  }

 private:
  using Carry = Marked<T>;
  using Indices = std::span<const Val<std::size_t>>;
  static constexpr std::size_t no_segment = SIZE_MAX;
  static constexpr int longest_for_an_item = 48;

  [[nodiscard]] Grid groups() const { return grid(plan_.groups * static_cast<std::size_t>(plan_.group)); }

  void by_segments() const {
    call_.launch_by_key(groups(), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(plan_.group);
      const SegmentPiece piece = shares_.own_segment(frame);
      const Val<T> total = by_group(frame, piece.first, piece.count);
      k.if_(k.local_id(0) == 0U, [&] { store_(frame, piece.segment, value_of(frame, piece, total)); });
    });
  }

  /// What a share cannot finish. It passes on what it has of its last segment, as a `Carry`. If it has the
  /// end of an earlier share's segment, that piece waits for what was passed on.
  struct Leftovers {
    FunctionRef<void(const Val<std::size_t>&, const Val<T>&)> first;  ///< Gets the segment, or `no_segment`.
    FunctionRef<void(const Val<Carry>&)> last;
  };

  // One work-item calls each of `leave`, and for `first` it is the group's first.
  void reduce_share(Frame& frame, const Val<std::size_t>& share, const Leftovers& leave) const {
    Builder& k = frame.builder();
    shares_.for_each_piece(frame, share, [&](const SegmentPiece& piece) {
      const Val<T> value = value_of(frame, piece, total_of(frame, piece));
      k.if_(piece.exists && piece.begins && piece.ends, [&] { store_(frame, piece.segment, value); });
      k.if_(piece.is_first,
            [&] { leave.first(select(piece.ends && piece.count != 0, piece.segment, no_segment), value); });
      k.if_(piece.is_last, [&] { leave.last(Val<Carry>(value, select(piece.begins, begins_segment, 0U))); });
    });
  }

  // The share that has a segment's end waits for those from its beginning on, which have started before it.
  void with_waiting() const {
    const StatusWords status(call_, plan_.groups * word_bound<T>);
    call_.launch_by_key(groups(), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(plan_.group);
      const auto share = k.group_id(0);
      auto owner = k.var(no_segment, "owner");
      auto rest = k.var(Val<T>(), "rest");
      const auto keep = [&](const Val<std::size_t>& segment, const Val<T>& value) {
        owner = segment;
        rest = value;
      };
      const auto pass_on = [&](const Val<Carry>& own) {
        auto value = k.var(own[&Carry::value], "passed");
        std::size_t word = 0;
        collective::move_words(value, [&](const Val<std::uint32_t>& bits) {
          status.publish(frame, share * word_bound<T> + word++, bits);
          return bits;
        });
      };
      reduce_share(frame, share, {keep, pass_on});
      const auto segment = k.var(WorkGroup(k).broadcast(owner), "segment");
      k.if_(segment != no_segment, [&] {
        const auto first = k.uniform(k.var(kiln::min(shares_.share_of(frame, segment), share - 1U), "first"));
        const Val<T> before = by_group(k, first, cast<int>(share - first), std::min(plan_.loads, 4),
                                       [&](Indices shares) { return passed_on(frame, status, shares); });
        k.if_(k.local_id(0) == 0U, [&] { store_(frame, segment, op_(k, before, rest)); });
      });
    });
  }

  /// Waits for what each of `shares` passes on.
  static std::vector<Val<T>> passed_on(Frame& frame, const StatusWords& status, Indices shares) {
    Builder& k = frame.builder();
    auto values = tabulate(shares.size(), [&](std::size_t /*i*/) { return k.var(Val<T>(), "passed"); });
    auto is_missing = k.var(true, "is_missing");
    k.while_([&] { return is_missing; },
             [&] {
               std::vector<StatusWords::Stamped> found;
               found.reserve(shares.size() * word_bound<T>);
               for (std::size_t i = 0; i < shares.size(); ++i) {
                 std::size_t word = 0;
                 collective::move_words(values[i], [&](const Val<std::uint32_t>& /*old*/) {
                   status.read(frame, shares[i] * word_bound<T> + word++,
                               found.emplace_back(k.var(std::uint64_t{0})));
                   return cast<std::uint32_t>(found.back());
                 });
               }
               is_missing = status.is_any_missing(frame, found);
             });
    return values;
  }

  void with_scan() const {
    const Queue& queue = call_.queue();
    const Region carries = scratch_region(queue, plan_.groups, sizeof(Carry));
    const Region rests = scratch_region(queue, plan_.groups, sizeof(T));
    const Region owners = scratch_region(queue, plan_.groups, sizeof(std::size_t));
    const auto carry = call_.write<Carry>(carries, Reach::anywhere, "carries");
    const auto rest = call_.write<T>(rests, Reach::anywhere, "rests");
    const auto owner = call_.write<std::size_t>(owners, Reach::anywhere, "owners");
    Call joining = call_.renamed("segmented_join");
    call_.launch_by_key(groups(), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(plan_.group);
      const auto share = k.group_id(0);
      const auto keep = [&](const Val<std::size_t>& segment, const Val<T>& value) {
        frame.write(owner)[share] = segment;
        frame.write(rest)[share] = value;
      };
      reduce_share(frame, share, {keep, [&](const Val<Carry>& own) { frame.write(carry)[share] = own; }});
    });
    if (plan_.groups == 1) return;

    const auto emit = [&](const At& at, const Val<Carry>& before) {
      const auto segment = at.builder().var(at.element(owner), "segment");
      const auto own = at.builder().var(at.element(rest), "rest");
      at.builder().if_(segment != no_segment, [&] {
        store_(at.frame(), segment, op_(at.builder(), at.builder().var(before[&Carry::value]), own));
      });
    };
    const Carry none{initial_, 0U};
    scan_marked<T, std::uint32_t>(joining, plan_.groups, {op_, false}, as_input(carry), emit, &none, {});
  }

  // An empty piece that does not begin its segment is never used, but the operator must be defined on it.
  [[nodiscard]] Val<T> value_of(Frame& frame, const SegmentPiece& piece, const Val<T>& total) const {
    Builder& k = frame.builder();
    auto value = k.var(frame.value(initial_slot_), "value");
    k.if_(piece.count != 0, [&] { value = collective::combine_if(k, piece.begins, op_, value, total); });
    return value;
  }

  // Each work-item reduces its own piece if that is short. Then the group takes the long ones in turn.
  [[nodiscard]] Val<T> total_of(Frame& frame, const SegmentPiece& piece) const {
    Builder& k = frame.builder();
    const bool is_alone = plan_.group == 1;
    const PartReducer<T> reducer(frame, load_, op_, is_alone ? plan_.loads : 4, is_alone && op_.rounds());
    auto total = k.var(Val<T>(), "total");
    auto is_left = k.var(!is_alone && piece.count > longest_for_an_item, "is_left");
    k.if_(piece.count != 0 && !is_left,
          [&] { total = reducer.by_item(piece.first, cast<std::size_t>(piece.count), 1U)[0]; });
    if (is_alone) return total;

    const WorkGroup group(k);
    auto turn = k.var(first_in_line(group, is_left), "turn");
    k.while_([&] { return turn < plan_.group; },
             [&] {
               const auto first = k.var(group.broadcast(piece.first, turn), "first");
               const Val<T> joint =
                   by_group(frame, first, k.var(group.broadcast(piece.count, turn), "count"));
               k.if_(group.index() == turn, [&] {
                 total = joint;
                 is_left = false;
               });
               turn = first_in_line(group, is_left);
             });
    return total;
  }

  [[nodiscard]] Val<T> by_group(Frame& frame, const Val<std::size_t>& first, const Val<int>& count) const {
    return by_group(frame.builder(), first, count, plan_.loads, [&](Indices places) {
      return tabulate(places.size(),
                      [&](std::size_t j) { return frame.builder().var(frame.load(load_, places[j])); });
    });
  }

  // The last element stands in for those that a tile lacks, so that all `loads` are in flight together.
  [[nodiscard]] Val<T> by_group(Builder& k, const Val<std::size_t>& first, const Val<int>& count, int loads,
                                FunctionRef<std::vector<Val<T>>(Indices)> load) const {
    const WorkGroup group(k);
    const int tile = plan_.group * loads;
    const int item_pitch = op_.commutes() ? 1 : loads, pitch = op_.commutes() ? plan_.group : 1;
    auto total = k.var(Val<T>(), "joint");
    for (auto done : k.range(0, count, tile).named("done")) {
      const auto own_first = k.var(done + group.index() * item_pitch, "own_first");
      std::vector<Val<T>> own = load(tabulate(loads, [&](int j) -> Val<std::size_t> {
        return first + cast<unsigned>(kiln::min(own_first + j * pitch, count - 1));
      }));
      for (std::size_t half = 1; half < own.size(); half *= 2) {
        for (std::size_t j = half; j < own.size(); j += 2 * half) {
          k.if_(own_first + static_cast<int>(j) * pitch < count,
                [&] { own[j - half] = op_(k, own[j - half], own[j]); });
        }
      }
      const auto members = kiln::min((count - done + (item_pitch - 1)) / item_pitch, plan_.group);
      total = collective::combine_if(k, done != 0, op_, total, group.reduce(own[0], op_, members));
    }
    return total;
  }

  Call& call_;
  SharePlan plan_;
  SegmentShares shares_;
  InputSlot<T> load_;
  T initial_;
  ValueSlot<T> initial_slot_;
  Combine<T> op_;
  Store store_;
};

}  // namespace kiln::detail::algo
