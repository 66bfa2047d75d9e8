// Allocates scratch memory from a queue's pool, first fit.
#include "algo/scratch_pool.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "algo/capture.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail::algo {
namespace {

constexpr std::size_t scratch_alignment = 256;
constexpr std::size_t least_block = std::size_t{1} << 16U;

std::size_t rounded_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

/// A block of the pool as a buffer of its own, whose life tells the pool how long its elements are in use.
struct LeasedBuffer : Buffer {
  LeasedBuffer(const Queue& owner, Region of) : Buffer(owner), block(std::move(of)) {
    static_cast<BufferProperties&>(*this) = buffer_of(block);  // NOLINT(cppcoreguidelines-slicing)
    memory.reset(block.native());
  }
  LeasedBuffer(const LeasedBuffer&) = delete;
  LeasedBuffer& operator=(const LeasedBuffer&) = delete;
  ~LeasedBuffer() { static_cast<void>(memory.release()); }  // The reference is the block's.

  Region block;
};

}  // namespace

Region ScratchPool::take(const Queue& owner, std::size_t size, std::size_t element_bytes) {
  const std::size_t limit = queue_.device().limits().allocation;
  if (size == 0 || size > limit / element_bytes) return {owner, size, element_bytes};  // Empty, or refused.
  const std::size_t bytes = size * element_bytes;
  const std::size_t unit = std::lcm(scratch_alignment, element_bytes);

  const std::scoped_lock lock(mutex_);
  std::size_t needed = bytes + unit;
  for (Block& block : blocks_) {
    std::erase_if(block.leases, [](const Lease& lease) { return lease.user.expired(); });
    for (const Lease& other : block.leases) needed += other.end - other.begin + scratch_alignment;
  }
  counts_.needed = std::max(counts_.needed, needed);

  const auto carve = [&](Block& block) -> std::optional<Region> {
    const std::size_t base = block.bytes.offset();
    std::size_t begin = rounded_up(base, unit);
    auto next = block.leases.begin();
    for (; next != block.leases.end() && begin + bytes > next->begin; ++next)
      begin = std::max(begin, rounded_up(next->end, unit));
    if (begin + bytes > base + block.bytes.size()) return std::nullopt;
    auto buffer = std::make_shared<const LeasedBuffer>(owner, block.bytes);
    block.leases.insert(next, {buffer, begin, begin + bytes});
    const std::size_t first = begin / element_bytes;
    return Region(std::move(buffer), first + size, element_bytes).slice(first, first + size);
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
  return carve(block).value();  // NOLINT(bugprone-unchecked-optional-access): it was made to fit.
}

void ScratchPool::reset(const Region* callers) {
  std::vector<Block> blocks;
  if (callers != nullptr) {
    // Adopted anew, since the caller's region keeps its queue alive, and that may own this pool.
    const std::size_t end = callers->offset() + callers->size();
    blocks.push_back({Region(queue_, callers->native(), end, 1).slice(callers->offset(), end), {}});
  }
  const std::scoped_lock lock(mutex_);
  // The caller may give the same memory again, now or later, while scratch in it is still in use.
  if (is_callers_) std::ranges::move(blocks_.front().leases, std::back_inserter(former_leases_));
  std::erase_if(former_leases_, [&](const Lease& lease) {
    const auto user = lease.user.lock();
    if (!user || callers == nullptr || user->memory.get() != callers->native()) return !user;
    blocks.front().leases.push_back(lease);
    return true;
  });
  if (callers != nullptr) std::ranges::sort(blocks.front().leases, {}, &Lease::begin);
  blocks_.swap(blocks);
  is_callers_ = callers != nullptr;
}

ScratchStatistics ScratchPool::statistics() const {
  const std::scoped_lock lock(mutex_);
  ScratchStatistics result = counts_;
  for (const Block& block : blocks_) result.held += block.bytes.size();
  return result;
}

Region scratch_region(const Queue& queue, Count size, std::size_t element_bytes) {
  AlgorithmState& state = algorithm_state(queue);
  Region taken = state.scratch.take(queue, size.checked("the size of scratch memory"), element_bytes);
  if (state.capture != nullptr) state.capture->add_scratch(taken);
  return taken;
}

}  // namespace detail::algo

ScratchStatistics scratch_statistics(const Queue& queue) {
  return detail::algo::algorithm_state(queue).scratch.statistics();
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
  detail::algo::algorithm_state(queue).scratch.reset(&region_of(memory));
}

void release_scratch(const Queue& queue) { detail::algo::algorithm_state(queue).scratch.reset(nullptr); }

}  // namespace kiln
