// Kernels that one driver or another gets wrong unless Kiln takes care. They run on each of
// tests/system/drivers.

#include "fixture.hpp"

namespace {

using namespace kiln;
using namespace group_test;

TEST_CASE("a subgroup need not be consecutive work-items") {
  if (test::lacks(&Target::subgroups, "subgroups")) return;
  // From this definition on, the kernel sees four subgroups whose work-items take turns.
  static constexpr External<void()> interleave("interleave", R"(
#undef get_sub_group_id
#undef get_sub_group_local_id
#undef get_sub_group_size
#undef get_max_sub_group_size
#undef get_num_sub_groups
#define get_sub_group_id() (uint)(get_local_id(0) % 4)
#define get_sub_group_local_id() (uint)(get_local_id(0) / 4)
#define get_sub_group_size() 16U
#define get_max_sub_group_size() 16U
#define get_num_sub_groups() 4U
void interleave(void) {})");
  const auto exchange = kernel("exchange", [](Builder& k, Global<int> out) {
    k.require_local_size(64);
    // Only the queries are replaced, so the lanes must exchange their values in local memory, as on a CPU.
    detail::Access::recorder(k).module().target.kind = DeviceKind::cpu;
    interleave(k);
    const WorkGroup group(k);
    const Subgroup subgroup(k);
    const auto i = group.index();
    out[i] = subgroup.shuffle_xor(i, 1);
    out[64 + i] = cast<int>(subgroup.ballot(i % 4 == 1));
    out[128 + i] = group.inclusive_scan(i);
  });
  const Queue queue;
  Array<int> out(queue, 192);
  queue.launch(exchange, grid(64), out);
  const auto results = out.to_vector();
  check_row("shuffle", results, 0, 64, [](int i) { return i ^ 4; });
  check_row("ballot", results, 1, 64, [](int i) { return i % 4 == 1 ? 0xffff : 0; });
  check_row("scan", results, 2, 64, [](int i) { return i * (i + 1) / 2; });
}

TEST_CASE("a group that takes its jobs from a queue ends") {
  const Queue queue;
  for (const bool breaks : {true, false}) {
    const auto worker = kernel("worker", [=](Builder& k, Global<int> sums, Global<int> tickets) {
      k.require_local_size(32);
      const WorkGroup group(k);
      auto is_done = k.var(false);
      k.while_([&] { return breaks ? Val<bool>(true) : !is_done; },
               [&] {
                 auto ticket = k.var(0);
                 k.if_(group.index() == 0, [&] { ticket = atomic_inc(*tickets); });
                 const auto job = group.broadcast(ticket);
                 k.if_(job >= 10, [&] {
                    is_done = true;
                    if (breaks) k.break_();
                  }).else_([&] {
                   const auto sum = group.reduce(job + group.index());
                   k.if_(group.index() == 0, [&] { sums[job] = sum; });
                 });
               });
    });
    Array<int> sums(queue, 10), tickets(queue, 1, 0);
    queue.launch(worker, grid(32), sums, tickets);
    check_row("sum", sums.to_vector(), 0, 10, [](int job) { return 32 * job + 496; });
  }
}

TEST_CASE("a value that was loaded before a barrier survives a store after it") {
  const auto reverse = kernel("reverse", [](Builder& k, Global<int> out) {
    k.require_local_size(8);
    const auto tile = k.local<int, 8>();
    const auto i = k.local_id<int>(0);
    tile[i] = i;
    k.barrier();
    const auto mirrored = k.var(tile[7 - i]);
    k.barrier();
    tile[i] = mirrored + 10;
    k.barrier();
    out[i] = tile[i];
  });
  const Queue queue;
  Array<int> out(queue, 8);
  queue.launch(reverse, grid(8), out);
  check_row("element", out.to_vector(), 0, 8, [](int i) { return 17 - i; });
}

TEST_CASE("a collective that is too large for an array of its own finds its total") {
  const Queue queue;
  const auto size = std::min<std::size_t>(queue.target().max_group_size, 256);
  const auto total = kernel("total", [size](Builder& k, Span<std::size_t> out) {
    k.require_local_size(size);
    out[k.global_id(0)] = WorkGroup(k).reduce(k.local_id(0) + 1U);
  });
  Array<std::size_t> out(queue, size);
  queue.launch(total, grid(size), out);
  CHECK(out.to_vector() == std::vector(size, size * (size + 1) / 2));
}

TEST_CASE("without optimization a function still knows its work-item") {
  static constexpr auto own_id = device_function("own_id", [](Builder& k) { return k.global_id<int>(0); });
  static constexpr auto next_id = device_function("next_id", [](Builder& k) { return own_id(k) + 1; });
  const auto divide =
      kernel("divide", [](Builder& k, Span<int> data) { data[k.global_id(0)] /= next_id(k); });
  for (const bool checked : {false, true}) {
    const Queue queue({.build = {.flags = "-cl-opt-disable", .checked = checked}});
    Array<int> data(queue, 3, 6);
    queue.launch(divide, grid(3), data);
    CHECK(data.to_vector() == std::vector{6, 3, 2});
  }
}

TEST_CASE("without optimization a choice between a local array and itself gives that array") {
  const auto choose = kernel("choose", [](Builder& k, Global<int> data) {
    const auto tile = k.local<int, 8>();
    tile[data[0]] = data[1];
    data[2] = select(data[0] != 0, tile, tile)[1];
    data[3] = cast<int>(select(data[0] != 0, tile.reinterpret<unsigned>(), tile.reinterpret<unsigned>())[1]);
  });
  const Queue queue({.build = {.flags = "-cl-opt-disable"}});
  Array<int> data(queue, {1, 7, 0, 0});
  queue.launch(choose, grid(1).local(1), data);
  CHECK(data.to_vector() == std::vector{1, 7, 7, 7});
}

}  // namespace
