#include <doctest/doctest.h>

#include <kiln/runtime/array.hpp>
#include <kiln/runtime/image.hpp>
#include <kiln/tune/bundled.hpp>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "inputs/tuned_samples.hpp"
#include "samples_launch.h"
#include "support/drivers.hpp"
#include "support/files.hpp"
#include "support/null_driver.hpp"

namespace kiln::test {
namespace {

struct CHost {
  explicit CHost(Queue given = {}) : queue(std::move(given)) {
    clGetCommandQueueInfo(queue.native(), CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                          nullptr);
    REQUIRE(samples_create(context, queue.device().native(), &launcher) == CL_SUCCESS);
  }
  CHost(const CHost&) = delete;
  CHost& operator=(const CHost&) = delete;
  ~CHost() { samples_release(launcher); }

  /// Calls a launcher with no wait list and no event.
  template <class Function, class... Args>
  cl_int operator()(Function function, const Args&... arguments) const {
    return function(launcher, queue.native(), arguments..., 0, nullptr, nullptr);
  }

  Queue queue;
  cl_context context = nullptr;
  samples_launcher* launcher = nullptr;
};

samples_span whole(const auto& array) { return {array.native(), 0, array.size()}; }

samples_grid in_groups(std::size_t size, std::size_t local) { return {1, {size}, {local}}; }

bool is_error(cl_int code, cl_int wanted, std::string_view words) {
  return code == wanted && std::string_view(samples_error_text(code)).find(words) != std::string_view::npos;
}

bool is_out_of_bounds(cl_int code) {
  return is_error(code, SAMPLES_ERROR_BOUNDS, "reaches outside its memory");
}
bool is_beyond_limit(cl_int code) { return is_error(code, SAMPLES_ERROR_LIMIT, "beyond a limit"); }
bool is_wrong_memory(cl_int code) {
  return is_error(code, SAMPLES_ERROR_MEMORY, "a cl_mem is null, from another");
}

void make_a_cpu(NullDriver& driver) {
  driver.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU});
  driver.set(CL_KERNEL_NUM_ARGS, cl_uint{3});
  driver.texts[CL_DRIVER_VERSION] = "1";
}

std::string choice_at(const CHost& host, std::size_t size,
                      decltype(samples_choice_stamp) choice = samples_choice_stamp) {
  const char* const configuration = choice(host.launcher, &size);
  return configuration != nullptr ? configuration : "none";
}

}  // namespace

TEST_CASE("a C launcher passes spans, rounds the grid, and refuses memory that does not fit") {
  const CHost host;
  Array<float> y(host.queue, {1, 2, 3, 4}), x(host.queue, {10, 20});
  const auto saxpy_on = [&](samples_span to) {
    return host(samples_launch_saxpy, in_groups(2, 8), to, whole(x), 2.0f);
  };
  CHECK(saxpy_on({y.native(), 1, 2}) == CL_SUCCESS);
  CHECK(saxpy_on({nullptr, 0, 0}) == CL_SUCCESS);
  CHECK(is_out_of_bounds(saxpy_on({y.native(), 3, 2})));
  CHECK(is_out_of_bounds(saxpy_on({y.native(), SIZE_MAX, 2})));
  CHECK(is_wrong_memory(saxpy_on({nullptr, 0, 2})));
  cl_mem read_only = clCreateBuffer(host.context, CL_MEM_READ_ONLY, 8, nullptr, nullptr);
  CHECK(is_error(saxpy_on({read_only, 0, 2}), SAMPLES_ERROR_ACCESS, "writes read-only memory"));
  clReleaseMemObject(read_only);
  cl_device_id device = host.queue.device().native();
  cl_context other = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_mem foreign = clCreateBuffer(other, CL_MEM_READ_WRITE, 8, nullptr, nullptr);
  CHECK(is_wrong_memory(saxpy_on({foreign, 0, 2})));
  clReleaseMemObject(foreign);
  clReleaseContext(other);
  CHECK(y.to_vector() == std::vector<float>{1, 22, 43, 4});
  CHECK(is_error(host(samples_launch_vectors, samples_grid_1d(1), samples_span{y.native(), 1, 3}),
                 SAMPLES_ERROR_LAYOUT, "an offset"));
}

TEST_CASE("a C launcher keeps restricted inputs apart from outputs, also through a sub-buffer") {
  const CHost host;
  Array<float> x(host.queue, {1, 2, 3});
  const samples_bfloat16 two{0x4000};
  const auto scale = [&](samples_span to, samples_span from) {
    return host(samples_launch_restricted, samples_grid_1d(1), to, from, two);
  };
  CHECK(scale({x.native(), 0, 2}, {x.native(), 2, 1}) == CL_SUCCESS);
  const cl_buffer_region region{0, 2 * sizeof(float)};
  cl_mem part = clCreateSubBuffer(x.native(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  CHECK(is_error(scale({part, 0, 2}, {x.native(), 1, 2}), SAMPLES_ERROR_ACCESS, "restricted input"));
  clReleaseMemObject(part);
  CHECK(x.to_vector() == std::vector<float>{6, 2, 3});
}

TEST_CASE("a C launcher passes every kind of value, and its structs have the kernel's layout") {
  const CHost host;
  std::array<samples_Mixed, 2> mixed{};
  mixed[1].place.s[2] = 1;
  mixed[1].table[1][2] = 20;
  mixed[1].restrict_ = 300;
  mixed[1].weight.bits = 0x4200;
  mixed[1].inner.count = 2;
  cl_mem table = clCreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, sizeof mixed, mixed.data(), nullptr);
  Array<float> out(host.queue, 6);
  Array<std::uint8_t> copy(host.queue, sizeof(samples_Mixed));
  const cl_int3 triple{{0, 0, 9}};
  const samples_float_array2 pair{{0, 4}};
  const auto values_with = [&](const samples_Mixed* one) {
    return host(samples_launch_values, samples_grid_1d(1), out.native(), 256, samples_half{0x3e00}, &triple,
                one, &pair, table, samples_span{copy.native(), 0, 1});
  };
  CHECK(values_with(&mixed[1]) == CL_SUCCESS);
  CHECK(is_error(values_with(nullptr), CL_INVALID_VALUE, "pointer to a value"));
  CHECK(out.to_vector() == std::vector<float>{1, 1.5, 9, 321, 4, 6});
  samples_Mixed copied{};
  std::memcpy(&copied, copy.to_vector().data(), sizeof copied);
  CHECK(copied.restrict_ == 300);
  clReleaseMemObject(table);
}

TEST_CASE("a C launcher gives a kernel its groups and local memory, and checks what it assumes of the grid") {
  const CHost host;
  Array<int> data(host.queue, {1, 2, 3, 4, 5, 6});
  const auto mirror = [&](samples_grid items, std::size_t tile = 4) {
    return host(samples_launch_mirror, items, data.native(), tile);
  };
  CHECK(mirror(samples_grid_1d(3)) == CL_SUCCESS);
  CHECK(is_out_of_bounds(mirror(samples_grid_1d(6))));
  CHECK(is_out_of_bounds(mirror(samples_grid_1d(4), 3)));
  CHECK(host(samples_launch_any_group, samples_grid_1d(4), 4) == CL_SUCCESS);
  CHECK(is_out_of_bounds(host(samples_launch_any_group, samples_grid_1d(4), 3)));
  CHECK(is_beyond_limit(mirror(samples_grid_1d(4), SIZE_MAX / 4 + 2)));
  CHECK(is_beyond_limit(mirror(samples_grid_1d(SIZE_MAX))));
  for (const samples_grid& wrong : {in_groups(4, 2), samples_grid{}, samples_grid{1, {4, 4}, {}}})
    CHECK(is_error(mirror(wrong), SAMPLES_ERROR_GRID, "leave its local size zero"));
  CHECK(is_beyond_limit(host(samples_launch_nothing, in_groups(1, 1 << 20))));
  CHECK(is_beyond_limit(host(samples_launch_narrow, samples_grid_1d(129), data.native())));
  CHECK(is_out_of_bounds(host(samples_launch_poke, samples_grid_1d(1), data.native(), -1)));
  CHECK(is_out_of_bounds(host(samples_launch_poke, samples_grid_1d(1), data.native(), 6)));
  CHECK(data.to_vector() == std::vector{4, 3, 2, 1, 5, 6});
}

TEST_CASE("a C launcher passes views, and keeps them inside their buffers") {
  const CHost host;
  Array<int> to(host.queue, 6), from(host.queue, {1, 2, 3, 4, 5, 6});
  const samples_view rows{to.native(), 0, {2, 3}, {3, 1}}, turned{from.native(), 1, {2, 3}, {-1, 2}};
  const auto copy = [&](samples_view a, samples_view b, std::size_t count = 2) {
    return host(samples_launch_copy_rows, samples_grid_2d(count, 3), a, b);
  };
  CHECK(copy(rows, turned) == CL_SUCCESS);
  CHECK(is_out_of_bounds(copy(rows, turned, 3)));
  CHECK(is_out_of_bounds(copy(rows, {from.native(), 0, {2, 3}, {-1, 2}})));
  CHECK(is_out_of_bounds(copy(rows, {from.native(), 0, {2, 3}, {1, PTRDIFF_MIN}})));
  CHECK(is_out_of_bounds(copy({to.native(), 1, {2, 3}, {3, 1}}, turned)));
  CHECK(is_error(copy({to.native(), 0, {2, 3}, {1, 2}}, turned), SAMPLES_ERROR_LAYOUT, "a stride"));
  CHECK(is_error(copy({to.native(), 0, {2, 2}, {3, 1}}, turned), SAMPLES_ERROR_LAYOUT, "an extent"));
  CHECK(to.to_vector() == std::vector{2, 4, 6, 1, 3, 5});
}

TEST_CASE("a C launcher passes images of the right kind") {
  if (lacks(&Target::images, "images")) return;
  const CHost host;
  Image<float, 2> to(host.queue, {1, 1}), from(host.queue, {1, 1});
  const Image<int, 2> integers(host.queue, {1, 1});
  const Array<float> buffer(host.queue, 4);
  from.write(std::vector<float>{2, 4, 6, 8});
  const auto halve = [&](cl_mem image) {
    return host(samples_launch_halve, samples_grid_1d(1), to.native(), image);
  };
  CHECK(halve(from.native()) == CL_SUCCESS);
  CHECK(is_wrong_memory(halve(integers.native())));
  CHECK(is_wrong_memory(halve(buffer.native())));
  CHECK(is_error(halve(to.native()), SAMPLES_ERROR_ACCESS, "a second image"));
  CHECK(to.to_vector() == std::vector<float>{1, 2, 3, 4});
}

TEST_CASE("a C launcher honours wait lists and gives events, for an empty grid too") {
  const CHost host;
  Array<int> data(host.queue, 1);
  for (const int items : {0, 1}) {
    cl_event gate = clCreateUserEvent(host.context, nullptr), done = nullptr;
    REQUIRE(samples_launch_poke(host.launcher, host.queue.native(), samples_grid_1d(items), data.native(), 0,
                                1, &gate, &done) == CL_SUCCESS);
    cl_int status = CL_COMPLETE;
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    CHECK(status > CL_RUNNING);
    clSetUserEventStatus(gate, CL_COMPLETE);
    CHECK(clWaitForEvents(1, &done) == CL_SUCCESS);
    CHECK(data.to_vector()[0] == 7 * items);
    clReleaseEvent(done);
    clReleaseEvent(gate);
  }
}

TEST_CASE("a C launcher reports a checked kernel's fault, and the log of a failed build") {
  const CHost host;
  Array<int> data(host.queue, 2);
  CHECK(is_error(host(samples_launch_checked_poke, samples_grid_1d(1), data.native(), 2), SAMPLES_ERROR_FAULT,
                 "reported a fault"));
  CHECK(host(samples_launch_checked_poke, samples_grid_1d(1), data.native(), 1) == CL_SUCCESS);
  CHECK(data.to_vector() == std::vector{0, 7});

  CHECK(std::string(samples_build_log(host.launcher, "unlinked")).empty());
  if (host.queue.device().platform() != "Portable Computing Language") return;  // Others link at other times.
  CHECK(is_error(host(samples_launch_unlinked, samples_grid_1d(1), data.native()), CL_BUILD_PROGRAM_FAILURE,
                 "samples_build_log"));
  CHECK(samples_build_log(host.launcher, "unlinked") == doctest::Contains("absent"));
}

TEST_CASE("threads share a C launcher from its first launch on") {
  const CHost host;
  constexpr int launches = 200;
  Array<float> sums(host.queue, 4), one(host.queue, {1});
  std::vector<std::thread> threads;
  threads.reserve(sums.size());
  for (std::size_t t = 0; t < sums.size(); ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < launches; ++i)
        host(samples_launch_saxpy, in_groups(1, 8), samples_span{sums.native(), t, 1}, whole(one),
             static_cast<float>(t));
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(sums.to_vector() == std::vector<float>{0, launches, 2 * launches, 3 * launches});
}

TEST_CASE("a C launcher builds once, when needed, and only for its own device with the kernel's features") {
  NullDriver driver, other;
  std::vector<std::string> builds;
  driver.on_build = [&](const char* flags) { builds.emplace_back(flags); };
  const auto doubles = [](const CHost& host) {
    return host(samples_launch_doubles, samples_grid_1d(0), cl_mem{});
  };
  CHECK(is_error(doubles(CHost(driver.queue())), SAMPLES_ERROR_FEATURE, "such as double"));
  driver.texts[CL_DEVICE_EXTENSIONS] = "cl_khr_fp64";
  const CHost host(driver.queue());
  CHECK(builds.empty());
  CHECK(doubles(host) == CL_SUCCESS);
  CHECK(doubles(host) == CL_SUCCESS);
  CHECK(builds == std::vector<std::string>{"-w -cl-fast-relaxed-math"});
  CHECK(is_error(
      samples_launch_nothing(host.launcher, other.queue().native(), samples_grid_1d(1), 0, nullptr, nullptr),
      CL_INVALID_COMMAND_QUEUE, "a launcher for each device"));
  CHECK(driver.launches == 0);
}

TEST_CASE("a C launcher runs a tuned kernel's variant over that variant's grid") {
  const CHost host;
  const bool has_record = host.queue.device().platform() == "Portable Computing Language" &&
                          host.queue.target().kind == DeviceKind::cpu;
  for (const std::size_t size : {100, 101, 100}) {
    Array<int> out(host.queue, size);
    CHECK(host(samples_launch_stamp, &size, whole(out)) == CL_SUCCESS);
    CHECK(out.to_vector() == std::vector<int>(size, has_record && size == 100 ? 4 : 1));
  }
  const std::size_t too_many = 1'000'000;
  CHECK(is_error(host(samples_launch_stamp, &too_many, samples_span{}), SAMPLES_ERROR_SHAPE,
                 "nor does the default"));
}

TEST_CASE("a C launcher makes the choices of a Tuned") {
  NullDriver driver;
  make_a_cpu(driver);
  const Records records({.folder = "", .shipped = stamp_records()});
  const auto check_sizes = [&](const auto& kilns_choice) {
    const CHost host(driver.queue());
    for (std::size_t size = 0; size < 4200; size += size < 130 ? 1 : 30 - size % 30)
      CHECK_MESSAGE(choice_at(host, size) == kilns_choice(host.queue, size), size);
  };
  // A `Tuned` would verify another device's record, which this driver cannot, so this stands in for it.
  const auto once_verified = [&](const Queue& queue, std::size_t size) {
    const auto found = records.find(queue, "stamp", {size}, [&](const Choice& choice) {
      return size != 0 && size % choice["chunk"] == 0 && choice["chunk"] != 7 &&
             choice.is_for(stamp(choice["chunk"]));
    });
    return found ? found->configuration().to_string() : "chunk=1";
  };
  check_sizes(once_verified);
  {
    const CHost host(driver.queue());
    const auto best = tuned(host.queue, "stamp", stamp_space(), stamp_variant,
                            {.records = records, .verify_each_shape = false});
    Array<int> out(host.queue, 1, uninitialized);
    for (const std::size_t size : {0, 7, 60, 120, 126, 840, 960, 3840})
      CHECK_MESSAGE(choice_at(host, size) == best.choice({size}, out).configuration().to_string(), size);
    CHECK(choice_at(host, 240, samples_choice_wary_stamp) == "chunk=3");
    CHECK(choice_at(host, 300, samples_choice_wary_stamp) == "chunk=1");
  }
  driver.texts[CL_DRIVER_VERSION] = "2";
  check_sizes(once_verified);
  CHECK(choice_at(CHost(driver.queue()), 240, samples_choice_wary_stamp) == "chunk=1");
  driver.texts[CL_DEVICE_NAME] = std::string(" ") + odd_device + " ";
  check_sizes(once_verified);
  CHECK(choice_at(CHost(driver.queue()), 240) == "chunk=5");
  driver.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  CHECK(choice_at(CHost(driver.queue()), 240) == "chunk=1");
}

TEST_CASE("a formula has one value in C++, and a text that gives the same in C") {
  const SizeFormula m = problem_size(0), n = problem_size(1);
  CHECK(((m + 3) / 4 * n).to_string() == "((shape[0] + 3) / 4) * shape[1]");
  CHECK(((m > 1) - (n > 1)).to_string() == "(size_t)(1 < shape[0]) - (1 < shape[1])");
  CHECK(m.at_most(8).to_string() == "shape[0] < 8 ? (size_t)shape[0] : 8");
  CHECK(grid((m + 3) / 4 * n, 2, m.at_most(8) - 1).local(4, 2)({9, 5}) == grid(15, 2, 7).local(4, 2));
  CHECK((m >= 9 && (n != 5 || m <= n))({9, 5}) == 0);
  CHECK_THROWS_WITH_AS(m % 0, doctest::Contains("a divisor must be at least 1"), UsageError);
  CHECK_THROWS_WITH_AS(m + -1, doctest::Contains("must not be negative"), UsageError);
}

TEST_CASE("a bundle refuses a tuned kernel that C cannot launch, and names the records that it leaves out") {
  Bundle bundle;
  const auto add = [&](const auto& make, const BundledOptions& options = {}) {
    add_tuned(bundle, "mine", stamp_space(), make, options);
  };
  CHECK_THROWS_WITH_AS(
      add([](int chunk) { return stamp_variant(chunk).where([](const ProblemShape&) { return true; }); }),
      doctest::Contains("write a formula"), UsageError);
  CHECK_THROWS_WITH_AS(add([](int chunk) { return stamp_variant(chunk).where(problem_size(1) > 0); }),
                       doctest::Contains("needs a shape of 2 sizes; set the option rank"), UsageError);
  CHECK_THROWS_WITH_AS(add(&stamp_variant, {.rank = 9}), doctest::Contains("1 to 8 sizes"), UsageError);
  CHECK_THROWS_WITH_AS(add(&stamp_variant, {.records = stamp_records()}),
                       doctest::Contains("set the option records_name"), UsageError);
  const std::string_view damaged[] = {"{"};
  CHECK_THROWS_WITH_AS(add(&stamp_variant, {.records = damaged}), doctest::Contains("shipped file 1"), Error);

  const std::string header = read_text(SAMPLES_FOLDER "/samples_launch.h");
  CHECK(header.find("Left out the record for 120 on 'odd") != std::string::npos);
  CHECK((header + read_text(SAMPLES_FOLDER "/samples_launch.c")).find(KILN_SOURCE_DIR) == std::string::npos);
}

}  // namespace kiln::test
