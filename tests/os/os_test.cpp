// What the rest of Kiln relies on from each operating system's folder.
#include <doctest/doctest.h>

#include <system_error>

#include "os/channel.hpp"
#include "support/files.hpp"

using namespace kiln::detail::os;
using namespace std::chrono_literals;

TEST_CASE("a channel keeps messages whole, and shows when the other end is gone") {
  auto [here, there] = Channel::pair();
  CHECK(wait_for_any({&there, nullptr}, 0ms) == std::vector{false, false});
  here.send("first");
  here.send("");
  CHECK(wait_for_any({&there, nullptr}, 0ms) == std::vector{true, false});
  here.hang_up();
  CHECK(there.receive() == "first");
  CHECK(there.receive() == "");
  CHECK(!there.receive());
  there.send("to nobody");
  CHECK(!here.receive());
}

TEST_CASE("a lock excludes other files of this process too, until its own is closed") {
  const kiln::test::TemporaryFolder folder;
  const std::filesystem::path path = folder.path + "/lock";
  const File second(path, Open::lock);
  {
    const File first(path, Open::lock);
    first.lock();
    CHECK(!second.try_lock());
  }
  CHECK(second.try_lock());
  CHECK(second.is_at(path));
  CHECK(!second.is_at(folder.path));
}

TEST_CASE("mappings of one file share their bytes, at any offset") {
  const File file = File::temporary();
  file.resize(2 * page_size());
  const Mapping whole(file, {0, 2 * page_size()}, true), part(file, {page_size() + 3, 2}, false);
  whole.bytes()[page_size() + 4] = std::byte{7};
  REQUIRE(part.bytes().size() == 2);
  CHECK(part.bytes()[0] == std::byte{0});
  CHECK(part.bytes()[1] == std::byte{7});
}

TEST_CASE("creating a file never replaces one") {
  const kiln::test::TemporaryFolder folder;
  const std::filesystem::path path = folder.path + "/file";
  File(path, Open::create).write("kept");
  CHECK_THROWS_WITH_AS(File(path, Open::create), doctest::Contains("exist"), std::system_error);
  CHECK(File(path, Open::read).read() == "kept");
}
