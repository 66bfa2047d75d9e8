// Cuts a reduction along an axis into parts, and assigns them to work-items.
#include <kiln/algo/reduce/segments.hpp>

#include <algorithm>

#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

std::size_t items_to_fill(const Queue& queue, const SegmentPass& pass) {
  const auto group = static_cast<std::size_t>(pass.policy.group);
  const std::size_t size = pass.segments.outer * pass.segments.length * pass.segments.inner;
  return group * groups_for(queue, size, pass.policy.group, pass.policy.groups_per_unit, group);
}

// A GPU starts groups too slowly for each small team to take just one part.
std::size_t work_items(const Queue& queue, const SegmentPass& pass) {
  const std::size_t all =
      pass.totals() / static_cast<std::size_t>(pass.width) * static_cast<std::size_t>(pass.team);
  return pass.team > 1 && pass.team < pass.policy.group ? std::min(all, items_to_fill(queue, pass)) : all;
}

}  // namespace

void require_indices(const Segments& segments, std::size_t size, std::uint64_t largest) {
  require_size("the output of this reduction", size, segments.outer * segments.inner);
  if (segments.length - 1 <= largest) return;
  throw UsageError(join("an axis of ", segments.length, " elements has indices beyond ", largest,
                        ", the largest that the output can hold; give it wider integers"));
}

SegmentPass::SegmentPass(const Call& call, const Segments& shape, std::size_t element_bytes)
    : segments(shape), policy(segment_policy(call, shape, element_bytes)), part_length(shape.length) {
  constexpr std::size_t least_team = 32;
  if (shape.inner > 1) {
    const int most = elements_in(policy.group == 1 ? 64 : 16, element_bytes, 16);
    width = shape.inner % static_cast<std::size_t>(most) == 0 ? most : 1;
  } else if (shape.length >= least_team) {
    team = shape.length >= 2048 ? policy.group : std::min(policy.group, static_cast<int>(least_team));
    // Only whole batches are loaded at once.
    if (team > 1)
      policy.loads =
          std::min(policy.loads, elements_in(static_cast<int>(std::min<std::size_t>(shape.length, 1U << 20U)),
                                             static_cast<std::size_t>(team), 32));
  }
}

void SegmentPass::fill_device(const Queue& queue) {
  const auto members = static_cast<std::size_t>(team);
  const std::size_t least_part = 32 * members;
  const std::size_t busy = segments.outer * segments.inner / static_cast<std::size_t>(width) * members;
  part_length =
      std::max(divide_up(segments.length, divide_up(items_to_fill(queue, *this), busy)), least_part);
}

void for_each_part(Call& call, const SegmentPass& pass,
                   FunctionRef<void(Frame&, const SegmentPart&)> reduce) {
  const bool is_rows = pass.segments.inner == 1;
  call.key(pass.policy.group, pass.policy.loads, pass.team, pass.width, is_rows);
  const auto length_slot = call.value(pass.segments.length, "axis_length");
  const auto inner_slot = call.value(pass.segments.inner, "inner");
  const auto part_slot = call.value(pass.part_length, "part_length");
  const auto parts_slot = call.value(pass.parts(), "parts");
  const auto totals_slot = call.value(pass.totals(), "count");
  const auto reduce_part = [&](Frame& frame, const Val<std::size_t>& total) {
    Builder& k = frame.builder();
    const auto length = frame.value(length_slot);
    const auto inner = is_rows ? Val<std::size_t>(1U) : frame.value(inner_slot);
    const auto row = total / inner;
    const auto begin = row % frame.value(parts_slot) * frame.value(part_slot);
    const auto first = (row / frame.value(parts_slot) * length + begin) * inner + total % inner;
    reduce(frame, {k.var(first, "first"),
                   k.var(kiln::min(length - begin, frame.value(part_slot)), "elements"), inner, total});
  };
  call.launch_by_key(grid(work_items(call.queue(), pass)), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(pass.team > 1 ? pass.team : pass.policy.group);
    if (pass.team > 1) {
      for (auto total : k.range(k.group_id(0), frame.value(totals_slot), k.num_groups(0)))
        reduce_part(frame, total);
    } else {
      const auto total = k.global_id(0) * static_cast<std::size_t>(pass.width);
      k.if_(total < frame.value(totals_slot), [&] { reduce_part(frame, total); });
    }
  });
}

}  // namespace kiln::detail::algo
