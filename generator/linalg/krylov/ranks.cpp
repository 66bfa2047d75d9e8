// Keeps the ranks of a solver in step.
#include "linalg/krylov/ranks.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <string>

namespace kiln::detail::linalg {
namespace {

/// Marks the thread while a solver without ranks runs on it.
class LocalSolver {
 public:
  LocalSolver() { ++depth; }
  LocalSolver(const LocalSolver&) = delete;
  LocalSolver& operator=(const LocalSolver&) = delete;
  ~LocalSolver() { --depth; }

  static inline thread_local int depth = 0;
};

}  // namespace

void refuse_in_local_solver() {
  if (LocalSolver::depth == 0) return;
  throw UsageError(
      "a solver that knows of no ranks applies a DistributedMatrix; give it that matrix, or wrap your "
      "callable "
      "in distributed_operator");
}

void krylov::run_as_solver(const Ranks* ranks, FunctionRef<void()> work) {
  if (ranks != nullptr) return ranks->together(work);
  const LocalSolver mark;
  work();
}

// Unless all hashes are equal, the greatest is above their mean. Sums of 32 bits are exact in a double.
void krylov::require_same_on_all(const Ranks* ranks, const char* what,
                                 std::initializer_list<double> numbers) {
  if (ranks == nullptr) return;
  std::uint64_t hash = 0;
  for (const double number : numbers)
    hash = (std::rotl(hash, 32) ^ std::bit_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15U;
  const auto mine = static_cast<double>(hash >> 32U);
  std::array sums{mine, 1.0};
  ranks->sum(sums);
  if (sums[0] != mine * sums[1])
    throw UsageError(std::string("the ranks have different ") + what + "; give all ranks the same");
}

}  // namespace kiln::detail::linalg
