// Owns the handles and descriptors of NVIDIA's libraries.
#pragma once

#include <type_traits>

#include "cuda.hpp"

namespace bench::cuda {

/// A library's handle with its default settings, made on first use and kept to the end.
template <class Handle, auto Create>
Handle shared_handle(const char* action) {
  static const Handle shared = [&] {
    Handle made = nullptr;
    check(Create(&made), action);
    return made;
  }();
  return shared;
}

/// What `create(&handle, arguments...)` makes, which its last owner passes to `destroy`.
template <class Handle, class Destroy, class Create, class... Arguments>
std::shared_ptr<std::remove_pointer_t<Handle>> owned(const char* action, Destroy destroy, Create create,
                                                     Arguments... arguments) {
  Handle made = nullptr;
  check(create(&made, arguments...), action);
  return {made, destroy};
}

}  // namespace bench::cuda
