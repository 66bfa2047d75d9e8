#include <kiln/tune/result.hpp>

#include "tune/findings.hpp"

#include <utility>

namespace kiln {
namespace {

std::string no_winner_message(const std::vector<Trial>& trials) {
  constexpr std::size_t most_listed = 4;
  std::string message = "tune: none of the " + std::to_string(trials.size()) + " configurations passed";
  for (std::size_t i = 0; i < trials.size() && i < most_listed; ++i) {
    message.append("\n  ").append(trials[i].configuration.to_string()).append(": ");
    message.append(to_string(trials[i].status)).append(": ").append(trials[i].cause);
  }
  if (trials.size() > most_listed) message += "\n  TuneError::trials() has the rest";
  return message;
}

}  // namespace

Configuration::Configuration(std::vector<Setting> settings) noexcept : settings_(std::move(settings)) {}

int Configuration::operator[](std::string_view name) const {
  for (const Setting& setting : settings_) {
    if (setting.name == name) return setting.value;
  }
  throw UsageError("no tuning parameter is named \"" + std::string(name) + "\"; the configuration is " +
                   to_string());
}

std::string Configuration::to_string() const {
  std::string text;
  for (const Setting& setting : settings_) {
    if (!text.empty()) text += ' ';
    text += setting.name + '=' + std::to_string(setting.value);
  }
  return text;
}

std::string_view to_string(TrialStatus status) noexcept {
  switch (status) {
    case TrialStatus::ok:
      return "ok";
    case TrialStatus::unsupported:
      return "unsupported";
    case TrialStatus::build_failed:
      return "build failed";
    case TrialStatus::run_failed:
      return "run failed";
    case TrialStatus::wrong_result:
      return "wrong result";
  }
  return "unknown";
}

TuneError::TuneError(std::vector<Trial> trials)
    : Error(no_winner_message(trials)), trials_(std::make_shared<std::vector<Trial>>(std::move(trials))) {}

TuneResult::TuneResult(std::shared_ptr<const detail::tuning::Findings> findings) noexcept
    : findings_(std::move(findings)) {}

Event TuneResult::launch() const {
  const detail::tuning::Launch& winning = detail::tuning::launch_of(findings_->candidate);
  return detail::tuning::run(findings_->program, winning.grid, winning.arguments);
}

const Trial& TuneResult::winner() const noexcept { return findings_->trials[findings_->winner]; }

const std::vector<Trial>& TuneResult::trials() const noexcept { return findings_->trials; }

const std::string& TuneResult::source() const noexcept { return findings_->program.source(); }

}  // namespace kiln
