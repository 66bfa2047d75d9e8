#pragma once

namespace kiln::detail {

/// A line of the caller's C++. `file` is null where it is not known.
struct Origin {
  const char* file = nullptr;
  unsigned line = 0;
  const char* collective = nullptr;  ///< Its name, for a node on which the whole group must agree.
};

}  // namespace kiln::detail
