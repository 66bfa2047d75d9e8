// Checks that keys and values go together.
#pragma once

#include <kiln/algo/operands.hpp>

#include <cstddef>

namespace kiln::detail::algo {

/// Throws unless `name`, such as "reduce_by_key", has one value for each key. `noun` is what its keys are
/// called.
void require_pairs(const char* name, std::size_t keys, std::size_t values, const char* noun = "keys");

/// Throws unless the two outputs of `name` have the same size, and memory of their own.
void require_pair_outputs(const char* name, const Region& keys, const Region& values,
                          const char* noun = "keys");

}  // namespace kiln::detail::algo
