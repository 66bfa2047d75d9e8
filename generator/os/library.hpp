// Shared libraries that are opened while the program runs.
#pragma once

namespace kiln::detail::os {

/// The name under which the system knows OpenCL's loader.
const char* opencl_loader_name();
/// It stays open until the process ends. Throws a `std::runtime_error` that gives the system's reason.
void* open_library(const char* name);
/// Null if the library has no such function.
void* find_function(void* library, const char* name);

}  // namespace kiln::detail::os
