// Reads an input of any integers as indices, for code that is compiled once.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/lang/cast.hpp>

#include <cstdint>

namespace kiln::detail::algo {

/// Adds an input of indices to `call`, and returns a function that loads one.
template <Input X>
auto input_of_indices(Call& call, const X& input) {
  static_assert(HostInteger<ElementOf<X>>, "kiln: indices and starts are integers; give cast<int>(x)");
  return [load = call.input(input)](const At& at) { return cast<std::int64_t>(load(at)); };
}

}  // namespace kiln::detail::algo
