// Instructions of Hopper that NVIDIA's OpenCL compiler does not accept in a source.
#pragma once

#include <string>
#include <string_view>

#include <kiln/ir/target.hpp>

namespace kiln::detail::matrix {

/// Four teams, which Hopper's tensor cores serve together.
inline constexpr int warpgroup_size = 128;

/// Checked mode cannot see into PTX, so it takes the portable path.
constexpr bool has_sm_90a(const Target& target) {
  return target.sm_90a && target.ptx == 90 && !target.checked;
}

/// That compiler targets sm_90, so they are printed as comments, and the build removes this mark from its
/// PTX. A kernel that is built in any other way stops at the trap, and does not go on without them.
inline constexpr std::string_view sm_90a_mark = "trap; // sm_90a: ";

/// One line of inline PTX that only sm_90a has.
inline std::string on_sm_90a(const std::string& instructions) {
  return std::string(sm_90a_mark) + instructions + '\n';
}

}  // namespace kiln::detail::matrix
