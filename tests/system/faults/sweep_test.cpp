// Each piece of work is run once for each OpenCL call that it makes, with that call failing.

#include <doctest/doctest.h>
#include <kiln/kiln.hpp>

#include <cctype>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "layer.hpp"
#include "support/files.hpp"
#include "support/setting.hpp"

namespace kiln::test {
namespace {

/// Checks its own results, so that a failure which is passed over in silence must be harmless.
using Work = std::function<void(const Queue&)>;

constexpr auto add_to = kernel("add_to", {"x", "amount"},
                               [](Builder& k, Span<int> x, Val<int> amount) { x[k.global_id(0)] += amount; });

void add_and_check(const Queue& queue, const BuildOptions& options = {}) {
  Array<int> a(queue, {1, 2});
  const Event event = queue.compile(add_to, options).launch(grid(2), a, 10);
  CHECK(event.seconds() >= 0);
  CHECK(a.to_vector() == std::vector{11, 12});
}

/// Binaries from disk make the thousands of builds quick, and so are swept too.
struct Sweep {
  /// Returns whether the work came as far as that call.
  bool fail_once(const Work& work, const std::string& function, std::size_t nth, Failure failure) {
    const auto references = layer().references;
    {
      const Queue queue = Queue::adopt(raw.native());
      layer().arm(function, nth, failure);
      try {
        work(queue);
      } catch (const DeviceError& error) {
        INFO("call ", nth, " of ", function, ": ", std::string(error.what()));
        check_report(error);
        reported.insert(layer().failed_call);
      }
      if (failure != Failure::lost_device) {
        layer().disarm();
        work(queue);
      }
    }
    const bool was_lost = layer().lost;
    layer().disarm();
    raw.finish();
    INFO("call ", nth, " of ", function);
    REQUIRE(layer().references == references);
    // Nothing can be unmapped from a lost device.
    if (std::exchange(layer().mappings, 0) != 0) REQUIRE(was_lost);
    return !layer().failed_call.empty();
  }

  static void check_report(const DeviceError& error) {
    REQUIRE_FALSE(layer().failed_call.empty());
    const std::string message = error.what();
    if (error.code() == CL_DEVICE_NOT_FOUND || message.find("could not be unmapped") != std::string::npos)
      return;
    CHECK(error.code() == layer().failed_with);
    CHECK(message.find(" failed with CL_") != std::string::npos);
    if (error.code() == CL_BUILD_PROGRAM_FAILURE) CHECK(dynamic_cast<const BuildError*>(&error) != nullptr);
  }

  /// `expected` are calls whose failure must have reached the caller.
  void sweep(const Work& work, std::initializer_list<std::string> expected) {
    layer().called.clear();
    work(Queue::adopt(raw.native()));
    // Each function's calls are counted apart, because how often Kiln polls an event differs from run to run.
    for (const Failure failure : {Failure::host_memory, Failure::own_kind, Failure::lost_device}) {
      for (const std::string& function : std::set(layer().called)) {
        for (std::size_t nth = 1; fail_once(work, function, nth, failure);) ++nth;
      }
    }
    for (const std::string& call : expected) CHECK_MESSAGE(reported.contains(call), call);
  }

  TemporaryFolder folder;
  Setting where{"KILN_CACHE_DIR", folder.path.c_str()};
  Setting limit{"KILN_CACHE_LIMIT", nullptr};
  Queue raw;
  std::set<std::string> reported;
};

}  // namespace

TEST_CASE_FIXTURE(Sweep, "making queues") {
  sweep([](const Queue&) { CHECK_FALSE(default_device().name().empty()); }, {"clGetPlatformIDs"});
  sweep([](const Queue& queue) { Queue(queue.device(), {.disk_cache = false}).finish(); },
        {"clCreateContext", "clCreateCommandQueue"});
  sweep(
      [](const Queue& queue) {
        const Queue own = Queue::adopt(queue.native_context(), queue.device().native());
        queue.sibling(own.native()).flush();
      },
      {"clRetainContext", "clRetainCommandQueue"});
}

TEST_CASE_FIXTURE(Sweep, "arrays and transfers across queues") {
  const Work transfers = [](const Queue& queue) {
    const Queue sibling = queue.sibling();
    Array<int> a(queue, {1, 2, 3}), b(sibling, 3);
    a.slice(1, 3) = a.slice(0, 2);
    sibling.depend_on(queue.marker());
    b = Array<int>::adopt(queue, a.native(), 3);
    CHECK(b.to_vector() == std::vector{1, 1, 2});
  };
  sweep(transfers, {"clCreateBuffer", "clEnqueueFillBuffer", "clEnqueueCopyBuffer", "clEnqueueReadBuffer",
                    "clEnqueueWriteBuffer", "clEnqueueMarkerWithWaitList", "clRetainMemObject"});

  cl_command_queue unordered = clCreateCommandQueue(raw.native_context(), raw.device().native(),
                                                    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
  raw = raw.sibling(unordered);
  clReleaseCommandQueue(unordered);
  sweep(transfers, {"clEnqueueBarrierWithWaitList"});
}

TEST_CASE_FIXTURE(Sweep, "mapping") {
  sweep(
      [](const Queue& queue) {
        Array<int> a(queue, 2);
        auto host = a.map();
        host[1] = 5;
        host.unmap();
        CHECK(a[1] == 5);
      },
      {"clEnqueueMapBuffer", "clEnqueueUnmapMemObject"});

  Array<int> a(raw, 2);
  {
    const auto host = a.map();
    layer().arm("clEnqueueUnmapMemObject", 1, Failure::own_kind);
  }
  CHECK_THROWS_WITH_AS(a.fill(1), doctest::Contains("what the host wrote may be lost"), DeviceError);
  a.fill(1);
  CHECK(a[1] == 1);
  CHECK(std::exchange(layer().mappings, 0) == 1);
}

TEST_CASE_FIXTURE(Sweep, "images") {
  sweep(
      [](const Queue& queue) {
        Image<float, 2> image(queue, {2, 1}, {Channels::rgba, ChannelType::float32});
        const std::vector<float> pixels{1, 2, 3, 4, 5, 6, 7, 8};
        std::vector<float> seen(8);
        image.write(pixels);
        Image<float, 2>::adopt(queue, image.native()).read(seen);
        CHECK(seen == pixels);
      },
      {"clCreateImage", "clEnqueueWriteImage", "clEnqueueReadImage"});
}

TEST_CASE_FIXTURE(Sweep, "launches") {
  sweep([](const Queue& queue) { add_and_check(queue); },
        {"clSetKernelArg", "clEnqueueNDRangeKernel", "clWaitForEvents", "clGetEventProfilingInfo"});
  sweep([](const Queue& queue) { add_and_check(queue, {.checked = true}); }, {});
}

TEST_CASE_FIXTURE(Sweep, "building and saving a program") {
  sweep(
      [&](const Queue& queue) {
        std::filesystem::remove_all(folder.path + "/programs");
        CHECK(Queue::adopt(queue.native()).compile(add_to).native() != nullptr);
      },
      {"clCreateProgramWithSource", "clBuildProgram", "clCreateKernel"});
}

TEST_CASE_FIXTURE(Sweep, "an expression and a reduction") {
  std::vector<int> numbers(100000);
  std::iota(numbers.begin(), numbers.end(), -50000);
  sweep(
      [&](const Queue& queue) {
        Array<int> a(queue, numbers);
        a = a + 1;
        CHECK(sum(a) == 50000);
      },
      {"clEnqueueNDRangeKernel"});
}

TEST_CASE_FIXTURE(Sweep, "a sort") {
  std::vector<unsigned> sorted(5000);
  std::iota(sorted.begin(), sorted.end(), 0U);
  const std::vector reversed(sorted.rbegin(), sorted.rend());
  sweep(
      [&](const Queue& queue) {
        Array<unsigned> keys(queue, reversed);
        sort(keys);
        CHECK(keys.to_vector() == sorted);
      },
      {"clEnqueueNDRangeKernel"});
}

TEST_CASE("the layer has every OpenCL function that the library calls") {
  const std::string intercepted = read_text(KILN_SOURCE_DIR "/tests/system/faults/layer.cpp");
  for (const auto& file : std::filesystem::recursive_directory_iterator(KILN_SOURCE_DIR "/generator")) {
    if (!file.is_regular_file()) continue;
    const std::string text = read_text(file);
    for (std::size_t at = text.find("cl"); at != std::string::npos; at = text.find("cl", at + 1)) {
      if (std::isalnum(text[at - 1]) != 0 || std::isupper(text[at + 2]) == 0) continue;
      const std::size_t end = text.find_first_of("(,.\"` >", at);
      const std::string name = text.substr(at, end - at);
      if (name == "clGetExtensionFunctionAddressForPlatform") continue;  // It has no code to fail with.
      if (text[end] == '(' || text[end] == ',')
        CHECK_MESSAGE(intercepted.find("(" + name + ",") != std::string::npos, name);
    }
  }
}

}  // namespace kiln::test
