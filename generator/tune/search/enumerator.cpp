// The backtracking that lists valid points.
#include "tune/search/enumerator.hpp"

namespace kiln::detail::search {

Enumerator::Enumerator(const DomainData& data) : data_(&data), origin_(data.axes.size()), probe_(origin_) {}

void Enumerator::restart(SearchRandom& random) {
  restart_within({});
  for (std::size_t axis = 0; axis < origin_.size(); ++axis)
    probe_.point_[axis] = origin_[axis] = random.below(data_->axes[axis].values.size());
}

void Enumerator::restart_within(const SearchPoint& prefix) {
  for (std::size_t axis = 0; axis < origin_.size(); ++axis) {
    const bool is_fixed = axis < prefix.size();
    probe_.point_[axis] = origin_[axis] = is_fixed ? prefix[axis] : 0;
    probe_.was_read_[axis] = is_fixed ? 1 : 0;  // It then never joins those to be stepped through.
  }
  probe_.read_count_ = 0;
  judged_ = done_ = false;
}

bool Enumerator::advance(std::size_t& tests) {
  while (tests > 0 && !done_) {
    if (judged_) step();
    if (done_) break;
    judged_ = true;
    --tests;
    if (data_->constraint(probe_)) {
      // Every value of the unread axes is valid too, so they join those to be stepped through.
      for (std::size_t axis = 0; axis < origin_.size(); ++axis) probe_[axis];
      return true;
    }
  }
  return false;
}

void Enumerator::step() {
  for (; probe_.read_count_ > 0; --probe_.read_count_) {
    const std::uint32_t axis = probe_.read_[probe_.read_count_ - 1];
    std::uint32_t& position = probe_.point_[axis];
    if (++position == data_->axes[axis].values.size()) position = 0;
    if (position != origin_[axis]) return;
    probe_.was_read_[axis] = 0;
  }
  done_ = true;
}

}  // namespace kiln::detail::search
