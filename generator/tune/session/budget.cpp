// Sets a search's limits from its options, and counts trials against them.
#include "tune/session/budget.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <limits>

namespace kiln::detail::tuning {
namespace {

constexpr std::size_t most_tried_in_full = 512;
constexpr std::size_t default_trials = 200;
/// A huge space may hold hardly anything but pruned configurations and duplicates.
constexpr std::size_t free_trials_per_build = 1000;
/// With priors, the first few trials bring most of the gain, and are worth waiting for however slow they are.
constexpr std::size_t least_quick_trials = 5;
constexpr std::size_t quick_trials = 25;
constexpr double quick_seconds = 10;

}  // namespace

Budget::Budget(const TuneOptions& options, std::optional<std::size_t> size, bool has_priors)
    : size_(size),
      trials_(options.trials),
      seconds_(options.seconds),
      is_quick_(options.quick && has_priors) {
  if (is_quick_) trials_ = std::min(trials_.value_or(quick_trials), quick_trials);
  const bool is_small = size && *size <= most_tried_in_full;
  if (!trials_ && !seconds_ && !options.strategy && options.only.empty() && !is_small)
    trials_ = default_trials;
  if (trials_ && size && *trials_ >= *size) trials_.reset();
}

bool Budget::covers_all() const { return !trials_ && !seconds_ && !is_quick_; }

bool Budget::is_out_of_time() const {
  return (seconds_ && elapsed() >= *seconds_) ||
         (is_quick_ && built_ >= least_quick_trials && elapsed() >= quick_seconds);
}

std::size_t Budget::builds_left() const {
  if (!trials_) return std::numeric_limits<std::size_t>::max();
  return (ended_ - built_) / free_trials_per_build >= *trials_ ? 0 : *trials_ - std::min(built_, *trials_);
}

std::size_t Budget::batch_size(std::size_t workers) const {
  // A strategy that learns needs results early and often. Later on, longer batches keep the workers busy.
  // Where only time is limited, an idle worker saves nothing.
  const std::size_t affordable = std::max({built_, trials_.value_or(6 * workers) / 2, std::size_t{12}}) / 3;
  return std::min({affordable, built_ < 64 ? workers : 3 * workers, builds_left()});
}

void Budget::charge(const Trial& trial) {
  ++ended_;
  if (trial.built) ++built_;
  if (trial.resumed) resumed_seconds_ = std::max(resumed_seconds_, trial.elapsed);
}

double Budget::fraction() const {
  const auto share = [](std::size_t part, std::optional<std::size_t> whole) {
    return whole ? static_cast<double>(part) / static_cast<double>(*whole) : 0;
  };
  return std::min(
      1.0, std::max({share(ended_, size_), share(built_, trials_), seconds_ ? elapsed() / *seconds_ : 0}));
}

std::string Budget::count_text() const {
  if (trials_) return join(built_, "/", *trials_);
  return size_ ? join(ended_, "/", *size_) : join(ended_);
}

}  // namespace kiln::detail::tuning
