#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <kiln/runtime/queue.hpp>

#include <cstdlib>
#include <optional>
#include <string_view>

int main(int argc, char** argv) {
  // As under ctest, so that a run by hand leaves the user's cache alone too.
  setenv("KILN_CACHE_LIMIT", "0", 0);
  setenv("KILN_VERIFY_KEYS", "1", 0);
  setenv("KILN_VERIFY_PASSES", "1", 0);
  // Once its last context has gone, PoCL loads its built-ins anew, which takes longer than most cases do.
  std::optional<kiln::Queue> held;
  if (argc > 1 && std::string_view(argv[1]) == "--hold-context") held.emplace();
  return doctest::Context(argc, argv).run();
}
