#include "tune/progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>

namespace kiln::detail::tuning {

Progress::Progress(bool wanted, std::size_t total)
    : wanted_(wanted), redraws_(wanted && isatty(STDERR_FILENO) != 0), total_(total) {}

Progress::~Progress() {
  if (redraws_ && done_ != 0) std::fputc('\n', stderr);
}

void Progress::report(const Trial& latest, const Trial* best) {
  ++done_;
  if (!wanted_) return;
  // A terminal gets the best alone, which keeps the line short enough not to wrap.
  const Trial& shown = redraws_ && best ? *best : latest;
  std::fprintf(stderr, "%stuning %zu/%zu: %s%s: ", redraws_ ? "\r\033[K" : "", done_, total_,
               &shown == best ? "best " : "", shown.configuration.to_string().c_str());
  if (shown.ok()) {
    std::fprintf(stderr, "%.4g ms", shown.seconds * 1e3);
  } else {
    std::fputs(std::string(to_string(shown.status)).c_str(), stderr);
  }
  if (!redraws_) std::fputc('\n', stderr);
}

}  // namespace kiln::detail::tuning
