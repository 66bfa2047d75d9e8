// What the runtime asks of a driver, and makes of answers that no installed driver gives.

#include <atomic>
#include <chrono>
#include <thread>

#include "helpers.hpp"
#include "support/null_driver.hpp"

namespace kiln::test {

TEST_CASE("NVIDIA's platform gets inline PTX and no subgroups") {
  NullDriver driver;
  driver.texts[CL_DEVICE_VENDOR] = "NVIDIA Corporation";
  driver.texts[CL_DEVICE_VERSION] = "OpenCL 3.0 CUDA";
  driver.texts[CL_DEVICE_EXTENSIONS] = "cl_khr_fp64 cl_nv_device_attribute_query";
  driver.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  driver.set(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, cl_uint{8});
  driver.set(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, cl_uint{6});
  CHECK(driver.queue().target().ptx == 0);

  driver.texts[CL_PLATFORM_NAME] = "NVIDIA CUDA";
  const Target target = driver.queue().target();
  CHECK(target.ptx == 86);
  CHECK(target.kind == DeviceKind::gpu);
  CHECK(target.vendor == Vendor::nvidia);
  CHECK(target.fp64);
  CHECK_FALSE(target.subgroups);
}

TEST_CASE("Intel's CPU runtime gets subgroups and vectors as wide as its registers") {
  NullDriver driver;
  driver.texts[CL_DEVICE_VERSION] = "OpenCL 3.0 null";
  driver.texts[CL_DEVICE_EXTENSIONS] = "cl_intel_subgroups";
  driver.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU});
  driver.set(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, cl_uint{1});
  driver.set(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint{16});
  CHECK(driver.queue().target().subgroups);
  CHECK(driver.queue().target().vector_bytes == 64);
  driver.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  CHECK(driver.queue().target().vector_bytes == 4);
}

TEST_CASE("a target names the subgroup extensions of its device") {
  NullDriver driver;
  driver.texts[CL_DEVICE_VERSION] = "OpenCL 3.0 null";
  driver.set(CL_DEVICE_SUB_GROUP_SIZES_INTEL, std::array<std::size_t, 3>{8, 24, 32});
  const auto offers = [&](const char* extensions) {
    driver.texts[CL_DEVICE_EXTENSIONS] = extensions;
    const Target target = driver.queue().target();
    return std::tuple(target.subgroup_shuffles, target.subgroup_ballots, target.subgroup_sizes);
  };
  CHECK(offers("cl_khr_subgroups") == std::tuple(false, false, 0));
  CHECK(offers("cl_khr_subgroups cl_khr_subgroup_shuffle cl_khr_subgroup_ballot") ==
        std::tuple(true, true, 0));
  CHECK(offers("cl_intel_subgroups cl_intel_required_subgroup_size") == std::tuple(true, false, 8 | 32));
}

TEST_CASE("an embedded profile without 64-bit integers refuses the kernels that use them") {
  NullDriver driver;
  driver.texts[CL_DEVICE_PROFILE] = "EMBEDDED_PROFILE";
  for (const char* text : {"ulong n;", "global long* p;", "(long4)(0)"}) {
    check_error<FeatureError>([&] { return build<>(driver.queue(), written(text)); },
                              {"64-bit integers", "device 'null'", "ids of type int"});
  }
  CHECK_NOTHROW(build<>(driver.queue(), written("int along, longitude;")));
  driver.texts[CL_DEVICE_EXTENSIONS] = "cles_khr_int64";
  CHECK_NOTHROW(build<>(driver.queue(), written("ulong n;")));
}

TEST_CASE("the driver's flags follow the math mode and the features") {
  NullDriver driver;
  std::string flags = "never built";
  driver.on_build = [&](const char* given) { flags = given; };
  detail::Generated generated = written("");
  const auto flags_for = [&](const BuildOptions& options) {
    const detail::Program program(driver.queue(), generated, options);
    return flags;
  };
  CHECK(flags_for({.math = Math::strict}) == "-w");
  CHECK(flags_for({.flags = "-Werror"}) == "-Werror");
  driver.set(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT});
  CHECK(flags_for({.math = Math::strict}) == "-w -cl-fp32-correctly-rounded-divide-sqrt");
  CHECK(flags_for({.math = Math::fast, .flags = "-DA"}) == "-w -cl-fast-relaxed-math -DA");

  generated.features.subgroups = true;
  check_error<FeatureError>([&] { return flags_for({}); }, {"subgroups", "device 'null'"});
  driver.texts[CL_DEVICE_EXTENSIONS] = "cl_khr_subgroups";
  driver.texts[CL_DEVICE_VERSION] = "OpenCL 2.1 null";
  CHECK(flags_for({}) == "-w -cl-std=CL2.0");
  driver.texts[CL_DEVICE_VERSION] = "OpenCL 3.0 null";
  CHECK(flags_for({}) == "-w -cl-std=CL3.0");
}

TEST_CASE("a feature that the device lacks is named before the driver is asked") {
  using detail::Features;
  NullDriver driver;
  driver.on_build = [](const char*) { FAIL_CHECK("the driver was asked"); };
  const std::pair<bool Features::*, const char*> features[] = {
      {&Features::fp64, "double"},
      {&Features::fp16, "half arithmetic"},
      {&Features::images, "images"},
      {&Features::int64_atomics, "64-bit atomics"},
      {&Features::ptx, "inline PTX"},
      {&Features::subgroups, "subgroups"},
      {&Features::subgroup_shuffles, "cl_khr_subgroup_shuffle"},
      {&Features::subgroup_ballots, "cl_khr_subgroup_ballot"},
      {&Features::volume_writes, "cl_khr_3d_image_writes"}};
  for (const auto& [feature, name] : features) {
    detail::Generated generated = written("");
    generated.features.*feature = true;
    check_error<FeatureError>([&] { return build<>(driver.queue(), generated); },
                              {"kernel 'k'", name, "device 'null'"});
  }
  detail::Generated sized = written("");
  sized.features.subgroup_size = 32;
  check_error<FeatureError>([&] { return build<>(driver.queue(), sized); }, {"k.target().subgroup_sizes"});
  check_error<FeatureError>([&] { return Image<float, 1>(driver.queue(), {4}); },
                            {"device 'null'", "lacks images"});
}

TEST_CASE("different programs are inside the driver's compiler at the same time") {
  NullDriver driver;
  std::atomic<int> inside = 0;
  driver.on_build = [&](const char*) {
    ++inside;
    for (int wait = 0; wait < 20000 && inside < 2; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(inside == 2);
  };
  const Queue queue = driver.queue();
  const std::jthread other([&] { build<>(queue, written("one")); });
  build<>(queue, written("two"));
}

TEST_CASE("a launch that the driver refuses is explained") {
  NullDriver driver;
  driver.set(CL_KERNEL_WORK_GROUP_SIZE, std::size_t{256});
  const auto launch = build<>(driver.queue(), written(""));
  launch(grid(512).local(512));
  check_error<LimitError>([&] { launch(grid(1, 1, 128).local(1, 1, 128)); },
                          {"1 x 1 x 128", "1024 x 1024 x 64"});
  launch(grid(0));
  CHECK(driver.launches == 1);

  driver.launch_result = CL_OUT_OF_RESOURCES;
  check_error<LimitError>([&] { launch(grid(512).local(512)); }, {"512 work-items", "limit of 256"});
  check_error<DeviceError>([&] { launch(grid(100).local(64)); },
                           {"kernel 'k'", "128 work-items in groups of 64", "CL_OUT_OF_RESOURCES (-5)"});
}

TEST_CASE("too many bytes of arguments and too many constants are named") {
  NullDriver driver;
  const Queue queue = driver.queue();
  const detail::Region region(queue, 1, 4);
  const auto launch_with = [&](cl_uint count, detail::Argument::Kind kind) {
    driver.set(CL_KERNEL_NUM_ARGS, count);
    const std::vector arguments(count, detail::Argument{.kind = kind, .region = &region});
    detail::Program(queue, written(std::to_string(count)), {}).enqueue(grid(1), arguments);
  };
  launch_with(128, detail::Argument::Kind::global);
  check_error<LimitError>([&] { launch_with(129, detail::Argument::Kind::global); },
                          {"1032 bytes", "limit of 1024"});
  check_error<LimitError>([&] { launch_with(4, detail::Argument::Kind::constant); },
                          {"4 Constant", "limit of 3"});
}

TEST_CASE("a command that fails after the driver has accepted it is an error") {
  NullDriver driver;
  driver.set(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int{CL_OUT_OF_RESOURCES});
  const Event event = driver.queue().marker();
  check_error<DeviceError>([&] { event.wait(); }, {"CL_OUT_OF_RESOURCES", "device is lost"});
  check_error<DeviceError>([&] { return event.done(); }, {"CL_OUT_OF_RESOURCES"});
  driver.set(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int{-1});
  check_error<DeviceError>([&] { event.wait(); }, {"a status of the driver's own (-1)"});
}

TEST_CASE("an AMD GPU takes 2^32 - 1 work-items along a dimension") {
  NullDriver driver;
  driver.texts[CL_DEVICE_VENDOR] = "Advanced Micro Devices, Inc.";
  driver.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  driver.set(CL_KERNEL_NUM_ARGS, cl_uint{0});
  const auto empty = build<>(driver.queue(), written("a"));
  constexpr std::size_t most = 0xffff'ffff;
  empty(grid(most, 2));
  CHECK(driver.launches == 1);
  check_error<LimitError>([&] { empty(grid(most).local(2)); }, {"4294967295 work-items along one dimension"});
}

TEST_CASE("an event's queue is flushed only while it holds the command back") {
  NullDriver driver;
  const Queue queue = driver.queue();
  const Event event = queue.marker();
  const auto flushes_at = [&](cl_int status) {
    driver.set(CL_EVENT_COMMAND_EXECUTION_STATUS, status);
    driver.flushes = 0;
    queue.depend_on(event);
    CHECK(event.done() == (status == CL_COMPLETE));
    return driver.flushes;
  };
  CHECK(flushes_at(CL_QUEUED) == 2);
  for (const cl_int status : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) CHECK(flushes_at(status) == 0);
  driver.flush_result = CL_INVALID_COMMAND_QUEUE;
  CHECK(flushes_at(CL_QUEUED) == 2);
  driver.flush_result = CL_OUT_OF_HOST_MEMORY;
  check_error<DeviceError>([&] { return flushes_at(CL_QUEUED); }, {"clFlush", "CL_OUT_OF_HOST_MEMORY"});
}

TEST_CASE("a device that is older than its platform is spared the newer calls") {
  NullDriver driver;
  CHECK(driver.queue().marker().native() != nullptr);
  driver.texts[CL_DEVICE_VERSION] = "OpenCL 1.1 null";
  CHECK(driver.queue().marker().native() == nullptr);
}

}  // namespace kiln::test
