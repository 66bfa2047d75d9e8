// ScratchPool, which holds a queue's temporary device memory.
#pragma once

#include <kiln/algo/scratch.hpp>

#include <cstddef>
#include <mutex>
#include <vector>

namespace kiln::detail::algo {

/// Device memory that one in-order queue uses again and again. Thread-safe.
class ScratchPool {
 public:
  explicit ScratchPool(const Queue& queue) : queue_(queue) {}

  /// Elements that are free again once no region refers to them. They keep `owner`, the pool's queue, alive.
  Region take(const Queue& owner, std::size_t size, std::size_t element_bytes);
  /// Drops all blocks. If `callers`, the memory of `use_scratch`, is not null, it becomes the only block.
  void reset(const Region* callers);
  [[nodiscard]] ScratchStatistics statistics() const;

 private:
  struct Lease {
    std::weak_ptr<const Buffer> user;
    std::size_t begin;
    std::size_t end;
  };
  struct Block {
    Region bytes;
    std::vector<Lease> leases;  // By address.
  };

  const Queue& queue_;
  mutable std::mutex mutex_;
  std::vector<Block> blocks_;         // Smallest first.
  std::vector<Lease> former_leases_;  // In memory of the caller's that the pool no longer has.
  bool is_callers_ = false;
  ScratchStatistics counts_;
};

}  // namespace kiln::detail::algo
