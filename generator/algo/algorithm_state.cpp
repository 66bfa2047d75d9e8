// Creates and finds a queue's `AlgorithmState`.
#include "algo/algorithm_state.hpp"

#include "algo/capture.hpp"
#include "kiln_shipped_records.hpp"
#include "runtime/queue_state.hpp"
#include "tune/records/record_store.hpp"

namespace kiln::detail::algo {

const Records& library_records() {
  static const Records library({.shipped = shipped_records()});
  return library;
}

const Region& AlgorithmState::zeros() {
  const std::scoped_lock lock(mutex_);
  if (!zeros_) {
    const Region zero(queue, zero_words, sizeof(std::uint32_t));
    zero.fill_with_zeros();
    zeros_ = zero;
  }
  return *zeros_;
}

AlgorithmState::RecordSources AlgorithmState::records() {
  const std::scoped_lock lock(mutex_);
  return records_;
}

void AlgorithmState::set_records(RecordSources records) {
  const std::scoped_lock lock(mutex_);
  records_ = std::move(records);
  ++records::generation;
}

AlgorithmState& algorithm_state(const Queue& queue) {
  if (capture_of_thread != nullptr) return static_cast<Capture*>(capture_of_thread)->state_for(queue);
  QueueState& state = state_of(queue);
  std::call_once(state.algorithms_made, [&] { state.algorithms = std::make_shared<AlgorithmState>(queue); });
  return *static_cast<AlgorithmState*>(state.algorithms.get());
}

}  // namespace kiln::detail::algo
