#pragma once

#include <kiln/lang/lang.hpp>

#include "program.hpp"

#include <cstdint>

namespace fuzz {

using Bytes = kiln::Global<std::uint8_t>;

/// Runs `program` on one work-item's memory.
void run_on_host(const Node& program, std::uint8_t* memory);

/// Records `program`. Both pointers are to the work-item's memory, which Kiln cannot know.
void record(const Node& program, kiln::Builder& k, const Bytes& memory, const Bytes& alias);

}  // namespace fuzz
