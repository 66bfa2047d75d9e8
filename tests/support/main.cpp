#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // As under ctest, so that a run by hand leaves the user's cache alone too.
  setenv("KILN_CACHE_LIMIT", "0", 0);
  return doctest::Context(argc, argv).run();
}
