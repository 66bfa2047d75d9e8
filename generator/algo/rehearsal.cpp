#include "algo/rehearsal.hpp"

#include <vector>

#include "algo/workspace.hpp"

namespace kiln::detail::algo {

Candidate rehearse(const Queue& queue, FunctionRef<void()> work) {
  std::optional<Candidate> all;
  Workspace& workspace = workspace_of(queue);
  workspace.stand_in = [&](const Generated& generated, const Grid& grid, std::span<const Argument> arguments,
                           std::span<const std::string_view> names) {
    if (grid.size()[0] == 0) return;  // Such a launch only checks its arguments.
    const std::vector<Type> elements(arguments.size(), type_of<std::uint8_t>);
    const Candidate next = tuning::make_candidate(generated, grid, arguments, names, elements);
    all = all ? all->then(next) : next;
  };
  try {
    work();
  } catch (...) {
    workspace.stand_in = nullptr;
    throw;
  }
  workspace.stand_in = nullptr;
  if (!all) throw UsageError("the rehearsed work launches nothing; give it some elements");
  return *all;
}

}  // namespace kiln::detail::algo
