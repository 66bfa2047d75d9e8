// Checks a launch against what its kernel's graph needs: ids that fit, aligned vectors, valid subscripts.
#pragma once

#include <kiln/ir/function_ref.hpp>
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

/// Throws a `UsageError` if a need is not met. `named(index)` words an argument for the message.
void check_launch(const LaunchNeeds& needs, const LaunchShape& shape, std::size_t largest_group,
                  std::span<const Argument> arguments, const std::string& kernel,
                  FunctionRef<std::string(std::size_t)> named);

}  // namespace kiln::detail
