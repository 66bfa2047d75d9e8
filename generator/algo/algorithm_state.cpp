// Creates and finds a queue's `AlgorithmState`.
#include "algo/algorithm_state.hpp"

#include "algo/capture.hpp"
#include "kiln_shipped_records.hpp"
#include "runtime/queue_state.hpp"
#include "tune/records/record_store.hpp"

namespace kiln::detail::algo {
namespace {

Region zeroed(const Queue& queue, std::size_t size, std::size_t element_bytes) {
  Region region(queue, size, element_bytes);
  region.fill_with_zeros();
  return region;
}

}  // namespace

const Records& library_records() {
  static const Records library({.shipped = shipped_records()});
  return library;
}

const Region& AlgorithmState::zeros() {
  const std::scoped_lock lock(mutex_);
  if (!zeros_) zeros_ = zeroed(queue, zero_words, sizeof(std::uint32_t));
  return *zeros_;
}

StatusWords::Memory AlgorithmState::next_epoch() {
  const std::scoped_lock lock(mutex_);
  // Clearing the old memory would not do: another thread may have an epoch that it is yet to launch with.
  if (!status_ || status_->epoch == last_epoch)
    status_ = {zeroed(queue, status_words, sizeof(std::uint64_t)), 0};
  ++status_->epoch;
  return *status_;
}

StatusWords::Memory AlgorithmState::next_spare_epoch() {
  const auto [region, epoch] = next_epoch();
  return {region.slice(status_words - spare_words, status_words), epoch};
}

RecordSources AlgorithmState::records() {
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
  if (!state.has_algorithms) {
    std::call_once(state.algorithms_made,
                   [&] { state.algorithms = std::make_shared<AlgorithmState>(queue); });
    state.has_algorithms = true;
  }
  return *static_cast<AlgorithmState*>(state.algorithms.get());
}

}  // namespace kiln::detail::algo
