// os/library.hpp on Windows.
#include "os/library.hpp"

#include "os/windows/calls.hpp"

namespace kiln::detail::os {

const char* opencl_loader_name() { return "OpenCL.dll"; }

void* open_library(const char* name) {
  // It looks beside the program and in the system's folder, but not in the working folder or on the path.
  HMODULE library = LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (library == nullptr) throw_last_error(name);
  return library;
}

void* find_function(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

}  // namespace kiln::detail::os
