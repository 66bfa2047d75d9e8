// Records the loops of a `Traversal`, for a CPU or for a GPU.
#include "algo/reduce/traversal.hpp"

#include <kiln/algo/reduce/pairwise.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <deque>

namespace kiln::detail::algo {
namespace {

// Short chunks balance the threads' loads.
constexpr std::size_t longest_chunk = std::size_t{1} << 20U;
constexpr std::size_t longest_gpu_chain = 256;
// The operations for one element beyond which unrolling only slows the compiler and spills registers.
constexpr std::size_t long_visit = 40;
// A visit this short reads only one or two arrays. A CPU then prefetches better from several streams at once.
constexpr std::size_t short_visit = 10;
constexpr int streams_alone = 4;

void visit_one(Frame& frame, Traversal::Visit visit, const Val<std::size_t>& index, const Val<int>& chain) {
  Run run(frame, index, 1);
  visit(At{run}, chain);
  run.flush();
}

}  // namespace

Traversal::Traversal(Call& call, Traversed purpose, std::size_t size, std::size_t element_bytes,
                     std::size_t least_share)
    : policy_(traversal_policy(call, purpose, size, element_bytes)),
      width_(group() == 1 ? elements_in(policy_.bytes, element_bytes, 512)
                          : elements_in(16, element_bytes, call.has_long_function() ? 1 : 16)),
      runs_(group() == 1
                ? streams_alone
                : elements_in(policy_.bytes, element_bytes * static_cast<std::size_t>(width_), 32 / width_)),
      tile_(static_cast<std::size_t>(group()) * static_cast<std::size_t>(width_) *
            static_cast<std::size_t>(runs_)),
      groups_(std::max(groups_for(call.queue(), size, group(), policy_.groups_per_unit, tile_),
                       group() == 1 ? size / longest_chunk : 0)),
      size_(call.value(size, "size")) {
  // One tile of such elements is worth a thread.
  if (group() == 1 && call.has_long_function())
    groups_ = std::max(groups_,
                       std::min(size / tile_, static_cast<std::size_t>(call.queue().target().compute_units)));
  if (group() > 1 && least_share != 0) {
    const std::size_t fewest = groups_for(call.queue(), size, group(), 1, tile_);
    groups_ = std::clamp(size / least_share / fewest * fewest, fewest, groups_);
  }
  // Further waves of groups keep the chains short. On a GPU, a loop that ends them would cost a twelfth of
  // the speed.
  const std::size_t chain = divide_up(size / tile_, groups_) * static_cast<std::size_t>(runs_);
  if (group() > 1 && chain > longest_gpu_chain) groups_ *= divide_up(chain, longest_gpu_chain);
  call.key(group(), width_, runs_);
}

void Traversal::record(Frame& frame, Visit visit, EndChains end_chains) const {
  frame.builder().require_local_size(group());
  const std::size_t length = visit_rest(frame, visit);
  if (group() == 1) {
    loop_serially(frame, visit, length > short_visit ? 1 : static_cast<std::size_t>(runs_), end_chains);
  } else {
    loop_in_group(frame, visit, length > long_visit ? 1 : runs_);
  }
}

std::size_t Traversal::visit_rest(Frame& frame, Visit visit) const {
  Builder& k = frame.builder();
  const auto size = frame.value(size_);
  std::size_t length = 0;
  for (auto index : k.range(size / tile_ * tile_ + k.global_id(0), size, k.global_size(0))) {
    // A work-item that is alone may get a whole tile of these.
    const auto chain = group() == 1 ? cast<int>(index % static_cast<std::size_t>(width_)) : Val<int>(0);
    length = k.count_operations([&] { visit_one(frame, visit, index, chain); });
  }
  return length;
}

// The inner loop has a chain for each iteration, so the driver may vectorize it whatever the operator.
void Traversal::loop_serially(Frame& frame, Visit visit, std::size_t streams, EndChains end_chains) const {
  Builder& k = frame.builder();
  const auto width = static_cast<std::size_t>(width_);
  const auto tiles = named("tiles", frame.value(size_) / tile_);
  const auto share = (tiles + k.num_groups(0) - 1U) / k.num_groups(0);
  const auto begin = named("begin", kiln::min(k.group_id(0) * share, tiles) * tile_);
  const auto length = named("length", (kiln::min(begin + share * tile_, tiles * tile_) - begin) / streams);
  const auto visit_range = [&](const Val<std::size_t>& from, const Val<std::size_t>& to) {
    for (auto first : k.range(from, to, width).named("first")) {
      for (auto chain : k.range(0, width_).named("chain")) {
        for (std::size_t stream = 0; stream < streams; ++stream)
          visit_one(frame, visit, first + stream * length + cast<std::size_t>(chain), chain);
      }
    }
  };
  if (!end_chains) return visit_range(begin, begin + length);
  const std::size_t stride = width * (longest_chain / streams);
  for (auto start : k.range(begin, begin + length, stride).named("start")) {
    k.if_(start != begin, *end_chains);
    visit_range(start, kiln::min(start + stride, begin + length));
  }
}

void Traversal::loop_in_group(Frame& frame, Visit visit, int batch) const {
  Builder& k = frame.builder();
  const auto tiles = named("tiles", frame.value(size_) / tile_);
  const auto width = static_cast<std::size_t>(width_);
  const auto pitch = static_cast<std::size_t>(group()) * width;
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
