// The helpers for whole files and for text.
#include <doctest/doctest.h>

#include "io/files.hpp"
#include "support/files.hpp"

using namespace kiln::detail;

TEST_CASE("a file is replaced whole, leaves no draft, and is read only up to a limit") {
  const kiln::test::TemporaryFolder folder;
  const std::string file = folder.path + "/file";
  replace_file(file, "a longer text");
  replace_file(file, "short");
  CHECK(read_whole_file(file, 5) == "short");
  CHECK(!read_whole_file(file, 4));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("a failure names the action and the file") {
  const kiln::test::TemporaryFolder folder;
  const std::string file = folder.path + "/missing/file";
  const std::string reading = join("cannot read '", file, "': "),
                    writing = join("cannot write '", file, "': ");
  CHECK_THROWS_WITH_AS(read_whole_file(file, 1), doctest::Contains(reading.c_str()), kiln::Error);
  CHECK_THROWS_WITH_AS(replace_file(file, ""), doctest::Contains(writing.c_str()), kiln::Error);
}

TEST_CASE("the stable hash is FNV-1a, which stored records rely on") {
  CHECK(stable_hash("") == "cbf29ce484222325");
  CHECK(stable_hash("foobar") == "85944171f73967e8");
}

TEST_CASE("texts are joined, split and cut") {
  CHECK(join_each(std::vector{1, 20, 3}, " x ") == "1 x 20 x 3");
  CHECK(split_lines("a\r\nb\r\rc\n") == std::vector<std::string_view>{"a", "b", "", "c"});
  CHECK(shortened("1 µs", 3) == "1 ");
}
