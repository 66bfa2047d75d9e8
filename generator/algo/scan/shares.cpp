// Sizes the shares of a segmented reduction, finds their segments, and checks the starts.
#include <kiln/algo/scan/shares.hpp>

#include <kiln/algo/segmented_reduce.hpp>
#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <array>

#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

/// The totals of so many tiles may be combined one after another, without much loss of accuracy.
constexpr std::size_t most_tiles_in_share = 64;

}  // namespace

void require_starts(std::size_t starts, std::size_t results) {
  if (starts == results + 1) return;
  throw UsageError(join("a segmented reduction has ", starts, " starts for an output of ", results,
                        " elements; give ", results + 1,
                        ", of which the last is the end of the last segment"));
}

SharePlan::SharePlan(const Call& call, std::size_t size, std::size_t segments, std::size_t element_bytes)
    : loads(elements_in(128, element_bytes, 16)) {
  const Target target = call.target();
  const auto units = static_cast<std::size_t>(std::max(target.compute_units, 1));
  const auto fitting = [&](int wanted) { return group_for(call, wanted, 0, element_bytes); };
  const auto tile = [&] { return static_cast<std::size_t>(group) * static_cast<std::size_t>(loads); };
  const std::size_t path = size + segments;
  if (target.kind == DeviceKind::cpu) {
    steps = is_llvmpipe(call.queue().device()) ? 2048 : 32768;
  } else {
    group = fitting(256);
    // With only a few long segments, most of the device would be idle.
    if (segments <= 16 * units && size <= std::min(most_tiles_in_share, 4 * segments) * tile()) {
      groups = segments;
      while (group > 64 && size <= 8 * tile() && segments > units) group /= 2;
      return;
    }
    // The smaller a group is, the shorter are the segments that keep it busy. Its shares fill whole waves.
    group = fitting(target.vendor == Vendor::amd ? 64 : 32);
    if (size < 1024 * segments) loads = std::min(loads, 8);  // More would mostly be beyond a segment's end.
    const std::size_t wave = 32 * units * tile();
    const std::size_t waves = divide_up(path, most_tiles_in_share * wave);
    steps = divide_up(path, waves * wave) * tile();
  }
  groups = divide_up(path, steps);
}

Val<int> first_in_line(const WorkGroup& group, const Val<bool>& wants) {
  return group.reduce(select(wants, group.index(), group.size()), Minimum());
}

SegmentShares::SegmentShares(Call& call, const SharePlan& plan, InputSlot<std::int64_t> starts,
                             std::size_t size, std::size_t segments)
    : group_(plan.group),
      starts_(starts),
      numbers_(call.value(Vec<std::uint64_t, 4>{size, segments, plan.steps, 0U}, "numbers")) {
  call.key(plan.group, plan.loads);
}

Val<std::size_t> SegmentShares::size(const Frame& frame) const { return frame.value(numbers_)[0]; }
Val<std::size_t> SegmentShares::segments(const Frame& frame) const { return frame.value(numbers_)[1]; }
Val<std::size_t> SegmentShares::steps(const Frame& frame) const { return frame.value(numbers_)[2]; }

// A negative start becomes one beyond the end.
Val<std::size_t> SegmentShares::start(Frame& frame, const Val<std::size_t>& segment) const {
  return cast<std::size_t>(frame.load(starts_, segment));
}

SegmentShares::Bounds SegmentShares::elements_of(Frame& frame, const Val<std::size_t>& segment) const {
  Builder& k = frame.builder();
  const auto begin = k.var(start(frame, segment), "begin");
  const auto end = k.var(start(frame, segment + 1U), "end");
  const auto is_valid = k.var(begin <= end && end <= size(frame), "is_valid");
  k.enforce(is_valid,
            "the starts of the segments never fall, and lie between 0 and the number of values, but start {} "
            "does not, so the results are wrong",
            segment + cast<std::size_t>(begin <= size(frame)));
  return {select(is_valid, begin, 0U), select(is_valid, end, 0U)};
}

SegmentPiece SegmentShares::own_segment(Frame& frame) const {
  Builder& k = frame.builder();
  const Bounds own = elements_of(frame, k.group_id(0));
  return {k.group_id(0), own.begin, k.uniform(k.var(cast<int>(own.end - own.begin), "count")),
          true,          true,      true,
          false,         false};
}

Val<std::size_t> SegmentShares::share_of(Frame& frame, const Val<std::size_t>& segment) const {
  return (start(frame, segment) + segment) / steps(frame);
}

// How many segments begin before each of two steps. Every work-item probes one start for each, so a round
// divides a range by the group's size plus one. Whatever the starts are, neighbours find the same number.
SegmentShares::Bounds SegmentShares::segments_begun(Frame& frame, const Bounds& share) const {
  Builder& k = frame.builder();
  const auto all = segments(frame);
  const std::array<Val<std::size_t>, 2> step{share.begin, share.end};
  std::array low{k.var(std::size_t{0}, "low"), k.var(std::size_t{0}, "low")};
  std::array high{k.var(all, "high"), k.var(all, "high")};
  k.while_([&] { return low[0] < high[0] || low[1] < high[1]; },
           [&] {
             const auto strides = tabulate(step.size(), [&](std::size_t i) {
               return k.var((high.at(i) - low.at(i)) / static_cast<std::size_t>(group_ + 1) + 1U, "stride");
             });
             auto votes = k.var(0U, "votes");
             for (std::size_t i = 0; i < 2; ++i) {
               const auto probe = k.var(low.at(i) + (k.local_id(0) + 1U) * strides[i] - 1U, "probe");
               const auto first = k.var(kiln::min(start(frame, kiln::min(probe, all)), size(frame)));
               votes |= cast<unsigned>(probe < high.at(i) && first + probe < step.at(i)) << (16 * i);
             }
             if (group_ > 1) votes = WorkGroup(k).reduce(votes);
             for (std::size_t i = 0; i < 2; ++i) {
               low.at(i) += cast<std::size_t>(votes >> (16 * i) & 0xFFFFU) * strides[i];
               high.at(i) = kiln::min(high.at(i), low.at(i) + strides[i] - 1U);
             }
           });
  return {low[0], kiln::max(low[0], low[1])};
}

void SegmentShares::for_each_piece(Frame& frame, const Val<std::size_t>& share,
                                   FunctionRef<void(const SegmentPiece&)> visit) const {
  Builder& k = frame.builder();
  const Bounds own{share * steps(frame), (share + 1U) * steps(frame)};
  const Bounds begun = segments_begun(frame, own);
  const Bounds elements{own.begin - begun.begin, own.end - begun.end};
  // Pieces are numbered by their segment plus one, since the first share has no earlier segment.
  for (auto batch : k.range(begun.begin, begun.end + 1U, static_cast<std::size_t>(group_)).named("batch")) {
    const auto number = k.var(batch + k.local_id(0), "number");
    const auto exists = k.var(number != 0U && number <= begun.end, "exists");
    Bounds whole{k.var(std::size_t{0}), k.var(std::size_t{0})};
    k.if_(exists, [&] { whole = elements_of(frame, number - 1U); });
    const auto first = k.var(kiln::max(whole.begin, elements.begin), "first");
    const auto end = kiln::max(kiln::min(whole.end, elements.end), first);
    const auto count = k.var(cast<int>(kiln::min(end - first, steps(frame))), "count");
    visit({number - 1U, first, count, number != begun.begin, whole.end <= elements.end, exists,
           number == begun.begin, number == begun.end});
  }
}

}  // namespace kiln::detail::algo
