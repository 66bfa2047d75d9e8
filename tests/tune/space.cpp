#include <kiln/kiln.hpp>

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

using namespace kiln;

namespace {

enum class Order : std::uint8_t { forward, backward };

constexpr auto count_up = kernel("count_up", [](Builder& k, Global<int> out) {
  auto i = k.global_id<int>(0);
  out[i] = i + 1;
});

template <int Group, int Chunk>
constexpr auto squares = kernel("squares", [](Builder& k, Span<float> data) {
  k.require_local_size(Group);
  for (int c = 0; c < Chunk; ++c) {
    auto i = k.global_id(0) * Chunk + c;
    k.if_(i < data.size(), [&] { data[i] *= data[i]; });
  }
});

std::vector<std::string> configurations_of(const TuneResult& result) {
  std::vector<std::string> names;
  for (const Trial& trial : result.trials()) names.push_back(trial.configuration.to_string());
  return names;
}

}  // namespace

TEST_CASE("only the configurations that satisfy every constraint are instantiated and tried") {
  constexpr auto space = search_space(param<"group", 4, 2, 8>(), param<"unroll", 1, 2, 4>())
                             .where([](auto group, auto unroll) { return group() * unroll() <= 8; })
                             .where([](int group, int unroll) { return group != unroll; });
  static_assert(space.size() == 5);

  const Queue queue;
  Array<int> out(queue, 8);
  const auto best = tune(queue, space, [&](auto group, auto unroll) {
    static_assert(group() * unroll() <= 8 && group() != unroll());
    return candidate(count_up, grid(8).local(group()), out);
  });
  CHECK(configurations_of(best) == std::vector<std::string>{"group=4 unroll=1", "group=4 unroll=2",
                                                            "group=2 unroll=1", "group=2 unroll=4",
                                                            "group=8 unroll=1"});
}

TEST_CASE("parameters keep their types, and are read back by name") {
  REQUIRE(validate(count_up).ok());
  const Queue queue;
  Array<int> out(queue, 8);
  const auto best = tune(queue, search_space(param<"order", Order::backward>(), param<"tiled", true>()),
                         [&](auto order, auto tiled) {
                           static_assert(order() == Order::backward);
                           static_assert(std::is_same_v<decltype(tiled()), bool>);
                           return candidate(count_up, grid(8), out);
                         });
  CHECK(static_cast<Order>(best["order"]) == Order::backward);
  CHECK(best["tiled"] == 1);
  CHECK_THROWS_WITH_AS(static_cast<void>(best["tile"]),
                       "no tuning parameter is named \"tile\"; the configuration is order=1 tiled=1",
                       UsageError);
}

TEST_CASE("the manual's example squares each element once") {
  Queue queue;
  Array<float> data(queue, 1 << 16, 3.0f);

  auto space = search_space(param<"group", 64, 256>(), param<"chunk", 1, 4>());
  auto small = space.where([](auto group, auto chunk) { return group() * chunk() <= 256; });
  auto best = tune(queue, small, [&](auto group, auto chunk) {
    return candidate(squares<group(), chunk()>, grid(data.size() / chunk()), data);
  });

  int best_group = best["group"];
  best.launch();  // Only now does `data` change.

  CHECK(best.trials().size() == 3);
  CHECK((best_group == 64 || best_group == 256));
  CHECK(data.to_vector() == std::vector<float>(data.size(), 9.0f));
  CHECK(validate(squares<64, 4>).ok());
}
