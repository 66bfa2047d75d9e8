#pragma once

#include "algo/settings.hpp"

#include <vector>

namespace kiln::test {

/// A queue with the device's own forms, and one with the forms in which work-items cooperate.
inline std::vector<Queue> queues_of_each_form() {
  using detail::algo::Tunable;
  const Queue own;
  const Queue cooperating = own.sibling();
  const Configuration small_groups({{"group", 16}, {"bytes", 32}, {"loads", 4}, {"groups_per_unit", 3}});
  for (const Tunable algorithm : {Tunable::reduce, Tunable::rows, Tunable::columns, Tunable::histogram})
    pin(cooperating, algorithm, small_groups);
  for (const Tunable algorithm : {Tunable::scan, Tunable::copy_if})
    pin(cooperating, algorithm, Configuration({{"group", 16}, {"bytes", 16}, {"groups_per_unit", 3}}));
  return {own, cooperating};
}

}  // namespace kiln::test
