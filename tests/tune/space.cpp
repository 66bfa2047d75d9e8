// Search spaces: their parameters, constraints and instances.
#include "race.hpp"

#include <doctest/doctest.h>

#include <cstdint>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

using namespace kiln;
using namespace tuning_test;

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

/// Proposes the points in reverse order.
class Backwards : public SearchStrategy {
  void reset() override { left_ = domain().size().value_or(0); }
  std::optional<SearchPoint> propose() override {
    return left_ == 0 ? std::nullopt : std::optional(domain()[--left_]);
  }
  std::size_t left_ = 0;
};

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

TEST_CASE("types, template parameters and run-time parameters mix in one space") {
  const Queue queue;
  Array<int> out(queue, 64);
  const int items = static_cast<int>(out.size());

  auto space = search_space(param<"index", int, char>(), param<"unroll", 1, 4>(), param<"group">(8, 64, 128))
                   .where<"index", "unroll">([](auto index, int unroll) {
                     return sizeof(typename decltype(index)::type) > 1 || unroll == 1;
                   })
                   .where<"group">([items](int group) { return group <= items; });

  const auto make = [&](auto index, auto unroll, auto group) {
    static_assert(std::is_same_v<typename decltype(index)::type, int> || unroll() == 1);
    static_assert(std::is_same_v<decltype(group), int>);
    return candidate(count_up, grid(items).local(group), out);
  };
  CHECK(space.size() == 6);
  const auto best = tune(queue, space, make);
  CHECK(configurations_of(best) ==
        std::vector<std::string>{"index=int unroll=1 group=8", "index=int unroll=1 group=64",
                                 "index=int unroll=4 group=8", "index=int unroll=4 group=64",
                                 "index=char unroll=1 group=8", "index=char unroll=1 group=64"});
  // Only the group changes the launch.
  for (std::size_t i = 0; i < best.trials().size(); ++i) {
    CHECK(best.trials()[i].duplicate == (i >= 2));
    CHECK(best.trials()[i].built == (i < 2));
    CHECK(best.trials()[i].seconds == best.trials()[i % 2].seconds);
  }

  candidate_at(space, make, space.default_configuration()).launch();
  CHECK(out[63] == 64);
  const Configuration rejected({{"index", 1}, {"unroll", 4}, {"group", 8}});
  CHECK_FALSE(space.contains(rejected));
  CHECK_THROWS_WITH_AS(static_cast<void>(candidate_at(space, make, rejected)),
                       doctest::Contains("is not in the search space"), UsageError);
}

TEST_CASE("the manual's run-time example needs no template, and prunes itself") {
  Queue queue;
  Array<float> data(queue, 1 << 16, 3.0f);

  auto space = search_space(param<"group">(64, 256, 1 << 20), param<"chunk">(1, 4));
  auto make = [&](int group, int chunk) {
    auto cubes = kernel("cubes", [=](Builder& k, Span<float> x) {
      for (int c = 0; c < chunk; ++c) {
        auto i = k.global_id(0) * chunk + c;
        k.if_(i < x.size(), [&] { x[i] *= x[i] * x[i]; });
      }
    });
    return candidate(cubes, grid(data.size() / chunk).local(group), data);
  };
  auto best = tune(queue, space, make, {.trials = 50, .seconds = 600});

  CHECK(best.trials().size() == 6);
  for (const Trial& trial : best.trials()) {
    const bool fits = trial.configuration["group"] <= 256;
    CHECK(trial.status == (fits ? ok : unsupported));
    CHECK(trial.built == fits);
  }
  best.launch();
  CHECK(data[7] == 27);
}

TEST_CASE("bad run-time values are refused") {
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(static_cast<void>(param<"a">(1, 2, 1)), Contains("value 1 twice"), UsageError);
  CHECK_THROWS_WITH_AS(static_cast<void>(param<"a">(std::vector<int>())), Contains("no values"), UsageError);
  CHECK_THROWS_WITH_AS(static_cast<void>(param<"a">(1LL << 40)), Contains("fit in an int"), UsageError);
  const auto empty = search_space(param<"a">(true, false), param<"b">(Order::forward)).where([](bool, Order) {
    return false;
  });
  CHECK_THROWS_WITH_AS(static_cast<void>(empty.default_configuration()), Contains("reject every"),
                       UsageError);
}

TEST_CASE_FIXTURE(Arrays, "a constrained space of a billion combinations is searched within a budget") {
  std::vector<int> many(1000);
  std::iota(many.begin(), many.end(), 1);
  const auto space = search_space(param<"a">(many), param<"b">(many), param<"c">(many))
                         .where<"a", "b">([](int a, int b) { return a % b == 0; })
                         .where([](auto a, auto /*b*/, auto c) { return a + c <= 1000; });
  const auto make = [&](const Configuration& c) { return scale(2, size, c["a"] + c["b"] + c["c"]); };
  const auto search = [&](std::uint64_t seed) {
    return tune(queue, space, make, {.trials = 12, .strategy = make_strategy("random"), .seed = seed});
  };
  const auto best = search(1);
  int built = 0;
  for (const Trial& trial : best.trials()) {
    CHECK(space.contains(trial.configuration));
    built += trial.built ? 1 : 0;
  }
  CHECK(built == 12);
  CHECK(configurations_of(search(1)) == configurations_of(best));
  CHECK(configurations_of(search(2)) != configurations_of(best));
  // The default is always measured, however little time there is.
  CHECK(configurations_of(tune(queue, space, make, {.seconds = 1e-9})) ==
        std::vector<std::string>{"a=1 b=1 c=1"});
  CHECK(tune(queue, space, make, {.trials = 20}).trials().size() >= 20);
}

TEST_CASE_FIXTURE(Arrays, "the caller may choose the strategy, or the configurations") {
  const auto space = search_space(param<"n">(1, 2, 3, 4));
  const auto make = [&](int n) { return scale(2, size, n); };
  CHECK(
      configurations_of(tune(queue, space, make, {.trials = 3, .strategy = std::make_shared<Backwards>()})) ==
      std::vector<std::string>{"n=1", "n=4", "n=3"});
  CHECK(configurations_of(tune(queue, space, make, {.only = {Configuration({{"n", 3}})}})) ==
        std::vector<std::string>{"n=1", "n=3"});
}
