#include <doctest/doctest.h>

#include <CL/cl.h>
#include <kiln/runtime/queue.hpp>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "support/gate.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

std::vector<int> copy_of(const PinnedArray<int>& host) { return {host.begin(), host.end()}; }

/// Opens the gate a little later, so that a host which fails to wait gets there first.
std::jthread opening_soon(const Gate& gate) {
  return std::jthread([&gate] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    gate.open();
  });
}

}  // namespace

TEST_CASE("pinned arrays go to and from arrays and slices") {
  const Queue queue;
  Array<int> a(queue, 4);

  PinnedArray<int> in(queue, 4), out(queue, 2);
  std::iota(in.begin(), in.end(), 1);
  a.write_async(in);              // returns at once
  a.slice(2, 4).read_async(out);  // likewise
  const int last = out[1];        // waits for the read; 4
  CHECK(last == 4);

  a.slice(0, 2).write_async(out).wait();
  CHECK(a.to_vector() == std::vector{3, 4, 3, 4});
  a = in;
  a.slice(1, 3).read(out);
  CHECK(copy_of(out) == std::vector{2, 3});
  CHECK(copy_of(PinnedArray<int>(queue, 3)) == std::vector{0, 0, 0});

  PinnedArray<int> none;
  CHECK(a.slice(0, 0).read_async(none).done());
  none = std::move(in);
  CHECK(none.size() == 4);
}

TEST_CASE("pinned transfers do not block, and the host waits before it touches or drops their memory") {
  const Queue queue;
  Array<int> a(queue, 1000);
  PinnedArray<int> host(queue, 1000, uninitialized);
  std::ranges::fill(host, 7);
  const Gate gate(queue);
  queue.depend_on(gate.event);
  const Event written = a.write_async(host);
  CHECK(!written.done());
  const std::jthread opener = opening_soon(gate);
  SUBCASE("a write") { host[999] = 1; }
  SUBCASE("a drop") { host = {}; }
  CHECK(written.done());
  CHECK(a.to_vector() == std::vector(1000, 7));
}

TEST_CASE("transfers of one pinned array keep their order across queues") {
  const Queue queue, sibling = queue.sibling();
  const Array<int> from(queue, {1, 2, 3});
  Array<int> to(sibling, 3);
  PinnedArray<int> host(queue, 3);
  const Gate gate(queue);
  queue.depend_on(gate.event);
  from.read_async(host);
  to.write_async(host);
  const std::jthread opener = opening_soon(gate);
  CHECK(to.to_vector() == std::vector{1, 2, 3});
}

TEST_CASE("pinned transfers reach adopted memory that the host may not") {
  const Queue queue;
  cl_mem memory = clCreateBuffer(queue.native_context(), CL_MEM_HOST_NO_ACCESS, 8, nullptr, nullptr);
  auto hidden = Array<int>::adopt(queue, memory, 2);
  clReleaseMemObject(memory);
  PinnedArray<int> in(queue, 2), out(queue, 2);
  in[1] = 5;
  hidden.write_async(in);
  hidden.read_async(out);
  CHECK(copy_of(out) == std::vector{0, 5});
}

TEST_CASE("pinned transfers refuse other sizes, other contexts and mapped arrays, and report faults") {
  const Queue queue;
  Array<int> a(queue, 3), foreign(Queue(), 3);
  PinnedArray<int> host(queue, 3);
  check_error<UsageError>([&] { return a.slice(0, 2).write_async(host); }, {"3 elements onto 2"});
  check_error<UsageError>([&] { return a.slice(0, 2).read_async(host); }, {"2 elements onto 3"});
  check_error<UsageError>([&] { return foreign.read_async(host); }, {"PinnedArray", "another context"});
  check_error<LimitError>([&] { return PinnedArray<int>(queue, 1ULL << 62U); }, {"beyond the limit"});
  {
    const auto mapped = a.map();
    check_error<UsageError>([&] { return a.write_async(host); }, {"is mapped"});
  }

  const auto stray = [](Builder& k, Span<int> x) { x[k.enforced_index(x[0] + 3, x.size(), "x")] = 1; };
  queue.launch(kernel("stray", stray), grid(1), a);
  a.read_async(host);
  check_error<KernelError>([&] { return host[0]; }, {"index 3 is out of bounds"});
  CHECK(host[0] == 1);
}

}  // namespace kiln::test
