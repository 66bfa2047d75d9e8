#pragma once

#include <kiln/algo/axis.hpp>
#include <kiln/algo/combine.hpp>
#include <kiln/algo/input.hpp>
#include <kiln/algo/output.hpp>
#include <kiln/algo/policy.hpp>
#include <kiln/group/work_group.hpp>

#include <vector>

namespace kiln::detail::algo {

/// One launch that cuts each segment into parts, and reduces those to `outer` x `parts` x `inner` totals.
struct SegmentPass {
  /// Chooses who reduces a part: a group where segments are long rows, else a work-item.
  SegmentPass(const Queue& queue, const Segments& shape, std::size_t element_bytes);

  /// Cuts segments into as many parts as keep the device busy.
  void fill_device(const Queue& queue);
  [[nodiscard]] std::size_t parts() const { return divide_up(segments.length, part_length); }
  [[nodiscard]] std::size_t totals() const { return segments.outer * parts() * segments.inner; }
  Segments segments;
  SegmentPolicy policy;
  std::size_t part_length;
  int team = 1;   ///< The work-items that share a part.
  int width = 1;  ///< The neighbouring segments that one work-item takes.
};

/// The part that a work-item or its group reduces: `count` elements, `stride` apart.
struct Part {
  Val<std::size_t> first;
  Val<std::size_t> count;
  Val<std::size_t> stride;
  Val<std::size_t> total;  ///< The index of its result.
};

/// Launches a kernel that calls `reduce` with each part.
void for_each_part(Call& call, const SegmentPass& pass, FunctionRef<void(Frame&, const Part&)> reduce);

/// Throws unless an output of `size` integers up to `largest` can hold an index into each segment.
void require_indices(const Segments& segments, std::size_t size, std::uint64_t largest);

/// Reduces parts in the order of their elements, unless the operator commutes. It needs no neutral element.
template <class T>
class PartReducer {
 public:
  PartReducer(Frame& frame, Loader<T> load, const Combine<T>& op, int loads)
      : frame_(frame), k_(frame.builder()), load_(load), op_(op), block_(static_cast<std::size_t>(loads)) {}

  /// `count` elements, of which there is at least one.
  [[nodiscard]] Val<T> alone(const Val<std::size_t>& first, const Val<std::size_t>& count,
                             const Val<std::size_t>& stride) const {
    auto total = k_.var(Val<T>(), "total");
    const auto whole = k_.var(count - count % block_, "whole");
    for (auto done : k_.range(std::size_t{0}, whole, block_).named("done"))
      total = collective::combine_if(k_, done != 0U, op_, total, tree(first + done * stride, stride, block_));
    for (auto i : k_.range(whole, count))
      total = collective::combine_if(k_, i != 0U, op_, total, element(first + i * stride));
    return total;
  }

  /// The part and its `width - 1` neighbours.
  [[nodiscard]] std::vector<Val<T>> side_by_side(const Part& part, int width) const {
    std::vector<Val<T>> totals;
    totals.reserve(static_cast<std::size_t>(width));
    Run first(frame_, part.first, width);
    for (int lane = 0; lane < width; ++lane) totals.push_back(k_.var(load_(At{first, lane}), "total"));
    for (auto i : k_.range(std::size_t{1}, part.count).unroll(static_cast<int>(block_))) {
      Run run(frame_, part.first + i * part.stride, width);
      int lane = 0;
      for (Val<T>& total : totals) total = op_(k_, total, load_(At{run, lane++}));
    }
    return totals;
  }

  /// The whole group reduces consecutive elements.
  [[nodiscard]] Val<T> together(const Part& part) const {
    const WorkGroup group(k_);
    const auto team = static_cast<std::size_t>(group.size());
    const auto item = k_.local_id(0);
    auto total = k_.var(element(part.first), "total");
    auto own = k_.var(total, "own");
    if (op_.commutes()) {
      k_.if_(item < part.count,
             [&] { own = alone(part.first + item, (part.count - item + (team - 1)) / team, team); });
      return group.reduce(own, op_, cast<int>(kiln::min(part.count, team)));
    }
    for (auto start : k_.range(std::size_t{0}, part.count, team * block_)) {
      const auto left = k_.var(kiln::min(part.count - start, team * block_), "left");
      const auto first = part.first + start + item * block_;
      k_.if_((item + 1U) * block_ <= left, [&] { own = tree(first, 1U, block_); }).else_([&] {
        k_.if_(item * block_ < left, [&] { own = alone(first, left - item * block_, 1U); });
      });
      const auto tile = group.reduce(own, op_, cast<int>((left + (block_ - 1)) / block_));
      total = collective::combine_if(k_, start != 0U, op_, total, tile);
    }
    return total;
  }

 private:
  [[nodiscard]] Val<T> element(const Val<std::size_t>& index) const { return load_at(frame_, load_, index); }

  // A tree has no chain of operations that wait for each other.
  // NOLINTNEXTLINE(misc-no-recursion): five levels at most
  [[nodiscard]] Val<T> tree(const Val<std::size_t>& first, const Val<std::size_t>& stride,
                            std::size_t count) const {
    if (count == 1) return element(first);
    const Val<T> earlier = tree(first, stride, count / 2);
    return op_(k_, earlier, tree(first + stride * (count / 2), stride, count / 2));
  }

  Frame& frame_;
  Builder& k_;
  Loader<T> load_;
  Combine<T> op_;
  std::size_t block_;
};

/// `call` holds the loader's arguments. Each total starts with `*initial`, if that is not null.
template <class T>
void reduce_parts(Call& call, const SegmentPass& pass, Loader<T> load, const Combine<T>& op, const T* initial,
                  const Region& totals) {
  op.add_to_key(call);
  call.key(initial != nullptr);
  const ValueSlot<T> start = initial != nullptr ? call.value(*initial, "initial") : ValueSlot<T>();
  const ArraySlot<T> out = call.write<T>(totals, Reach::anywhere, "totals");
  for_each_part(call, pass, [&](Frame& frame, const Part& part) {
    Builder& k = frame.builder();
    const PartReducer<T> reducer(frame, load, op, pass.policy.loads);
    const auto write = [&](std::size_t lane, const Val<T>& total) {
      frame.write(out)[part.total + lane] = initial != nullptr ? op(k, frame.value(start), total) : total;
    };
    if (pass.team > 1) {
      const Val<T> total = reducer.together(part);
      k.if_(k.local_id(0) == 0U, [&] { write(0, total); });
    } else if (pass.width > 1) {
      const std::vector<Val<T>> found = reducer.side_by_side(part, pass.width);
      for (std::size_t lane = 0; lane < found.size(); ++lane) write(lane, found[lane]);
    } else {
      write(0, reducer.alone(part.first, part.count, part.stride));
    }
  });
}

/// Reduces each segment, none of which is empty. If they are few, further launches combine their parts.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion): each level has at most a 32nd of the elements
void reduce_segments(Call& call, const Segments& segments, Loader<T> load, const Combine<T>& op,
                     const T* initial, const Region& out) {
  const Queue& queue = call.queue();
  SegmentPass pass(queue, segments, sizeof(T));
  pass.fill_device(queue);
  if (pass.parts() == 1) {
    const Destination destination(call, out, Reach::anywhere);
    reduce_parts(call, pass, load, op, initial, destination.region());
    destination.commit();
    return;
  }
  const Scratch totals(queue, pass.totals(), sizeof(T));
  reduce_parts<T>(call, pass, load, op, nullptr, totals.region());
  Call second(queue, "reduce_parts");
  const ArrayLoader<T> load_total{second.read<T>(totals.region())};
  const SegmentPass last(queue, {segments.outer, pass.parts(), segments.inner}, sizeof(T));
  if (pass.parts() > 256 * static_cast<std::size_t>(last.team)) {
    reduce_segments<T>(second, last.segments, load_total, op, initial, out);
  } else {
    reduce_parts<T>(second, last, load_total, op, initial, out);
  }
}

}  // namespace kiln::detail::algo
