#pragma once

#include <kiln/runtime/queue.hpp>

#include <cstdint>
#include <cstdlib>

#include <string>
#include "support/setting.hpp"

namespace fuzz {

inline std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

/// PoCL would step over a division by zero. It reads this variable once, so every case starts here.
inline kiln::Queue trapping_queue() {
  kiln::test::set_variable("POCL_SIGFPE_HANDLER", "0");
  return {};
}

}  // namespace fuzz
