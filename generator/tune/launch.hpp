#pragma once

#include <kiln/tune/candidate.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// An `Argument` that owns its data.
struct OwnedArgument {
  std::string name;
  Argument::Kind kind = Argument::Kind::value;
  bool writable = false;
  std::optional<Region> region;
  ElementLayout layout;          ///< Of `region`.
  std::vector<std::byte> value;  ///< For a value.
  std::size_t bytes = 0;
};

/// What a `Candidate` holds.
struct Launch {
  Generated generated;
  Target target;  ///< What `generated` was recorded for.
  Grid grid;
  std::vector<OwnedArgument> arguments;
};

Program build(const Queue& queue, const Launch& launch);

Event run(const Program& program, const Grid& grid, const std::vector<OwnedArgument>& arguments);

}  // namespace kiln::detail::tuning
