// Reduces each row or column of an input, with an operator that need not commute.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/reduce/axis.hpp>
#include <kiln/algo/reduce/pairwise.hpp>
#include <kiln/algo/reduce/policy.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/group/work_group.hpp>

#include <optional>
#include <vector>

namespace kiln::detail::algo {

/// One launch that cuts each segment into parts, and reduces those to `outer` x `parts` x `inner` totals.
struct SegmentPass {
  /// Chooses who reduces a part: a group where segments are long rows, else a work-item.
  SegmentPass(const Call& call, const Segments& shape, std::size_t element_bytes);

  /// Cuts segments into as many parts as keep the device busy.
  void fill_device(const Queue& queue);
  [[nodiscard]] std::size_t parts() const { return divide_up(segments.length, part_length); }
  [[nodiscard]] std::size_t totals() const { return segments.outer * parts() * segments.inner; }
  /// Whether a work-item's share of a part is longer than one running total should take.
  [[nodiscard]] bool is_long() const {
    return part_length > longest_chain * static_cast<std::size_t>(policy.loads * team);
  }

  Segments segments;
  SegmentPolicy policy;
  std::size_t part_length;
  int team = 1;   ///< The work-items that share a part.
  int width = 1;  ///< The neighbouring segments that one work-item takes.
};

/// The part that a work-item or its group reduces: `count` elements, `stride` apart.
struct SegmentPart {
  Val<std::size_t> first;
  Val<std::size_t> count;
  Val<std::size_t> stride;
  Val<std::size_t> total;  ///< The index of its result.
};

/// Launches a kernel that calls `reduce` with each part.
void for_each_part(Call& call, const SegmentPass& pass, FunctionRef<void(Frame&, const SegmentPart&)> reduce);

/// Throws unless an output of `size` integers up to `largest` can hold an index into each segment.
void require_indices(const Segments& segments, std::size_t size, std::uint64_t largest);

/// Reduces parts in the order of their elements, unless the operator commutes. It needs no neutral element.
template <class T>
class PartReducer {
 public:
  /// A total for each of some neighbouring parts.
  using Lanes = std::vector<Val<T>>;

  /// If `is_pairwise`, no chain is longer than `longest_chain` trees of `loads` elements.
  PartReducer(Frame& frame, InputSlot<T> load, const Combine<T>& op, int loads, bool is_pairwise)
      : frame_(frame),
        k_(frame.builder()),
        load_(load),
        op_(op),
        block_(static_cast<std::size_t>(loads)),
        is_pairwise_(is_pairwise) {}

  /// One work-item reduces `count` elements, at least one, of each of `width` neighbouring segments.
  [[nodiscard]] Lanes by_item(const Val<std::size_t>& first, const Val<std::size_t>& count,
                              const Val<std::size_t>& stride, int width = 1) const {
    if (!is_pairwise_) return chain(first, count, stride, width);
    Lanes totals = variables(width);
    Pairwise<T> earlier(k_, op_, totals.size());
    const std::size_t length = longest_chain * block_;
    for (auto start : k_.range(std::size_t{0}, count, length).named("start")) {
      k_.if_(start != 0U, [&] { earlier.push(totals); });
      assign(totals, chain(first + start * stride, kiln::min(count - start, length), stride, width));
    }
    earlier.prepend_all(totals);
    return totals;
  }

  /// The whole group reduces consecutive elements. The total is the first work-item's.
  [[nodiscard]] Val<T> by_group(const SegmentPart& part) const {
    const WorkGroup group(k_);
    const auto team = static_cast<std::size_t>(group.size());
    const auto item = k_.local_id(0);
    auto total = k_.var(frame_.load(load_, part.first), "total");
    auto own = k_.var(total, "own");
    if (op_.commutes()) {
      k_.if_(item < part.count,
             [&] { own = by_item(part.first + item, (part.count - item + (team - 1)) / team, team)[0]; });
      return group.reduce(own, op_, cast<int>(kiln::min(part.count, team)));
    }
    std::optional<Pairwise<T>> earlier;
    if (is_pairwise_) earlier.emplace(k_, op_);
    for (auto start : k_.range(std::size_t{0}, part.count, team * block_)) {
      const auto left = k_.var(kiln::min(part.count - start, team * block_), "left");
      const auto first = part.first + start + item * block_;
      k_.if_((item + 1U) * block_ <= left, [&] { own = tree(first, 1U, block_, 1)[0]; }).else_([&] {
        k_.if_(item * block_ < left, [&] { own = chain(first, left - item * block_, 1U, 1)[0]; });
      });
      const auto tile = group.reduce(own, op_, cast<int>((left + (block_ - 1)) / block_));
      if (earlier) k_.if_(start != 0U && item == 0U, [&] { earlier->push({&total, 1}); });
      total = earlier ? tile : collective::combine_if(k_, start != 0U, op_, total, tile);
    }
    if (earlier) earlier->prepend_all({&total, 1});
    return total;
  }

 private:
  [[nodiscard]] Lanes variables(int width) const {
    return tabulate(width, [&](int /*lane*/) { return k_.var(Val<T>(), "total"); });
  }

  static void assign(Lanes& totals, const Lanes& values) {
    for (std::size_t lane = 0; lane < values.size(); ++lane) totals[lane] = values[lane];
  }

  [[nodiscard]] Lanes chain(const Val<std::size_t>& first, const Val<std::size_t>& count,
                            const Val<std::size_t>& stride, int width) const {
    Lanes totals = variables(width);
    const auto append = [&](const Val<std::size_t>& done, std::size_t more) {
      Lanes later = tree(first + done * stride, stride, more, width);
      for (Val<T>& each : later) each = k_.var(each);
      k_.if_(done != 0U, [&] { prepend(totals, later); });
      assign(totals, later);
    };
    const auto whole = k_.var(count - count % block_, "whole");
    for (auto done : k_.range(std::size_t{0}, whole, block_).named("done")) append(done, block_);
    for (auto i : k_.range(whole, count)) append(i, 1);
    return totals;
  }

  // A tree has no chain of operations that wait for each other.
  // NOLINTNEXTLINE(misc-no-recursion): five levels at most
  [[nodiscard]] Lanes tree(const Val<std::size_t>& first, const Val<std::size_t>& stride, std::size_t count,
                           int width) const {
    if (count == 1) {
      Run run(frame_, first, width);
      return tabulate(width, [&](int lane) { return load_(At{run, lane}); });
    }
    const Lanes earlier = tree(first, stride, count / 2, width);
    Lanes later = tree(first + stride * (count / 2), stride, count / 2, width);
    prepend(earlier, later);
    return later;
  }

  void prepend(const Lanes& earlier, Lanes& later) const {
    for (std::size_t lane = 0; lane < later.size(); ++lane) later[lane] = op_(k_, earlier[lane], later[lane]);
  }

  Frame& frame_;
  Builder& k_;
  InputSlot<T> load_;
  Combine<T> op_;
  std::size_t block_;
  bool is_pairwise_;
};

/// `call` holds the loader's arguments. Each total starts with `*initial`, if that is not null.
template <class T, class Result = T>
void reduce_parts(Call& call, const SegmentPass& pass, InputSlot<T> load, const Combine<T>& op,
                  const T* initial, const Region& totals) {
  op.add_to_key(call);
  const bool is_pairwise = op.rounds() && pass.is_long();
  call.key(initial != nullptr, is_pairwise);
  call.key_type<T>();
  const ValueSlot<T> start = initial != nullptr ? call.value(*initial, "initial") : ValueSlot<T>();
  const ArraySlot<Result> out = call.write<Result>(totals, Reach::anywhere, "totals");
  for_each_part(call, pass, [&](Frame& frame, const SegmentPart& part) {
    Builder& k = frame.builder();
    const PartReducer<T> reducer(frame, load, op, pass.policy.loads, is_pairwise);
    const auto write = [&](std::size_t lane, const Val<T>& total) {
      frame.write(out)[part.total + lane] =
          result_of<Result>(k, initial != nullptr ? op(k, frame.value(start), total) : total);
    };
    if (pass.team > 1) {
      const Val<T> total = reducer.by_group(part);
      k.if_(k.local_id(0) == 0U, [&] { write(0, total); });
    } else {
      const std::vector<Val<T>> found = reducer.by_item(part.first, part.count, part.stride, pass.width);
      for (std::size_t lane = 0; lane < found.size(); ++lane) write(lane, found[lane]);
    }
  });
}

/// Reduces each segment, none of which is empty. If they are few, further launches combine their parts.
template <class T, class Result = T>
// NOLINTNEXTLINE(misc-no-recursion): each level has at most a 32nd of the elements
void reduce_segments(Call& call, const Segments& segments, InputSlot<T> load, const Combine<T>& op,
                     const T* initial, const Region& out, bool are_totals = false) {
  // NOLINTNEXTLINE(misc-no-recursion)
  call.fit_groups([&] {
    SegmentPass pass(call, segments, sizeof(T));
    // A few totals are not worth a further launch.
    if (!are_totals || segments.length > 256 * static_cast<std::size_t>(pass.team))
      pass.fill_device(call.queue());
    if (pass.parts() == 1) {
      const StagedOutput destination(call, out, Reach::anywhere);
      reduce_parts<T, Result>(call, pass, load, op, initial, destination.region());
      destination.commit();
      return;
    }
    const Region totals = scratch_region(call.queue(), pass.totals(), sizeof(T));
    reduce_parts<T>(call, pass, load, op, nullptr, totals);
    Call next(call.queue(), "reduce_parts");
    const ArraySlot<T> slot = next.read<T>(totals);
    reduce_segments<T, Result>(next, {segments.outer, pass.parts(), segments.inner}, as_input(slot), op,
                               initial, out, true);
  });
}

}  // namespace kiln::detail::algo
