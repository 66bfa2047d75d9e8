// Draws a report's charts as SVG.
#include "cli/report.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln::cli::report {
namespace {

// More dots would only hide each other, and swell the page.
constexpr std::size_t max_dots = 1500;

/// The first of 1, 2, 5, 10, 20 and so on, or of their tenths, that is `least` or more.
double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const int digit : {1, 2, 5}) {
    if (digit * decade >= least) return digit * decade;
  }
  return 10 * decade;
}

/// The area inside a chart's axes. Time runs up it on a logarithmic scale.
class Plot {
 public:
  static constexpr double left = 58;
  static constexpr double top = 30;  // Failures are marked above it.

  Plot(const Summary& summary, double width, double height) : width_(width), height_(height) {
    for (const auto& entry : summary.search->trials) {
      if (!entry.trial.ok()) continue;
      low_ = std::min(low_, level(entry.trial.seconds));
      high_ = std::max(high_, level(entry.trial.seconds));
    }
    const double margin = std::max(0.06 * (high_ - low_), 0.02);
    low_ -= margin;
    high_ += margin;
  }

  [[nodiscard]] double right() const { return width_ - 12; }
  [[nodiscard]] double bottom() const { return height_ - 26; }
  [[nodiscard]] double x(double fraction) const { return left + fraction * (right() - left); }
  [[nodiscard]] double y(double seconds) const {
    return bottom() - (level(seconds) - low_) / (high_ - low_) * (bottom() - top);
  }

  /// Opens the element, and draws the time axis.
  [[nodiscard]] Html open(const std::string& description, bool has_failures) const {
    Html svg("<svg viewBox='0 0 ", width_, " ", height_, "' role='img' aria-label='", description, "'>");
    for (const double seconds : ticks()) {
      svg.add("<path class='grid' d='M", left, " ", y(seconds), "H", right(), "'/>");
      svg.add("<text class='end' x='", left - 8, "' y='", y(seconds) + 4, "'>", duration_text(seconds),
              "</text>");
    }
    if (has_failures) svg.add("<text class='end bad' x='", left - 8, "' y='18'>failed</text>");
    return svg.add("<path class='axis' d='M", left, " ", bottom(), "H", right(), "'/>");
  }

  [[nodiscard]] Html label(double at, const std::string& text, bool strong = false) const {
    return Html("<text class='middle", std::string(strong ? " strong" : ""), "' x='", at, "' y='",
                bottom() + 18, "'>", text, "</text>");
  }

 private:
  static double level(double seconds) { return std::log10(std::clamp(seconds, 1e-9, 1e9)); }

  /// Round times, as many as fit.
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> result;
    const auto add = [&](double seconds) {
      const bool is_clear = result.empty() || y(result.back()) - y(seconds) > 18;
      if (level(seconds) >= low_ && level(seconds) <= high_ && is_clear) result.push_back(seconds);
    };
    const double least = std::pow(10, low_);
    if (high_ - low_ < 0.9) {
      const double step = round_step((std::pow(10, high_) - least) / 6);
      for (int i = 0; i < 8; ++i) add((std::ceil(least / step) + i) * step);
      return result;
    }
    const bool is_roomy = (bottom() - top) / (high_ - low_) > 62;
    for (int decade = -9; decade <= 9; ++decade) {
      for (const int digit : {1, 2, 5}) {
        if (digit == 1 || is_roomy) add(digit * std::pow(10, decade));
      }
    }
    return result;
  }

  double width_;
  double height_;
  double low_ = std::numeric_limits<double>::max();
  double high_ = std::numeric_limits<double>::lowest();
};

/// A point on a chart, with the text that shows when it is pointed at.
Html marker(std::string_view style, double x, double y, double radius, const std::string& tip) {
  return Html("<circle class='", style, "' cx='", x, "' cy='", y, "' r='", radius, "'>",
              tip.empty() ? Html() : Html("<title>", tip, "</title>"), "</circle>");
}

std::string trial_tip(const Trial& trial) {
  return trial.configuration.to_string() + ": " +
         (trial.ok() ? duration_text(trial.seconds) : std::string(to_string(trial.status)));
}

}  // namespace

Html progress_chart(const Summary& summary) {
  const auto& trials = summary.search->trials;
  const auto count = static_cast<double>(trials.size());
  const Plot plot(summary, 960, 320);
  const auto x = [&](std::size_t index) { return plot.x((static_cast<double>(index) + 0.5) / count); };

  Html svg = plot.open("The time of each trial, and the best so far", summary.failed > 0);
  const auto step = static_cast<std::size_t>(round_step(std::max(1.0, count / 12)));
  for (std::size_t number = step; number <= trials.size(); number += step) {
    svg.add(plot.label(x(number - 1), std::to_string(number)));
  }
  svg.add("<text class='end' x='", Plot::left - 8, "' y='", plot.bottom() + 18, "'>trial</text>");

  Html line;
  Html leaders;
  double best = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i].trial;
    const bool leads = trial.ok() && trial.seconds < best;
    if (leads) {
      line.add(std::string(std::isinf(best) ? "M" : "H"), x(i), std::string(std::isinf(best) ? " " : "V"),
               plot.y(trial.seconds));
      best = trial.seconds;
    }
    if (&trial == summary.winner) {
      leaders.add(marker("winner", x(i), plot.y(trial.seconds), 6, trial_tip(trial)));
    } else if (leads) {
      leaders.add(marker("leader", x(i), plot.y(trial.seconds), 3.5, trial_tip(trial)));
    } else if (i % (trials.size() / max_dots + 1) == 0) {
      svg.add(marker(trial.ok() ? "trial" : "failure", x(i), trial.ok() ? plot.y(trial.seconds) : 14, 3,
                     trial_tip(trial)));
    }
  }
  return svg.add("<path class='best' d='", line, "H", plot.right(), "'/>", leaders, "</svg>");
}

Html effect_chart(const Summary& summary, const Effect& effect) {
  const Plot plot(summary, 320, 220);
  const auto count = static_cast<double>(effect.levels.size());
  const double pitch = (plot.right() - Plot::left) / count;
  const double half = std::min(16.0, 0.35 * pitch);
  constexpr double letter = 6.5;
  std::size_t longest = 1;
  for (const Level& level : effect.levels) longest = std::max(longest, level.label.size());
  // Numbers are thinned out until they fit, and long names are cut.
  const auto stride = static_cast<std::size_t>(
      std::ceil(letter * static_cast<double>(std::min<std::size_t>(longest, 6) + 1) / pitch));
  const std::size_t room = std::max<std::size_t>(6, static_cast<std::size_t>(pitch / letter));

  Html svg = plot.open("The times at each value of " + effect.parameter, summary.failed > 0);
  for (std::size_t i = 0; i < effect.levels.size(); ++i) {
    const Level& level = effect.levels[i];
    const double x = plot.x((static_cast<double>(i) + 0.5) / count);
    const std::string setting = effect.parameter + "=" + level.label;
    if (i % stride == 0) {
      svg.add(plot.label(
          x, level.label.size() > room ? detail::shortened(level.label, room - 1) + "…" : level.label,
          level.won));
      if (level.failed > 0) svg.add("<text class='middle bad' x='", x, "' y='18'>", level.failed, "</text>");
    }
    if (level.seconds.empty()) continue;
    for (std::size_t j = 1; j < level.seconds.size(); j += summary.search->trials.size() / max_dots + 1) {
      const double scatter = std::fmod(static_cast<double>(j) * 0.618, 1.0) * 2 - 1;
      svg.add(marker("trial", x + scatter * half * 0.8, plot.y(level.seconds[j]), 2, ""));
    }
    const std::size_t passed = level.seconds.size();
    const double median = (level.seconds[(passed - 1) / 2] + level.seconds[passed / 2]) / 2;
    svg.add("<path class='median' d='M", x - half, " ", plot.y(median), "h", 2 * half, "'/>");
    svg.add(marker(level.won ? "winner" : "leader", x, plot.y(level.seconds.front()), level.won ? 5 : 3.5,
                   setting + ": at best " + duration_text(level.seconds.front())));
  }
  return svg.add("</svg>");
}

Html range_chart(const std::vector<Finalist>& finalists, const Finalist& finalist) {
  const double low = std::ranges::min_element(finalists, {}, &Finalist::fastest)->fastest;
  const double high = std::ranges::max_element(finalists, {}, &Finalist::slowest)->slowest;
  const auto x = [&](double seconds) { return high > low ? 8 + 184 * (seconds - low) / (high - low) : 100; };
  return Html("<svg class='range' viewBox='0 0 200 14'><path class='median' d='M", x(finalist.fastest), " 7H",
              x(finalist.slowest), "'/>",
              marker(&finalist == finalists.data() ? "winner" : "leader", x(finalist.median), 7, 4.5, ""),
              "</svg>");
}

}  // namespace kiln::cli::report
