// What the algorithms keep for each queue.
#pragma once

#include <kiln/algo/status_words.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/tune/records.hpp>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "algo/group_limits.hpp"
#include "algo/scratch_pool.hpp"

namespace kiln::detail::algo {

class Capture;

/// The user's folder of records, and the records.json beside each algorithm.
const Records& library_records();

/// Where a queue's algorithms look for their policies.
struct RecordSources {
  std::optional<Records> own;  ///< Those of `use_records`, which win ties.
  bool has_library = true;
};

/// The queue owns it, so nothing in it may own the queue. Thread-safe.
class AlgorithmState {
 public:
  explicit AlgorithmState(const Queue& owner) : queue(unowned(owner)), scratch(queue) {}

  /// `zero_words` of `uint32_t` that each launch finds zero and leaves so. Groups count in them, which saves
  /// a launch that clears memory.
  const Region& zeros();
  static constexpr std::size_t zero_words = 4096 + 32;

  /// Memory of `status_words`, with an epoch that it has not had before. Its last `spare_words` are reserved.
  StatusWords::Memory next_epoch();
  /// Those: counts and one word that no other `StatusWords` of the launch shares.
  StatusWords::Memory next_spare_epoch();
  static constexpr std::size_t status_words = 1U << 16U, spare_words = 2;
  static constexpr std::uint32_t last_epoch = 0xFFFF;

  [[nodiscard]] RecordSources records();
  void set_records(RecordSources records);

  Queue queue;
  ScratchPool scratch;
  GroupLimits group_limits;
  /// For each form of statement and each doubling of the size; array/policy.cpp packs them.
  std::array<std::array<std::atomic<std::uint64_t>, 64>, 3> statement_policies{};
  /// What takes the launches in place of the queue, or null.
  Capture* capture = nullptr;

 private:
  std::mutex mutex_;
  std::optional<Region> zeros_;
  std::optional<StatusWords::Memory> status_;
  RecordSources records_;
};

/// The queue's state. While this thread is in a `Capture`, it is the capture's own.
AlgorithmState& algorithm_state(const Queue& queue);

}  // namespace kiln::detail::algo
