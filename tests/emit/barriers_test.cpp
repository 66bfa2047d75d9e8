#include <doctest/doctest.h>

#include <kiln/lang/lang.hpp>

namespace kiln::test {
namespace {

using BarrierBody = void (*)(Builder&, Global<int>);

void check_divergent(BarrierBody body) {
  CHECK_THROWS_WITH_AS(source(kernel("divergent", body), {.subgroups = true}),
                       doctest::Contains("a barrier depends on a condition"), UsageError);
}

void wait_if(Builder& k, const Val<int>& n) {
  k.if_(n > 0, [&] { k.barrier(); });
}

constexpr auto waits_if = device_function("waits_if", [](Builder& k, Val<int> n, Val<int> other) {
  wait_if(k, n);
  return other;
});

}  // namespace

TEST_CASE("a work-item's id is followed to a barrier through functions and private arrays") {
  check_divergent([](Builder& k, Global<int>) {
    wait_if(k, device_function("lane", [](Builder& f) { return f.local_id<int>(0); })(k));
  });
  check_divergent(
      [](Builder& k, Global<int>) { wait_if(k, External<Val<int>()>("get_sub_group_local_id")(k)); });
  check_divergent([](Builder& k, Global<int>) { waits_if(k, k.local_id<int>(0), 0); });
  check_divergent([](Builder& k, Global<int>) {
    auto own = k.array<int, 2>();
    own[1] = k.local_id<int>(0);
    wait_if(k, own[1]);
  });
}

TEST_CASE(
    "a variable that is reused, or an argument that guards nothing, does not make a barrier divergent") {
  CHECK_NOTHROW(source(kernel("reuses", [](Builder& k, Global<int> out) {
    auto i = k.var(k.local_id<int>(0));
    k.while_([&] { return i < 9; }, [&] { out[i++] = 0; });
    i = 0;
    k.while_([&] { return i < 2; }, [&] { waits_if(k, ++i, k.local_id<int>(0)); });
  })));
}

}  // namespace kiln::test
