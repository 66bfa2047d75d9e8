// What a `Candidate` holds: kernels, grids and arguments, with their types erased.
#pragma once

#include <kiln/tune/candidate.hpp>
#include <kiln/tune/result.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail::tuning {

/// An `Argument` that owns its data.
struct OwnedArgument {
  std::string name;
  Argument::Kind kind = Argument::Kind::value;
  bool writable = false;
  std::optional<Region> region;
  Type element;       ///< Of `region`, or of the value.
  std::string value;  ///< The bytes of a value.
  std::size_t bytes = 0;
};

struct Launch {
  Generated generated;
  Target target;  ///< What `generated` was recorded for.
  Grid grid;
  std::vector<OwnedArgument> arguments;
};

struct ArrayArgument {
  const OwnedArgument& argument;
  const Region& region;
};

struct ScratchRegion {
  Region region;
  bool zeroed = false;
};

/// What a `Candidate` holds.
struct Launches {
  std::vector<Launch> steps;
  std::vector<ScratchRegion> scratch;
  std::vector<Launches> other_shapes;  ///< From `also_check`. They have no other shapes themselves.

  /// These launches, and then the other shapes.
  [[nodiscard]] std::vector<const Launches*> shapes() const;
  /// The arguments of all steps that have a region.
  [[nodiscard]] std::vector<ArrayArgument> arrays() const;
  /// The entry for the buffer of `region`, or null if that is not scratch.
  [[nodiscard]] const ScratchRegion* scratch_of(const Region& region) const;
};

/// Throws what a launch would for a missing feature or an exceeded limit, as far as that shows with no build.
void check_limits(const Queue& queue, const Launches& launches);

/// `unsupported` for an error about a limit or a feature, and `otherwise` for the rest.
TrialStatus status_of(const std::exception& error, TrialStatus otherwise);

/// Builds a `Launch` or a `PackedLaunch`.
Program program_of(const Queue& queue, const auto& launch) {
  std::vector<std::string_view> names(launch.arguments.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = launch.arguments[i].name;
  return {queue, launch.generated, queue.build_options(), names};
}

/// A program for each step.
std::vector<Program> build(const Queue& queue, const Launches& launches);

/// Clears the zeroed scratch and queues each step. Returns an event for each.
std::vector<Event> run(const std::vector<Program>& programs, const Launches& launches);

/// A hash of the sources, grids, values, array sizes and sharing of arrays, but not of what arrays hold. It
/// is the same in every process.
std::string fingerprint(const Launches& launches);

/// The arrays that are not scratch, such as "y[1024] x[1024]".
std::string shape_text(const Launches& launches);

}  // namespace kiln::detail::tuning
