// Choosing devices, and running on implementations other than the default.

#include <cstdlib>

#include "helpers.hpp"

namespace kiln::test {
namespace {

/// Touches each kind of driver call that the runtime makes.
[[maybe_unused]] void exercise(const Queue& queue) {
  INFO(queue.device().platform());
  Array<int> a(queue, 5);
  a.slice(0, 2) = {1, 2};
  a.slice(3, 5).fill(7);
  build_adder(queue, 10).launch(grid(4).local(2), a.slice(1, 5)).wait();
  a.slice(1, 5) = a.slice(0, 4);
  CHECK(a.to_vector() == std::vector{1, 1, 12, 10, 17});
  a.slice(1, 3).map()[1] = 5;
  const Queue sibling = queue.sibling();
  sibling.depend_on(build_adder(queue, 10).launch(grid(5), a));
  sibling.marker().wait();
  CHECK(std::as_const(a).map()[2] == 15);
}

}  // namespace

TEST_CASE("a device describes itself") {
  const Device device = default_device();
  CHECK(Queue().device() == device);
  CHECK(Device(device.native()).target() == device.target());
  CHECK_FALSE(device.name().empty());
  CHECK_FALSE(device.driver().empty());
  CHECK(device.target().max_group_size <= device.limits().group_size);
  CHECK(device.target().local_memory == device.limits().local_memory);
  CHECK(device.target().fp64 == device.has_extension("cl_khr_fp64"));
  CHECK_FALSE(device.has_extension("cl_khr"));
  CHECK(Queue({.build = {.math = Math::strict}}).target().math == Math::strict);
}

TEST_CASE("a mistyped device name lists the devices") {
  const Device best = devices().at(0);
  check_error<DeviceError>([] { return find_device("gee-force"); },
                           {"'gee-force'", best.name(), best.platform()});
}

#ifndef _WIN32
TEST_CASE("no platform says what to install") {
  if (!in_own_process({})) return;
  CHECK(devices().empty());
  check_error<DeviceError>([] { return Queue(); }, {"no OpenCL platform is installed", "pocl-opencl-icd"});
}
#endif

#ifdef KILN_POCL_ICD
TEST_CASE("a kind of device can stand for a name") {
  if (!in_own_process({KILN_POCL_ICD})) return;
  CHECK(find_device("CPU").target().kind == DeviceKind::cpu);
  check_error<DeviceError>([] { return find_device("gpu"); }, {"'gpu'", "Portable Computing Language"});
}

TEST_CASE("KILN_DEVICE matches part of a name in any case") {
  if (!in_own_process({KILN_POCL_ICD}, {"POCL_DEVICES=pthread basic"})) return;
  const std::vector<Device> all = devices();
  REQUIRE(all.size() == 2);
  CHECK(all[0].target().kind == DeviceKind::cpu);
  CHECK(all[0].target().ptx == 0);
  const auto chosen = [](const std::string& text) {
    setenv("KILN_DEVICE", text.c_str(), 1);
    return Queue().device();
  };
  CHECK(chosen("") == all[0]);
  CHECK(chosen("pORTABLE comp") == all[0]);
  CHECK(chosen("PoCL") == all[0]);
  CHECK(chosen(all[1].name().substr(1)) == all[1]);
  check_error<DeviceError>([&] { return chosen("pcol"); },
                           {"KILN_DEVICE='pcol'", all[0].name(), all[1].name()});
}

TEST_CASE("a process ends cleanly right after a launch") {
  if (!in_own_process({KILN_POCL_ICD}, {"POCL_KERNEL_CACHE=0"})) return;
  const Queue queue;
  Array<int> a(queue, 1 << 20);
  build_adder(queue, 1)(grid(a.size()), a);
}
#endif

#ifdef KILN_RUSTICL_ICD
TEST_CASE("a platform with no devices is named") {
  if (!in_own_process({KILN_RUSTICL_ICD}, {"RUSTICL_ENABLE=none"})) return;
  check_error<DeviceError>([] { return Queue(); }, {"platform 'rusticl' has no devices", "pocl-opencl-icd"});
}
#endif

#if defined(KILN_POCL_ICD) && defined(KILN_RUSTICL_ICD) && defined(KILN_OCLGRIND_ICD)
TEST_CASE("several platforms work at once and the simulator comes last") {
  if (!in_own_process({KILN_OCLGRIND_ICD, KILN_RUSTICL_ICD, KILN_POCL_ICD},
                      {"RUSTICL_ENABLE=llvmpipe,swrast"}))
    return;
  std::vector<Queue> queues;
  for (const Device& device : devices()) queues.emplace_back(device);
  REQUIRE(queues.size() == 3);
  CHECK(queues[0].device().platform() == "Portable Computing Language");
  CHECK(queues[2].device().platform() == "Oclgrind");
  for (const Queue& queue : queues) {
    exercise(queue);
    check_error<BuildError>([&] { return build<>(queue, written("kernel void k() {\n  missing();\n}\n")); },
                            {"2 |   missing();"});
  }
}
#endif

#if defined(KILN_POCL_ICD) && defined(KILN_SOCL_ICD)
TEST_CASE("a scheduler over other platforms works and is not the default") {
  if (!in_own_process({KILN_SOCL_ICD, KILN_POCL_ICD}, {"STARPU_OPENCL_ON_CPUS=1", "STARPU_SILENT=1"})) return;
  CHECK(default_device().platform() == "Portable Computing Language");
  exercise(Queue(find_device("socl")));
}
#endif

}  // namespace kiln::test
