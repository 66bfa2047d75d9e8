#pragma once

namespace kiln::detail {

/// A line of the caller's C++. `file` is null where it is not known.
struct Origin {
  const char* file = nullptr;
  unsigned line = 0;
};

}  // namespace kiln::detail
