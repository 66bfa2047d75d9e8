#include "algo/scratch_pool.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "algo/workspace.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail::algo {
namespace {

constexpr std::size_t scratch_alignment = 256;
constexpr std::size_t least_block = std::size_t{1} << 16U;

std::size_t rounded_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

Region ScratchPool::take(std::size_t size, std::size_t element_bytes, std::uint64_t& lease) {
  const std::size_t limit = queue_.device().limits().allocation;
  if (size == 0 || size > limit / element_bytes) return {queue_, size, element_bytes};  // Empty, or refused.
  const std::size_t bytes = size * element_bytes;
  const std::size_t unit = std::lcm(scratch_alignment, element_bytes);

  const std::scoped_lock lock(mutex_);
  std::size_t needed = bytes + unit;
  for (const Block& block : blocks_) {
    for (const Lease& other : block.leases) needed += other.end - other.begin + scratch_alignment;
  }
  counts_.needed = std::max(counts_.needed, needed);

  const auto carve = [&](Block& block) -> std::optional<Region> {
    const std::size_t base = block.bytes.offset();
    std::size_t begin = rounded_up(base, unit);
    auto next = block.leases.begin();
    for (; next != block.leases.end() && begin + bytes > next->begin; ++next)
      begin = rounded_up(next->end, unit);
    if (begin + bytes > base + block.bytes.size()) return std::nullopt;
    lease = ++last_lease_;
    block.leases.insert(next, {lease, begin, begin + bytes});
    return block.bytes.slice(begin - base, begin - base + bytes).reinterpreted(element_bytes);
  };
  for (Block& block : blocks_) {
    if (auto found = carve(block)) return *std::move(found);
  }
  if (is_callers_) {
    throw LimitError(join("this call needs at least ", needed,
                          " bytes of scratch memory, but use_scratch gave ", blocks_.front().bytes.size(),
                          "; give more, or call release_scratch"));
  }

  // Idle blocks were too small. Dropping them, and leaving room to grow, bounds both waste and allocations.
  std::erase_if(blocks_, [](const Block& block) { return block.leases.empty(); });
  const std::size_t roomy =
      std::min(rounded_up(bytes, std::max(std::bit_floor(bytes) / 8, least_block)), limit);
  const auto place =
      std::ranges::find_if(blocks_, [&](const Block& block) { return block.bytes.size() > roomy; });
  Block& block = *blocks_.insert(place, {Region(queue_, roomy, 1), {}});
  ++counts_.allocations;
  lease = ++last_lease_;
  block.leases.push_back({lease, 0, bytes});
  return block.bytes.slice(0, bytes).reinterpreted(element_bytes);
}

void ScratchPool::give_back(std::uint64_t lease) {
  const std::scoped_lock lock(mutex_);
  for (Block& block : blocks_)
    std::erase_if(block.leases, [&](const Lease& held) { return held.number == lease; });
}

void ScratchPool::reset(const Region* callers) {
  std::vector<Block> blocks;
  if (callers != nullptr) {
    // Adopted anew, since the caller's region keeps its queue alive, and that may own this pool.
    const std::size_t end = callers->offset() + callers->size();
    blocks.push_back({Region(queue_, callers->native(), end, 1).slice(callers->offset(), end), {}});
  }
  const std::scoped_lock lock(mutex_);
  blocks_.swap(blocks);
  is_callers_ = callers != nullptr;
}

ScratchStatistics ScratchPool::statistics() const {
  const std::scoped_lock lock(mutex_);
  ScratchStatistics result = counts_;
  for (const Block& block : blocks_) result.held += block.bytes.size();
  return result;
}

Scratch::Scratch(const Queue& queue, std::size_t size, std::size_t element_bytes)
    : queue_(queue), region_(workspace_of(queue).scratch.take(size, element_bytes, lease_)) {}

Scratch::~Scratch() { workspace_of(queue_).scratch.give_back(lease_); }

}  // namespace detail::algo

ScratchStatistics scratch_statistics(const Queue& queue) {
  return detail::algo::workspace_of(queue).scratch.statistics();
}

void use_scratch(const Queue& queue, const Slice<std::uint8_t>& memory) {
  if (memory.queue().native_context() != queue.native_context()) {
    throw UsageError(detail::join("use_scratch was given memory of another context than the queue's",
                                  detail::context_remedy));
  }
  if (detail::buffer_of(region_of(memory)).host_address % 128 != 0) {
    throw UsageError(
        "use_scratch was given adopted host memory that does not start at a multiple of 128 bytes, as "
        "kernels' vectors must; allocate it with that alignment, or give an Array of the queue's own");
  }
  detail::state_of(queue).follow(detail::state_of(memory.queue()));
  detail::algo::workspace_of(queue).scratch.reset(&region_of(memory));
}

void release_scratch(const Queue& queue) { detail::algo::workspace_of(queue).scratch.reset(nullptr); }

}  // namespace kiln
