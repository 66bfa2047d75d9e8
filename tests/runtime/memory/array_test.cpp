// Arrays and slices.

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <limits>
#include <numeric>

#include "runtime/helpers.hpp"

namespace kiln::test {

using Ints = std::vector<int>;

TEST_CASE("an array is made from a range or a count or a list") {
  const Queue queue;
  const Ints host{1, 2, 3};
  const int plain[] = {4, 5};
  CHECK(Array(queue, host).to_vector() == host);
  CHECK(Array<int>(queue, plain).to_vector() == Ints{4, 5});
  CHECK(Array<int>(queue, std::span(host).subspan(1)).to_vector() == Ints{2, 3});
  CHECK(Array<int>(queue, 3).to_vector() == Ints{0, 0, 0});
  CHECK(Array<int>(queue, 2, 7).to_vector() == Ints{7, 7});
  CHECK(Array<int>(queue, {3}).to_vector() == Ints{3});
  CHECK(Array<int>(queue, 5, uninitialized).size() == 5);
  CHECK(Array<bool>(queue, {true, false, true}).to_vector() == std::vector{true, false, true});
}

TEST_CASE("an array's size is checked before the driver is asked") {
  const Queue queue;
  check_error<UsageError>([&] { return Array<int>(queue, -3); }, {"size", "negative", "-3"});
  constexpr std::size_t wraps = std::numeric_limits<std::size_t>::max() / 4 + 2;
  check_error<LimitError>([&] { return Array<int>(queue, wraps); },
                          {std::to_string(wraps), std::to_string(queue.device().limits().allocation)});
}

TEST_CASE("elements are read and written with checked bounds") {
  const Queue queue;
  Array<int> a(queue, {1, 2, 3, 4});
  a.set(1, 20);
  a.slice(2, 4).fill(9);
  a.slice(1, 4).slice(2, 3) = {8};
  std::array<int, 4> host{};
  a.read(host);
  CHECK(host == std::array{1, 20, 9, 8});
  CHECK(a.slice(1, 3)[0] == 20);
  check_error<UsageError>([&] { return a[4]; }, {"index 4", "4 elements"});
  check_error<UsageError>([&] { return a[-1]; }, {"negative", "-1"});
  check_error<UsageError>([&] { return a.slice(2, 5); }, {"slice(2, 5)", "4 elements"});
  check_error<UsageError>([&] { return a.slice(3, 2); }, {"slice(3, 2)"});
  check_error<UsageError>([&] { return a.slice(0, 2).slice(0, 3); }, {"slice(0, 3)", "2 elements"});
  check_error<UsageError>([&] { a.slice(0, 3).read(host); }, {"3 elements onto 4"});
}

TEST_CASE("assignment writes elements and never rebinds") {
  const Queue queue;
  Array<int> a(queue, 2);
  Array<int> b(queue, {1, 2});
  const Slice<const int> watcher = a;
  a = b;
  b.fill(5);
  CHECK(watcher.to_vector() == Ints{1, 2});
  a.write(b.clone());
  CHECK(watcher.to_vector() == Ints{5, 5});
  a = Ints{6, 7};
  Slice<int> front = a.slice(0, 1);
  front.write(b.slice(1, 2));
  CHECK(watcher.to_vector() == Ints{5, 7});

  check_error<UsageError>([&] { a.write(Array<int>(queue, 3)); }, {"3 elements onto 2"});
  check_error<UsageError>([&] { a = {1}; }, {"1 elements onto 2"});
  check_error<UsageError>([&] { a.write(Array<int>(Queue(), 2)); },
                          {"another context", queue.device().name()});
  CHECK(a.to_vector() == Ints{5, 7});
}

TEST_CASE("assignment calls a source's hook") {
  struct Size {
    static void assign_to(const Slice<int>& target) { target.fill(static_cast<int>(target.size())); }
  };
  Array<int> a(Queue(), 3);
  a = Size{};
  a.slice(1, 3) = Size{};
  CHECK(a.to_vector() == Ints{3, 2, 2});
}

TEST_CASE("overlapping slices copy as if the source were read first") {
  const Queue queue;
  Ints start(6);
  std::iota(start.begin(), start.end(), 0);
  Array<int> a(queue, start);
  for (std::size_t size = 0; size <= start.size(); ++size) {
    for (std::size_t from = 0; from + size <= start.size(); ++from) {
      for (std::size_t to = 0; to + size <= start.size(); ++to) {
        a = start;
        a.slice(to, to + size) = a.slice(from, from + size);
        Ints expected = start;
        for (std::size_t i = 0; i < size; ++i) expected[to + i] = start[from + i];
        CHECK(a.to_vector() == expected);
      }
    }
  }
}

TEST_CASE("moves and swaps keep the elements and slices keep the buffer") {
  const Slice<int> survivor = Array<int>(Queue(), {1, 2, 3}).slice(1, 3);
  CHECK(survivor.to_vector() == Ints{2, 3});

  Array<int> a(survivor.queue(), {1});
  Array<int> b(survivor.queue(), {2, 3});
  std::swap(a, b);
  CHECK(a.to_vector() == Ints{2, 3});
  CHECK(b.to_vector() == Ints{1});
  const Array<int> c(std::move(a));
  CHECK(c.size() == 2);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  check_error<UsageError>([&] { build_adder(c.queue(), 1)(grid(1), a); },
                          {"'first' (argument 1) was moved from"});
}

TEST_CASE("elements of any size can be filled") {
  const Queue queue;
  using Triple = std::array<std::uint16_t, 3>;
  const detail::Region region(queue, 12, sizeof(Triple));
  const Triple value{1, 2, 3};
  region.fill_with_zeros();
  region.slice(1, 11).fill(&value);
  std::vector<Triple> host(12);
  region.read(host.data(), host.size());
  for (std::size_t i = 0; i < host.size(); ++i) CHECK(host[i] == (i == 0 || i == 11 ? Triple{} : value));
}

TEST_CASE("length 0 is legal everywhere") {
  const Queue queue;
  Array<int> none(queue, 0);
  CHECK(none.native() == nullptr);
  none.fill(1);
  none = Ints{};
  none = none.clone();
  CHECK(none.slice(0, 0).to_vector().empty());

  const auto add = build_adder(queue, 1);
  const Event nothing = add.launch(grid(0).local(8), none);
  CHECK(nothing.native() == nullptr);
  CHECK(nothing.done());
  CHECK(nothing.seconds() == 0);
  CHECK(add.launch(grid(4, 0), none).native() == nullptr);
  add.launch(grid(4), none).wait();
}

TEST_CASE("every one of 2^24 + 1 elements is touched") {
  const Queue queue;
  constexpr int size = (1 << 24) + 1;
  Array<int> a(queue, size, 1);
  build_adder(queue, 1)(grid(size).local(64), a);
  CHECK(a.to_vector() == Ints(size, 2));
}

TEST_CASE("the caller's buffer is adopted with no copy") {
  const Queue queue;
  Ints host(1024);
  std::iota(host.begin(), host.end(), 0);
  const auto make = [&](cl_mem_flags flags) {
    return clCreateBuffer(queue.native_context(), flags | CL_MEM_COPY_HOST_PTR, host.size() * sizeof(int),
                          host.data(), nullptr);
  };
  const auto references = [](cl_mem memory) {
    cl_uint count = 0;
    clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof(count), &count, nullptr);
    return count;
  };
  cl_mem memory = make(CL_MEM_READ_WRITE);
  {
    const auto a = Array<int>::adopt(queue, memory, 1024);
    CHECK(a.native() == memory);
    CHECK(references(memory) == 2);
  }
  CHECK(references(memory) == 1);
  check_error<UsageError>([&] { return Array<int>::adopt(queue, memory, 1025); }, {"1025", "4096 bytes"});
  check_error<UsageError>([&] { return Array<int>::adopt(Queue(), memory, 1); }, {"another context"});
  check_error<UsageError>([&] { return Array<int>::adopt(queue, nullptr, 1); }, {"null cl_mem"});

  const cl_buffer_region part{256 * sizeof(int), 768 * sizeof(int)};
  cl_mem tail = clCreateSubBuffer(memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, nullptr);
  const auto whole = Array<int>::adopt(queue, memory, 1024);
  auto overlapping = Array<int>::adopt(queue, tail, 768);
  overlapping = whole.slice(0, 768);
  CHECK(overlapping.to_vector() == Ints(host.begin(), host.begin() + 768));

  cl_mem constant = make(CL_MEM_READ_ONLY);
  auto read_only = Array<int>::adopt(queue, constant, 1);
  check_error<UsageError>([&] { build_adder(queue, 1)(grid(1), read_only); },
                          {"'first'", "CL_MEM_READ_ONLY"});
  for (cl_mem handle : {tail, memory, constant}) clReleaseMemObject(handle);
}

}  // namespace kiln::test
