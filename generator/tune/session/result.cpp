// Implements `TuneResult` and `TuneError`.
#include <kiln/tune/result.hpp>

#include "io/text.hpp"
#include "tune/session/final_round.hpp"

#include <utility>

namespace kiln {
namespace {

std::string no_winner_message(const std::vector<Trial>& trials) {
  constexpr std::size_t most_listed = 4;
  std::string message = detail::join("tune: none of the ", trials.size(), " configurations passed");
  for (std::size_t i = 0; i < trials.size() && i < most_listed; ++i) {
    message.append("\n  ").append(trials[i].configuration.to_string()).append(": ");
    message.append(to_string(trials[i].status)).append(": ").append(trials[i].cause);
  }
  if (trials.size() > most_listed) message += "\n  TuneError::trials() has the rest";
  return message;
}

}  // namespace

std::string_view to_string(TrialStatus status) noexcept {
  constexpr std::array names{"ok",           "unsupported", "build failed", "run failed",
                             "wrong result", "crashed",     "timed out"};
  return status <= TrialStatus::timed_out ? names[static_cast<std::size_t>(status)] : "unknown";
}

TuneError::TuneError(std::vector<Trial> trials)
    : Error(no_winner_message(trials)), trials_(std::make_shared<std::vector<Trial>>(std::move(trials))) {}

TuneResult::TuneResult(std::shared_ptr<const detail::tuning::ResultData> data) noexcept
    : data_(std::move(data)) {}

Event TuneResult::launch() const {
  return run(data_->programs, detail::tuning::launches_of(data_->candidate)).back();
}

const Candidate& TuneResult::candidate() const noexcept { return data_->candidate; }
const std::vector<Finalist>& TuneResult::finalists() const noexcept { return data_->finalists; }
const Trial& TuneResult::winner() const noexcept { return data_->trials[data_->winner]; }
const std::vector<Trial>& TuneResult::trials() const noexcept { return data_->trials; }
const std::string& TuneResult::source() const noexcept { return data_->source; }

}  // namespace kiln
