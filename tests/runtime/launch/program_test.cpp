// The untyped core, on hand-written OpenCL: grids, limits and arguments.

#include <cstdint>
#include <limits>

#include "runtime/helpers.hpp"

namespace kiln::test {
namespace {

using Sizes = std::vector<int>;

/// Writes the launch's global and local sizes.
detail::Generated size_reporter(const std::string& attribute = "") {
  return written("kernel " + attribute + R"( void k(global int* out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) != 0) return;
    for (int d = 0; d < 3; ++d) { out[d] = get_global_size(d); out[3 + d] = get_local_size(d); }
  })");
}

}  // namespace

TEST_CASE("a grid is rounded up to whole groups only when it has a local size") {
  const Queue queue;
  Array<int> out(queue, 6);
  const auto report = build<Global<int>>(queue, size_reporter());
  report(grid(10).local(4), out);
  CHECK(out.to_vector() == Sizes{12, 1, 1, 4, 1, 1});
  report(grid(5, 3).local(4), out);
  CHECK(out.to_vector() == Sizes{8, 3, 1, 4, 1, 1});
  report(grid(5, 3, 3).local(4, 2, 2), out);
  CHECK(out.to_vector() == Sizes{8, 4, 4, 4, 2, 2});
  report(grid(7, 3), out);
  CHECK(out.slice(0, 3).to_vector() == Sizes{7, 3, 1});
}

TEST_CASE("a required local size is used and a conflict is named") {
  const Queue queue;
  Array<int> out(queue, 6);
  detail::Generated generated = size_reporter("__attribute__((reqd_work_group_size(4, 2, 1)))");
  generated.local_size = {4, 2, 1};
  const auto report = build<Global<int>>(queue, generated);
  report(grid(5, 3), out);
  CHECK(out.to_vector() == Sizes{8, 4, 1, 4, 2, 1});
  report(grid(1, 1).local(4, 2), out);
  CHECK(out.to_vector() == Sizes{4, 2, 1, 4, 2, 1});
  check_error<UsageError>([&] { report(grid(8, 8).local(8, 1), out); },
                          {"kernel 'k'", "local size of 4 x 2", "asks for 8"});
}

TEST_CASE("impossible grids are refused") {
  check_error<UsageError>([] { return grid(4, -2); }, {"grid size", "negative", "-2"});
  check_error<UsageError>([] { return grid(4).local(-1); }, {"local size", "negative"});
  check_error<UsageError>([] { return grid(4).local(0); }, {"local size of 0", "at least 1"});
  check_error<UsageError>([] { return grid(4).local(2, 2); }, {"2 x 2", "more dimensions"});

  const Queue queue;
  Array<int> a(queue, 1);
  const auto add = build_adder(queue, 1);
  constexpr std::size_t wrapped = std::numeric_limits<std::size_t>::max();
  constexpr std::size_t large = std::size_t{1} << 32U;
  check_error<LimitError>([&] { add(grid(wrapped).local(64), a); },
                          {std::to_string(wrapped), "beyond the limit"});
  check_error<LimitError>([&] { add(grid(large, large), a); }, {"4294967296 x 4294967296"});
  check_error<LimitError>([&] { add(grid(large).local(1), a); }, {"beyond the limit of 4294967295"});
  CHECK(a[0] == 0);
}

TEST_CASE("a launch beyond a device limit names the limit and the value") {
  const Queue queue;
  const DeviceLimits& limits = queue.device().limits();
  const auto beyond = [&](std::size_t limit) { return "limit of " + std::to_string(limit); };
  Array<int> a(queue, 1);
  check_error<LimitError>(
      [&] { build_adder(queue, 1)(grid(1).local(limits.group_size + 1), a); },
      {std::to_string(limits.group_size + 1), beyond(limits.group_size), queue.device().name()});

  detail::Generated generated = written("kernel void k(constant char* table, local char* scratch) {}");
  generated.local_bytes = 16;
  const auto take = build<Constant<std::int8_t>, Local<std::int8_t>>(queue, generated);
  const Array<std::int8_t> small(queue, 1);
  const Array<std::int8_t> big(queue, limits.constant_memory + 1);
  check_error<LimitError>([&] { take(grid(1), big, local_memory<std::int8_t>(1)); },
                          {"'first'", std::to_string(big.size()), beyond(limits.constant_memory)});
  check_error<LimitError>(
      [&] { take(grid(1), small, local_memory<std::int8_t>(limits.local_memory)); },
      {std::to_string(limits.local_memory + 16) + " bytes of local", beyond(limits.local_memory)});
  take.launch(grid(1), small, local_memory<std::int8_t>(0)).wait();

  const std::size_t builds = queue.cache_statistics().builds;
  generated.text += "\n";
  const std::size_t declared_limit = queue.target().ptx == 90 ? 227 * 1024 : limits.local_memory;
  generated.local_bytes = declared_limit + 1;
  check_error<LimitError>([&] { return build<>(queue, generated); }, {beyond(declared_limit)});
  generated.local_bytes = 0;
  generated.local_size = {limits.group_size, 2, 1};
  check_error<LimitError>([&] { return build<>(queue, generated); }, {" x 2", beyond(limits.group_size)});
  CHECK(queue.cache_statistics().builds == builds);
}

TEST_CASE("a run-time list of arguments must fill the signature") {
  const Queue queue;
  const detail::Program program(queue, written("kernel void k(global int* p, int x) { *p = x; }"), {});
  const Array<int> a(queue, 1);
  const int x = 42;
  const std::vector<detail::Argument> arguments{
      {.kind = detail::Argument::Kind::global, .writable = true, .region = &detail::region_of(a)},
      {.value = &x, .bytes = sizeof(x)}};
  program.enqueue(grid(1), arguments);
  CHECK(a[0] == 42);
  check_error<UsageError>([&] { program.enqueue(grid(1), std::span(arguments).first(1)); },
                          {"2 parameters", "fill 1"});
  check_error<DeviceError>([&] { program.enqueue(grid(1), {{arguments[1], arguments[1]}}); },
                           {"CL_INVALID_"});
}

TEST_CASE("an array of another context is named") {
  const Queue queue;
  Array<int> foreign(Queue(), 1);
  check_error<UsageError>([&] { build_adder(queue, 1)(grid(1), foreign); },
                          {"kernel 'k'", "'first' (argument 1)", "another context", queue.device().name()});
}

}  // namespace kiln::test
