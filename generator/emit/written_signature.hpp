// Reads the headings of kernels from their tokens, with no compiler.
#pragma once

#include <kiln/emit/source_text.hpp>

#include "emit/source_lines.hpp"

namespace kiln::detail {

std::vector<WrittenSignature> written_signatures(const std::vector<LogicalLine>& lines);

/// The name that a parameter's tokens declare; empty if they seem to have none.
std::string declared_name(const std::vector<std::string>& tokens);

}  // namespace kiln::detail
