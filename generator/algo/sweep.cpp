#include <kiln/algo/sweep.hpp>

#include <kiln/lang/common.hpp>

#include <deque>

namespace kiln::detail::algo {

Sweep::Sweep(Call& call, std::size_t size, std::size_t element_bytes)
    : policy_(reduce_policy(call.queue(), size, element_bytes)),
      width_(elements_in(16, element_bytes, 16)),
      runs_(elements_in(policy_.bytes, element_bytes * static_cast<std::size_t>(width_), 32 / width_)),
      tile_(static_cast<std::size_t>(group()) * static_cast<std::size_t>(width_) *
            static_cast<std::size_t>(runs_)),
      groups_(groups_for(call.queue(), size, group(), policy_.groups_per_unit, tile_)),
      size_(call.value(size, "size")) {
  call.key(group(), width_, runs_);
}

void Sweep::record(Frame& frame, FunctionRef<void(const At&, int)> visit) const {
  Builder& k = frame.builder();
  k.require_local_size(group());
  const auto size = frame.value(size_);
  const auto tiles = named("tiles", size / tile_);
  const auto pitch = static_cast<std::size_t>(group()) * static_cast<std::size_t>(width_);

  const auto visit_tile = [&](const Val<std::size_t>& tile) {
    const auto first = named("first", tile * tile_ + k.local_id(0) * static_cast<std::size_t>(width_));
    std::deque<Run> runs;
    for (int r = 0; r < runs_; ++r) {
      Run& run = runs.emplace_back(frame, first + runs.size() * pitch, width_);
      for (int lane = 0; lane < width_; ++lane) visit(At{run, lane}, (r * width_ + lane) % chains());
    }
    for (Run& run : runs) run.flush();
  };
  if (group() == 1) {
    const auto share = (tiles + k.num_groups(0) - 1U) / k.num_groups(0);
    const auto begin = k.group_id(0) * share;
    for (auto tile : k.range(begin, kiln::min(begin + share, tiles)).named("tile")) visit_tile(tile);
  } else {
    for (auto tile : k.range(k.group_id(0), tiles, k.num_groups(0)).named("tile")) visit_tile(tile);
  }

  for (auto index : k.range(tiles * tile_ + k.global_id(0), size, k.global_size(0))) {
    Run run(frame, index, 1);
    visit(At{run}, 0);
    run.flush();
  }
}

}  // namespace kiln::detail::algo
