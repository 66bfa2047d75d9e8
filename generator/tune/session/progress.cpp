// Formats and prints a search's progress.
#include "tune/session/progress.hpp"

#include "io/text.hpp"
#include "os/this_process.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace kiln::detail::tuning {
namespace {

std::string clock_text(double seconds) {
  const long whole = std::lround(std::ceil(seconds));
  if (whole < 100) return join(whole, " s");
  return whole < 6000 ? join((whole + 30) / 60, " min") : join((whole + 1800) / 3600, " h");
}

}  // namespace

Progress::Progress(bool wanted, const Budget& budget)
    : wanted_(wanted), redraws_(wanted && os::terminal_columns().has_value()), budget_(budget) {
  if (redraws_) draw("starting");
}

Progress::~Progress() {
  if (line_is_open_) std::fputc('\n', stderr);
}

void Progress::report(const Trial& trial) {
  if (!wanted_) return;
  const bool is_best = trial.ok() && (!best_ || trial.seconds < best_->seconds);
  if (is_best) best_ = trial;
  if (!trial.ok() && trial.built) ++failures_;
  if (trial.resumed) {
    since_ = {};
    fraction_then_ = budget_.fraction();
  }
  if (redraws_) {
    const double gained = budget_.fraction() - fraction_then_;
    const bool has_rate = !trial.resumed && gained > 0;
    return draw(has_rate ? clock_text(since_.seconds() / gained * (1 - budget_.fraction())) + " left"
                         : "resuming");
  }
  const std::string line =
      join("tuning ", budget_.count_text(), ": ", is_best ? "best " : "", trial.configuration.to_string(),
           ": ", trial.ok() ? duration_text(trial.seconds) : std::string(to_string(trial.status)),
           trial.resumed ? " (from the journal)\n" : "\n");
  os::write_to_standard_error(line);
}

void Progress::begin_final(std::size_t finalists) {
  if (redraws_) draw(join("final of ", finalists));
}

void Progress::conclude(const Finalist& winner) {
  if (!wanted_) return;
  const long permille = std::lround(winner.spread * 1000);
  const std::string line = join(redraws_ ? "\r\033[K" : "", "tuned in ", clock_text(budget_.elapsed()), ": ",
                                winner.configuration.to_string(), ": ", duration_text(winner.median),
                                ", spread ", permille / 10, ".", permille % 10, "%\n");
  os::write_to_standard_error(line);
  line_is_open_ = false;
}

void Progress::draw(const std::string& status) {
  const std::size_t columns = os::terminal_columns().value_or(80);
  const std::size_t width = std::clamp<std::size_t>(columns / 7, 4, 20);
  const auto filled = static_cast<std::size_t>(budget_.fraction() * static_cast<double>(width));
  std::string line = join("[", std::string(filled, '#'), std::string(width - filled, '-'), "] ",
                          budget_.count_text(), ", ", status);
  if (failures_ != 0) line += join(", ", failures_, " failed");
  if (best_) line += join(", best ", duration_text(best_->seconds), ": ", best_->configuration.to_string());
  // A line that wraps cannot be redrawn.
  if (line.size() >= columns && columns > 4) line = shortened(line, columns - 4) + "...";
  os::write_to_standard_error(join("\r", line, "\033[K"));
  line_is_open_ = true;
}

}  // namespace kiln::detail::tuning
