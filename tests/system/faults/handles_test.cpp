// The leak sanitizer cannot see a handle that a driver has allocated, so the layer counts them.

#include <doctest/doctest.h>
#include <kiln/kiln.hpp>

#include <array>
#include <sstream>

#include "layer.hpp"
#include "support/files.hpp"
#include "support/setting.hpp"

namespace kiln::test {
namespace {

constexpr auto paint = kernel("paint", [](Builder& k, Texture<float, 2> out, Global<int> count) {
  out.write(Val<Vec<int, 2>>(k.global_id<int>(0), 0), Val<Vec<float, 4>>(1, 2, 3, 4));
  count[0] = 1;
});
constexpr auto recount = kernel("recount", [](Builder&, Global<int> count) { count[0] += 1; });

/// A queue on one unit of PoCL's CPU, to which the caller keeps no reference.
Queue on_sub_device() {
  const std::array<cl_device_partition_property, 4> one_unit{CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                             CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl_device_id part = nullptr;
  REQUIRE(clCreateSubDevices(find_device("pocl").native(), one_unit.data(), 1, &part, nullptr) == CL_SUCCESS);
  ++layer().references[part];
  const Device device(part);
  clReleaseDevice(part);
  REQUIRE(layer().references.contains(part));
  return Queue(device);
}

void use_every_kind_of_handle() {
  const Queue owner({.cache_capacity = 1});
  const Queue queue = owner.sibling(Queue::adopt(owner.native_context(), owner.device().native()).native());
  Image<float, 2> image(queue, {1, 1});
  Array<int> count(queue, 1);
  const auto both = program(paint, recount);
  const Event painted = queue.launch(both.get<0>(), grid(1), image, count);
  owner.depend_on(Event::adopt(painted.native()));

  // Enough launches for the markers that limit the backlog.
  const auto again = owner.compile(both.get<1>());
  auto adopted = Array<int>::adopt(owner, count.native(), 1);
  for (int i = 0; i < 9000; ++i) again(grid(1), adopted);
  CHECK(adopted[0] == 9001);

  const auto make = [&](int group) { return candidate(paint, grid(1).local(group), image, count); };
  tune(queue, search_space(param<"group">(1)), make, {.isolation = Isolation::none}).launch();
  CHECK(count[0] == 1);
}

}  // namespace

TEST_CASE("every kind of handle that the library takes is given back") {
  const TemporaryFolder folder;
  const Setting where("KILN_CACHE_DIR", folder.path.c_str()), limit("KILN_CACHE_LIMIT", nullptr);
  const auto references = layer().references;
  layer().sources.clear();
  for (int run = 0; run < 2; ++run) use_every_kind_of_handle();  // The second loads binaries.
  CHECK(Array<int>(on_sub_device(), 1, 5)[0] == 5);
  CHECK(layer().references == references);

  std::istringstream lines(read_text(KILN_SOURCE_DIR "/tests/system/faults/layer.cpp"));
  for (std::string call; std::getline(lines, call);) {
    if (!call.starts_with("KILN_INTERCEPT(clCreate") && !call.starts_with("KILN_INTERCEPT(clRetain"))
      continue;
    call = call.substr(0, call.find(',')).substr(call.find('(') + 1);
    CHECK_MESSAGE(layer().sources.contains(call), "this test never comes to ", call);
  }
}

}  // namespace kiln::test
