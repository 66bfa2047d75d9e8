#include <cfloat>  // doctest needs it, and takes it for granted.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <kiln/runtime/queue.hpp>

#include <optional>
#include <string_view>

#include "os/this_process.hpp"

int main(int argc, char** argv) {
  using kiln::detail::os::set_environment_default;
  // As under ctest, so that a run by hand leaves the user's cache alone too.
  set_environment_default("KILN_CACHE_LIMIT", "0");
  set_environment_default("KILN_VERIFY_KEYS", "1");
  set_environment_default("KILN_VERIFY_PASSES", "1");
  // Once its last context has gone, PoCL loads its built-ins anew, which takes longer than most cases do.
  std::optional<kiln::Queue> held;
  if (argc > 1 && std::string_view(argv[1]) == "--hold-context") held.emplace();
  return doctest::Context(argc, argv).run();
}
