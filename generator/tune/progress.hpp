#pragma once

#include <kiln/tune/result.hpp>

#include <cstddef>

namespace kiln::detail::tuning {

/// Reports trials on standard error: on one line that is redrawn in a terminal, and a line each elsewhere.
class Progress {
 public:
  Progress(bool wanted, std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `best` is null until a trial has passed.
  void report(const Trial& latest, const Trial* best);

 private:
  bool wanted_;
  bool redraws_;
  std::size_t total_;
  std::size_t done_ = 0;
};

}  // namespace kiln::detail::tuning
