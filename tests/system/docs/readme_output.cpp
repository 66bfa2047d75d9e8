#include <doctest/doctest.h>

#include "nbody.hpp"
#include "support/documents.hpp"
#include "support/first_kernels.hpp"

TEST_CASE("the README shows what its kernels print") {
  const auto shown = kiln::test::code_blocks("README.md", "c");
  REQUIRE(shown.size() == 2);
  CHECK(shown[0] == source(kiln::test::saxpy));
  CHECK(shown[1] == source(nbody<float, 256, 2, 16, 1>));
}
