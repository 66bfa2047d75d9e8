// os/library.hpp on POSIX systems.
#include "os/library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace kiln::detail::os {

void* open_library(const char* name) {
  void* const library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

void* find_function(void* library, const char* name) { return dlsym(library, name); }

}  // namespace kiln::detail::os
