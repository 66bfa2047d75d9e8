#pragma once

#include <kiln/ir/passes/launch_needs.hpp>
#include <kiln/runtime/program.hpp>

#include <span>
#include <string>

#include "runtime/launch/launch_shape.hpp"

namespace kiln::detail {

/// How many parameters of the signature an argument fills.
inline std::size_t slots_of(const Argument& argument) {
  if (argument.kind == Argument::Kind::view) return 1 + argument.bytes / sizeof(std::int64_t);
  return argument.kind == Argument::Kind::span ? 3 : 1;
}

/// Throws if a launch would overflow a narrow id, misalign a vector, or take a subscript that nothing guards
/// out of bounds.
void check_launch(const LaunchNeeds& needs, const LaunchShape& shape, std::span<const Argument> arguments,
                  const std::string& kernel, std::span<const std::string> names);

}  // namespace kiln::detail
