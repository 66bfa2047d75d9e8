// The functions that a Python expression may call.
#pragma once

#include <span>
#include <string_view>

#include "cli/problem/python/value.hpp"

namespace kiln::cli::python {

struct Function {
  std::string_view name;  ///< Such as "max" or "math.ceil".
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  Value (*call)(const std::vector<Value>& arguments, Steps& steps);
};

std::span<const Function> functions();

}  // namespace kiln::cli::python
