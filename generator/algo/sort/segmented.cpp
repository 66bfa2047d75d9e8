// Sorts each segment, or each line along an axis, by itself.
//
// A sort of all positions by key, and then a stable one by segment, takes the same time however uneven the
// segments are. Only short lines, whose length the host knows, are ordered directly.
#include <kiln/algo/run.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sort.hpp>

#include <cstdint>
#include <optional>

#include "algo/sort/column.hpp"
#include "algo/sort/digits.hpp"
#include "algo/sort/sort.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::sorting {
namespace {

using Place = Val<std::size_t>;

/// Where a position lies among the lines along an axis.
class LineArguments {
 public:
  LineArguments(Call& call, const algo::Segments& lines)
      : is_rows_(lines.inner == 1),
        length_(call.value(lines.length, "length")),
        inner_(call.value(lines.inner, "inner")) {
    call.key(is_rows_);
  }

  [[nodiscard]] Place length(const Frame& frame) const { return frame.value(length_); }
  [[nodiscard]] Place stride(const Frame& frame) const { return is_rows_ ? Place(1U) : frame.value(inner_); }
  /// The number of the line, and the index along it.
  [[nodiscard]] Place line(const Frame& frame, const Place& i) const {
    return i / (length(frame) * stride(frame)) * stride(frame) + i % stride(frame);
  }
  [[nodiscard]] Place along(const Frame& frame, const Place& i) const {
    return i / stride(frame) % length(frame);
  }

 private:
  bool is_rows_;
  ValueSlot<std::size_t> length_;
  ValueSlot<std::size_t> inner_;
};

void move_pair(Frame& frame, const MoveArguments& move, const Place& from, const Place& to) {
  const auto in = move.source(frame);
  const auto out = move.target(frame);
  out.keys.from(to).copy(frame.builder(), in.keys.from(from));
  out.values.from(to).copy(frame.builder(), in.values.from(from));
}

/// Each key counts those of its line that come before it.
template <class Rank>
void sort_short_lines(const Pairs& pairs, const algo::Segments& lines, const KeyFormat& format) {
  DoubleBuffer buffers(pairs);
  Call call(pairs.keys->queue(), "sort_lines");
  const MoveArguments move(call, buffers.from(), buffers.to());
  const LineArguments line(call, lines);
  const auto flip = call.value(static_cast<Rank>(format.flip()), "flip");
  call.key(format.infinity());
  algo::for_each_index(call, pairs.keys->size(), [&](Frame& frame, const Place& i) {
    Builder& k = frame.builder();
    const auto rank_at = [&](const Place& j) {
      return format.rank(cast<Rank>(move.source(frame).keys.load(j).number())) ^ frame.value(flip);
    };
    const auto along = k.var(cast<Word>(line.along(frame, i)), "along");
    const auto first = k.var(i - along * line.stride(frame), "first");
    const auto own = k.var(rank_at(i), "own");
    auto before = k.var(0U, "before");
    for (auto j : k.range(cast<Word>(line.length(frame)))) {
      const auto other = k.var(rank_at(first + j * line.stride(frame)), "other");
      before += cast<Word>(select(j < along, other <= own, other < own));
    }
    move_pair(frame, move, i, first + before * line.stride(frame));
  });
  buffers.swap();
  buffers.finish();
}

/// How many of the starts are at most `i`. Even if they fall, this search never gives less for a greater `i`,
/// so the positions with one result are consecutive, and a sort keeps their elements among them.
Place starts_up_to(Builder& k, const Span<const std::int64_t>& starts, const Place& i) {
  auto low = k.var(std::size_t{0}, "low");
  auto high = k.var(starts.size(), "high");
  k.while_([&] { return low < high; },
           [&] {
             const auto middle = k.var((low + high) / 2U, "middle");
             k.if_(starts[middle] <= cast<std::int64_t>(i), [&] { low = middle + 1U; }).else_([&] {
               high = middle;
             });
           });
  return low;
}

/// The arguments that say which segment a position is in. Before the first start and after the last, there
/// are two more segments, which stay as they are.
class SegmentArguments {
 public:
  SegmentArguments(Call& call, const Region* starts, const algo::Segments& lines) {
    if (starts != nullptr) {
      starts_ = call.read<std::int64_t>(*starts, algo::Reach::anywhere, "starts");
    } else {
      lines_.emplace(call, lines);
    }
  }

  [[nodiscard]] Place segment(Frame& frame, const Place& i) const {
    return lines_ ? lines_->line(frame, i) : starts_up_to(frame.builder(), frame.read(starts_), i);
  }

  /// The position whose pair goes to `i`, given the positions and their segments in the final order.
  [[nodiscard]] Place source(Frame& frame, const Place& i, const SourceColumn& positions,
                             const SourceColumn& segments) const {
    if (lines_)
      return positions.load(lines_->line(frame, i) * lines_->length(frame) + lines_->along(frame, i))
          .number();
    const Place found = segments.load(i).number();
    return select(found == 0U || found == frame.read(starts_).size(), i, positions.load(i).number());
  }

 private:
  ArraySlot<std::int64_t> starts_;
  std::optional<LineArguments> lines_;
};

/// Copies the keys, and writes each one's position and segment.
void label_keys(const Region& keys, const Pairs& labelled, const Region& segments, const Region* starts,
                const algo::Segments& lines) {
  Call call(keys.queue(), "sort_label");
  const MoveArguments move(call, {&keys, nullptr}, {labelled.keys, nullptr});
  const ColumnArgument positions(call, labelled.values, ColumnArgument::Use::write, "positions");
  const ColumnArgument segments_out(call, &segments, ColumnArgument::Use::write, "segments");
  const SegmentArguments parts(call, starts, lines);
  algo::for_each_index(call, keys.size(), [&](Frame& frame, const Place& i) {
    move_pair(frame, move, i, i);
    positions.target(frame).store(i, bits_of_number(i));
    segments_out.target(frame).store(i, bits_of_number(parts.segment(frame, i)));
  });
}

void sort_twice(const Pairs& pairs, const Ordering& ordering, const Region* starts,
                const algo::Segments& lines) {
  const Queue& queue = pairs.keys->queue();
  const std::size_t size = pairs.keys->size();
  const std::size_t last_segment = starts != nullptr ? starts->size() : lines.outer * lines.inner - 1;
  // The caller's pairs are only read until the last kernel, so the first sort can use the second buffer.
  DoubleBuffer buffers(pairs);
  const Region positions = algo::scratch_region(queue, size, bytes_to_hold(size - 1));
  const Region labels = algo::scratch_region(queue, size, bytes_to_hold(last_segment));
  const Region segments = algo::scratch_region(queue, size, labels.element_bytes());
  label_keys(*pairs.keys, {buffers.to().keys, &positions}, labels, starts, lines);
  sort_whole(*buffers.to().keys, &positions, ordering);
  gather_values(labels, positions, segments);
  radix_sort(segments, &positions, KeyKind::unsigned_integer, SortOrder::ascending);

  Call call(queue, "sort_place");
  const MoveArguments move(call, buffers.from(), buffers.to());
  const ColumnArgument positions_in(call, &positions, ColumnArgument::Use::read, "positions");
  const ColumnArgument segments_in(call, &segments, ColumnArgument::Use::read, "segments");
  const SegmentArguments parts(call, starts, lines);
  algo::for_each_index(call, size, [&](Frame& frame, const Place& i) {
    const Place from = parts.source(frame, i, positions_in.source(frame), segments_in.source(frame));
    move_pair(frame, move, frame.builder().var(from, "from"), i);
  });
  buffers.swap();
  buffers.finish();
}

}  // namespace

Region checked_starts(Call& call, const InputSlot<std::int64_t>& load, std::size_t count, std::size_t size) {
  if (count == 0) {
    throw UsageError(
        "a segmented sort was given no starts; give the start of each segment, and then the end of the last");
  }
  Region starts = algo::scratch_region(call.queue(), count, sizeof(std::int64_t));
  const auto out = call.write<std::int64_t>(starts, algo::Reach::anywhere, "starts");
  const auto end = call.value(static_cast<std::int64_t>(size), "end");
  algo::for_each_index(call, count, [&](Frame& frame, const Place& i) {
    Builder& k = frame.builder();
    const auto start = k.var(frame.load(load, i), "start");
    auto least = k.var(std::int64_t{0}, "least");
    k.if_(i != 0U, [&] { least = frame.load(load, i - 1U); });
    frame.write(out)[i] = start;
    k.enforce(least <= start && start <= frame.value(end),
              "the starts of the segments never fall, and lie from 0 to the keys' end, but start {} does "
              "not, so the order is wrong",
              i);
  });
  return starts;
}

void sort_segments(const Region& keys, const Region* values, const Ordering& ordering, const Region& starts) {
  with_aligned_pairs(keys, values, [&](const Pairs& pairs) { sort_twice(pairs, ordering, &starts, {}); });
}

void sort_lines(const Region& keys, const Region* values, const Ordering& ordering,
                const algo::Segments& lines) {
  if (lines.length == keys.size()) return sort_whole(keys, values, ordering);
  with_aligned_pairs(keys, values, [&](const Pairs& pairs) {
    const std::size_t longest = keys.queue().device().target().kind == DeviceKind::cpu ? 32 : 128;
    // Counting could give two keys one place under a comparator that is no strict weak order.
    if (ordering.comparison || lines.length > longest) return sort_twice(pairs, ordering, nullptr, lines);
    const KeyFormat format{keys.element_bytes(), ordering.kind, ordering.order};
    (format.bytes == 8 ? sort_short_lines<std::uint64_t> : sort_short_lines<Word>)(pairs, lines, format);
  });
}

}  // namespace kiln::detail::sorting
