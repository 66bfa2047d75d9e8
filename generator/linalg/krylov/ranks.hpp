// What a solver does about the ranks that share its system. A null `Ranks` is this process alone.
#pragma once

#include <kiln/linalg/linear_operator.hpp>

#include <initializer_list>

namespace kiln::detail::linalg::krylov {

/// Runs `work`, whose errors reach all ranks. Without ranks, it may apply no distributed matrix.
void run_as_solver(const Ranks* ranks, FunctionRef<void()> work);

/// Throws on some rank unless all give the same numbers, on which their next steps depend.
void require_same_on_all(const Ranks* ranks, const char* what, std::initializer_list<double> numbers);

}  // namespace kiln::detail::linalg::krylov
