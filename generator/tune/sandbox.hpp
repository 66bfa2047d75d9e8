#pragma once

#include "tune/launch.hpp"
#include "tune/output.hpp"

#include <map>
#include <span>
#include <vector>

namespace kiln::detail::tuning {

/// Runs a launch on copies of the buffers that it may write. Arguments that share a buffer share its copy, at
/// their own offsets.
class Sandbox {
 public:
  /// `watched` are the outputs that will be read, which may reach beyond the launch's own slices.
  Sandbox(const Queue& queue, const Launch& launch, std::span<const Output> watched);

  /// Fills the copies from the caller's arrays, and then overlays `replaced`.
  void restore(std::span<const Output> replaced = {});

  /// Launches, waits, and returns the seconds on the device.
  double run(const Program& program);

  /// What stands in place of the caller's `region`.
  [[nodiscard]] Bytes read(const Region& region) const;

 private:
  /// The start of a buffer, in bytes.
  struct Copy {
    Region original;
    Region copy;
  };

  [[nodiscard]] Region stand_in(const Region& region) const;

  Queue queue_;
  Grid grid_;
  std::map<NativeBuffer, Copy> copies_;
  std::vector<OwnedArgument> arguments_;
};

/// Waits for earlier work and returns a region's contents.
Bytes contents_of(const Region& region);

}  // namespace kiln::detail::tuning
