#include <kiln/algo/sweep.hpp>

#include <kiln/lang/cast.hpp>
#include <kiln/lang/common.hpp>

#include <algorithm>
#include <deque>

namespace kiln::detail::algo {
namespace {

// Short stretches balance the threads' loads, and keep a floating chain from outgrowing its terms.
constexpr std::size_t longest_stretch = std::size_t{1} << 20U;
// The nodes of one element's work beyond which unrolling only slows the compiler and spills registers.
constexpr Id long_visit = 120;

void visit_one(Frame& frame, Sweep::Visit visit, const Val<std::size_t>& index, const Val<int>& chain) {
  Run run(frame, index, 1);
  visit(At{run}, chain);
  run.flush();
}

}  // namespace

Sweep::Sweep(Call& call, std::size_t size, std::size_t element_bytes)
    : policy_(reduce_policy(call.queue(), size, element_bytes)),
      width_(group() == 1 ? elements_in(policy_.bytes, element_bytes, 512)
                          : elements_in(16, element_bytes, 16)),
      runs_(group() == 1
                ? 1
                : elements_in(policy_.bytes, element_bytes * static_cast<std::size_t>(width_), 32 / width_)),
      tile_(static_cast<std::size_t>(group()) * static_cast<std::size_t>(width_) *
            static_cast<std::size_t>(runs_)),
      groups_(std::max(groups_for(call.queue(), size, group(), policy_.groups_per_unit, tile_),
                       group() == 1 ? size / longest_stretch : 0)),
      size_(call.value(size, "size")) {
  call.key(group(), width_, runs_);
}

void Sweep::record(Frame& frame, Visit visit) const {
  frame.builder().require_local_size(group());
  if (group() == 1) {
    walk_alone(frame, visit);
  } else {
    walk_together(frame, visit);
  }
}

// The inner loop has a chain for each pass, so the driver may vectorize it whatever the operator.
void Sweep::walk_alone(Frame& frame, Visit visit) const {
  Builder& k = frame.builder();
  const auto size = frame.value(size_);
  const auto tiles = named("tiles", size / tile_);
  const auto share = (tiles + k.num_groups(0) - 1U) / k.num_groups(0);
  const auto begin = k.group_id(0) * share;
  for (auto tile : k.range(begin, kiln::min(begin + share, tiles)).named("tile")) {
    for (auto chain : k.range(0, width_).named("chain"))
      visit_one(frame, visit, tile * tile_ + cast<std::size_t>(chain), chain);
  }
  for (auto index : k.range(tiles * tile_ + k.group_id(0), size, k.num_groups(0)))
    visit_one(frame, visit, index, 0);
}

void Sweep::walk_together(Frame& frame, Visit visit) const {
  Builder& k = frame.builder();
  const auto size = frame.value(size_);
  const auto tiles = named("tiles", size / tile_);
  const auto width = static_cast<std::size_t>(width_);
  const auto pitch = static_cast<std::size_t>(group()) * width;

  // The elements beyond the last tile come first, which shows how long one visit is.
  const auto& nodes = Access::recorder(k).graph().nodes;
  const Id before = nodes.size;
  for (auto index : k.range(tiles * tile_ + k.global_id(0), size, k.global_size(0)))
    visit_one(frame, visit, index, 0);
  const int batch = nodes.size - before > long_visit ? 1 : runs_;

  const auto visit_batch = [&](const Val<std::size_t>& start) {
    const auto first = named("first", start + k.local_id(0) * width);
    std::deque<Run> runs;
    for (int r = 0; r < batch; ++r) {
      Run& run = runs.emplace_back(frame, first + runs.size() * pitch, width_);
      for (int lane = 0; lane < width_; ++lane) visit(At{run, lane}, lane);
    }
    for (Run& run : runs) run.flush();
  };
  for (auto tile : k.range(k.group_id(0), tiles, k.num_groups(0)).named("tile")) {
    if (batch == runs_) {
      visit_batch(tile * tile_);
    } else {
      for (auto offset : k.range(std::size_t{0}, tile_, pitch).unroll(1)) visit_batch(tile * tile_ + offset);
    }
  }
}

}  // namespace kiln::detail::algo
