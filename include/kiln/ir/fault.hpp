// The faults that a running kernel reports, and the buffer that it reports them in.
#pragma once

#include <cstdint>

namespace kiln {

/// What a running kernel can report.
enum class Fault : std::uint8_t {
  out_of_bounds,     ///< The subject names the memory.
  division_by_zero,  ///< Has no subject.
  assertion,         ///< The subject is the user's message.
  too_deep,          ///< The subject is the recursive function, and the length its stated depth.
  bad_input,         ///< From `k.enforce`: the subject is its message, and the index and length its numbers.
};

namespace detail {

/// The first fault of a launch, as the kernel writes it.
struct FaultReport {
  std::uint32_t site = 0;  ///< 0 if there was none.
  std::uint32_t subject = 0;
  std::int64_t index = 0;
  std::int64_t length = 0;
  std::uint64_t work_item[3] = {};
};
static_assert(sizeof(FaultReport) == 48, "hosts in other languages allocate it; see docs/generation.md");

}  // namespace detail
}  // namespace kiln
