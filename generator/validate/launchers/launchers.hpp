// Writes a C header and source that launch a bundle's kernels with OpenCL alone.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <kiln/validate/bundle.hpp>

namespace kiln::detail {

struct LauncherFiles {
  std::string header;
  std::string source;
};

/// Throws a `UsageError` if a parameter cannot be passed from C.
LauncherFiles write_launchers(std::string_view bundle, std::span<const BundledKernel> kernels);

}  // namespace kiln::detail
