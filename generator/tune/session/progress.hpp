// Reports on standard error: with a bar in a terminal, and a line for each trial elsewhere.
#pragma once

#include <kiln/tune/result.hpp>

#include "tune/session/budget.hpp"
#include "tune/stopwatch.hpp"

#include <cstddef>
#include <optional>
#include <string>

namespace kiln::detail::tuning {

class Progress {
 public:
  Progress(bool wanted, const Budget& budget);
  Progress(const Progress&) = delete;
  ~Progress();

  /// Call it once the budget has been charged for the trial.
  void report(const Trial& trial);
  void begin_final(std::size_t finalists);
  void conclude(const Finalist& winner);

 private:
  void draw(const std::string& status);

  bool wanted_;
  bool redraws_;
  bool line_is_open_ = false;
  const Budget& budget_;
  std::optional<Trial> best_;
  std::size_t failures_ = 0;
  /// The rate is taken from here on, which leaves out resumed trials.
  Stopwatch since_;
  double fraction_then_ = 0;
};

}  // namespace kiln::detail::tuning
