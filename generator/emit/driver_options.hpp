// The build options that a printed program needs.
#pragma once

#include <kiln/emit/generated.hpp>

namespace kiln::detail {

/// The build option that a program with these features needs, if OpenCL C 1.2 will not do. A device of
/// version 3 need not know OpenCL C 2.0.
constexpr const char* language_option(const Features& features, int device_major_version = 2) {
  if (!features.subgroups) return "";
  return device_major_version >= 3 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
}

inline constexpr const char* fast_math_option = "-cl-fast-relaxed-math";

}  // namespace kiln::detail
