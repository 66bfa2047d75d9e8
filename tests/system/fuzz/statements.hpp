#pragma once

#include "program.hpp"

#include <cstdint>

namespace fuzz {

/// The program of `seed`: a block that ends, has no undefined behaviour, and leaves its results in memory.
Tree generate_program(std::uint64_t seed, bool has_double);

}  // namespace fuzz
