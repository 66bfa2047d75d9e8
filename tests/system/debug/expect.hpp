#pragma once

#include <doctest/doctest.h>

#include <numeric>
#include <source_location>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/messages.hpp"

namespace kiln::test {

inline Queue checked_queue() { return Queue({.build = {.checked = true}}); }

/// 0, 1, 2 and so on.
inline std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// The fault that `action` must throw.
KernelFault fault_of(const auto& action) {
  try {
    action();
  } catch (const KernelError& error) {
    return error.fault();
  }
  FAIL_CHECK("no fault was reported");
  return {};
}

/// Many accesses in one kernel, since a build costs far more than a launch. A parameter chooses among them.
class Trials {
 public:
  struct Trial {
    std::string subject;
    int length;
    int dimension;
    unsigned line;
  };

  void start(Builder& k, const Val<int>& chosen) {
    trials_.clear();
    k_ = &k;
    chosen_ = &chosen;
  }

  /// `access` uses an index that must be less than `length`, on the line of this call.
  void operator()(const char* subject, int length, const auto& access, int dimension = -1,
                  std::source_location where = std::source_location::current()) {
    k_->if_(*chosen_ == static_cast<int>(trials_.size()), access);
    trials_.push_back({subject, length, dimension, where.line()});
  }

  /// Runs `launch(chosen, index)` with indices just outside and far outside, which must be reported.
  void run_outside(const auto& launch) const {
    REQUIRE_FALSE(trials_.empty());
    for (int chosen = 0; const Trial& trial : trials_) {
      for (const int index : {trial.length, -1, 1 << 26}) {
        INFO("index ", index, " on line ", trial.line);
        const KernelFault fault = fault_of([&] { launch(chosen, index); });
        CHECK(fault.kind == Fault::out_of_bounds);
        CHECK(fault.subject == trial.subject);
        CHECK(fault.dimension == trial.dimension);
        CHECK(fault.index == index);
        CHECK(fault.length == trial.length);
        CHECK(fault.line == trial.line);
      }
      ++chosen;
    }
  }

  /// The same with the first and the last index, which must not.
  void run_inside(const auto& launch) const {
    for (int chosen = 0; const Trial& trial : trials_) {
      INFO("line ", trial.line);
      CHECK_NOTHROW(launch(chosen, 0));
      CHECK_NOTHROW(launch(chosen, trial.length - 1));
      ++chosen;
    }
  }

 private:
  std::vector<Trial> trials_;
  Builder* k_ = nullptr;
  const Val<int>* chosen_ = nullptr;
};

}  // namespace kiln::test
