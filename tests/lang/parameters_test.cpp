#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/run.hpp"

namespace kiln::test {

TEST_CASE("parameters are passed at launch, and can be assigned to") {
  constexpr auto echo = kernel(
      "echo", [](Builder&, Global<float> out, Val<bool> flag, Val<std::int8_t> tiny, Val<half> short_real,
                 Val<std::size_t> wide, Val<Vec<float, 3>> triple, Constant<float> table, Val<int> index) {
        out[0] = cast<float>(flag);
        out[1] = cast<float>(tiny);
        out[2] = short_real;
        out[3] = cast<float>(wide >> 40);
        vstore(triple, out + 4);
        out += 7;
        index += 1;
        *out = table[index];
      });
  CHECK(run(echo, grid(1), std::vector<float>(8), true, std::int8_t{-3}, half(0.5), std::size_t{9} << 40,
            Vec<float, 3>{1, 2, 3}, std::vector<float>{10, 20, 30},
            1) == std::vector<float>{1, -3, 0.5, 9, 1, 2, 3, 30});
}

TEST_CASE("an enum over bool is passed as a bool is") {
  enum class Negate : bool { no, yes };
  constexpr auto flip = kernel("flip", [](Builder&, Global<int> out, Val<Negate> first, Val<Negate> second) {
    out[0] = select(first == Negate::yes, -out[0], out[0]);
    out[1] = select(second == Negate::yes, -out[1], out[1]);
  });
  CHECK(run(flip, grid(1), std::vector{1, 2}, Negate::yes, Negate::no) == std::vector{-1, 2});
}

TEST_CASE("arrays of half and of bool have the host's layout") {
  constexpr auto halve = kernel("halve", [](Builder& k, Global<half> x, Global<bool> flags) {
    auto i = k.global_id(0);
    k.if_(flags[i], [&] { x[i] *= 0.5; });
    flags[i] = !flags[i];
  });
  const Queue queue;
  require_valid(halve, queue.target());
  Array<half> x(queue, {half(1), half(3), half(5)});
  Array<bool> flags(queue, {true, false, true});
  queue.launch(halve, grid(3), x, flags);
  CHECK(x.to_vector() == std::vector{half(0.5), half(3), half(2.5)});
  CHECK(flags.to_vector() == std::vector{false, true, false});
}

TEST_CASE("a span knows its slice, and a guard stops the read past its end") {
  constexpr auto positive = kernel("positive", [](Builder& k, Span<int> out, Span<const int> a) {
    auto i = k.global_id(0);
    auto tail = out.slice(1, out.size());
    tail[i] = i < a.size() && a[i] > 0;
    k.if_(i == 0, [&] { *out.data() = cast<int>(tail.size()); });
  });
  const Queue queue;
  require_valid(positive, queue.target());
  Array<int> out(queue, 7, 9);
  const Array<int> a(queue, {-1, 5, -2, 3});
  queue.launch(positive, grid(4), out.slice(1, 6), a.slice(1, 4));
  CHECK(out.to_vector() == std::vector{9, 4, 1, 0, 1, 0, 9});
}

TEST_CASE("names that OpenCL C reserves do not clash") {
  constexpr auto clash =
      kernel("dot", {"kernel", "local", "half", "dot", "dot_"},
             [](Builder& k, Global<float> out, Val<float> a, Val<float> b, Val<float> c, Val<float> d) {
               auto total = k.var(dot(a, b), "float4");
               for (auto i : k.range(0, 2).named("int")) total += named("M_PI", c * d) + i;
               out[k.global_id(0)] = named("get_global_id", total);
             });
  CHECK(run(clash, grid(1), std::vector<float>(1), 2.0f, 3.0f, 4.0f, 5.0f) == std::vector{47.0f});
}

TEST_CASE("work-item queries, on a grid that is rounded up to whole groups") {
  using Row = Vec<int, 8>;
  constexpr auto queries = kernel("queries", [](Builder& k, Global<Row> out) {
    auto item = (k.global_id(2) * k.global_size(1) + k.global_id(1)) * k.global_size(0) + k.global_id(0);
    for (int d = 0; d < 3; ++d) {
      out[3 * item + d] = {k.global_id<int>(d),     k.local_id<int>(d),     k.group_id<int>(d),
                           k.global_size<int>(d),   k.local_size<int>(d),   k.num_groups<int>(d),
                           k.global_offset<int>(d), cast<int>(k.work_dim())};
    }
  });
  const auto expected = tabulate(3 * 6 * 4 * 2, [](int row) {
    constexpr int stride[] = {1, 6, 24};
    constexpr int size[] = {6, 4, 2};
    constexpr int group[] = {3, 2, 1};
    const int d = row % 3;
    const int id = row / 3 / stride[d] % size[d];
    return Row{id, id % group[d], id / group[d], size[d], group[d], size[d] / group[d], 0, 3};
  });
  CHECK(run(queries, grid(5, 3, 2).local(3, 2, 1), std::vector<Row>(expected.size())) == expected);
}

TEST_CASE("a barrier orders local and global memory, wherever the local memory is declared") {
  static constexpr int group = 8;
  constexpr auto pass_on = kernel("pass_on", [](Builder& k, Global<int> data, Local<int> given) {
    k.require_local_size(group);
    auto lane = k.local_id<int>(0);
    auto value = k.var(k.global_id<int>(0));
    const auto take_from_next = [&](const auto& shared) {
      shared[lane] = value;
      k.barrier();
      value = shared[(lane + 1) % group];
      k.barrier();
    };
    take_from_next(given);
    take_from_next(data + k.group_id(0) * group);
    for ([[maybe_unused]] auto round : k.range(0, 3)) take_from_next(k.local<int, group>());
    k.mem_fence();
    data[k.global_id(0)] = value;
  });
  CHECK(run(pass_on, grid(2 * group), std::vector<int>(2 * group), local_memory<int>(group)) ==
        tabulate(2 * group, [](int i) { return i / group * group + (i + 5) % group; }));
}

}  // namespace kiln::test
