#pragma once

#include <kiln/emit/generated.hpp>

namespace kiln::detail {

/// Saves the source in the folder that `KILN_DUMP` names, if it names one.
void dump_source(const Generated& generated);

}  // namespace kiln::detail
