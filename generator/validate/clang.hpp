#pragma once

#include <string>
#include <string_view>

#include <kiln/emit/generated.hpp>

namespace kiln::detail {

/// What Clang calls the source in its log.
inline constexpr std::string_view clang_source_name = "<stdin>";

/// Checks OpenCL C that may use `features`, and returns Clang's log: a line for each diagnostic.
/// Throws `ToolError` if Clang does not get as far as a verdict.
std::string clang_syntax_log(std::string_view text, const Features& features);

}  // namespace kiln::detail
