// Traces the errors in a driver's build log back to the OpenCL C and the C++ that caused them.
#pragma once

#include <kiln/emit/generated.hpp>

#include <string>
#include <string_view>

namespace kiln::detail {

/// The lines that the log points at, each with the C++ line that made it. Empty if there are none.
std::string lines_named_in(std::string_view log, const Generated& generated);

}  // namespace kiln::detail
