#pragma once

#include <kiln/algo/scratch.hpp>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace kiln::detail::algo {

/// Device memory that one in-order queue uses again and again. Thread-safe.
class ScratchPool {
 public:
  explicit ScratchPool(const Queue& queue) : queue_(queue) {}

  /// Sets `lease` to the number under which the elements are given back.
  Region take(std::size_t size, std::size_t element_bytes, std::uint64_t& lease);
  void give_back(std::uint64_t lease);

  /// Drops all blocks. With `callers`, that is the only one from now on.
  void reset(const Region* callers);
  [[nodiscard]] ScratchStatistics statistics() const;

 private:
  struct Lease {
    std::uint64_t number;
    std::size_t begin;
    std::size_t end;
  };
  struct Block {
    Region bytes;
    std::vector<Lease> leases;  // By address.
  };

  const Queue& queue_;
  mutable std::mutex mutex_;
  std::vector<Block> blocks_;  // Smallest first.
  bool is_callers_ = false;
  std::uint64_t last_lease_ = 0;
  ScratchStatistics counts_;
};

}  // namespace kiln::detail::algo
