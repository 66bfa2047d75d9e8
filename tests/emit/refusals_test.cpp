#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/run.hpp"

namespace kiln::test {
namespace {

using Body = void (*)(Builder&, Global<int>, Val<int>);

void check_refused(const char* message, Body body) {
  CHECK_THROWS_WITH_AS(source(kernel("faulty", body)), doctest::Contains(message), UsageError);
}

}  // namespace

TEST_CASE("a value cannot leave the block that made it") {
  const char* const message = "outside the block that made it: declare it before the block with k.var";
  check_refused(message, [](Builder& k, Global<int> out, Val<int> n) {
    std::optional<Val<int>> escaped;
    k.if_(n > 0, [&] { escaped.emplace(n + 1); });
    out[0] = escaped.value_or(0);
  });
  check_refused(message, [](Builder& k, Global<int> out, Val<int> n) {
    Val<int>* place = &n;
    for (auto i : k.range(0, n)) place = &out[i];
    *place = 0;
  });
  check_refused(message, [](Builder& k, Global<int> out, Val<int> n) {
    std::vector<Val<int>> escaped;
    k.if_(n > 0, [&] { escaped.push_back(n); }).else_([&] { out[0] = escaped[0]; });
  });
}

TEST_CASE("a value cannot leave the recording that made it") {
  const doctest::Contains message("outside the recording that made it: pass it as a parameter");
  std::vector<Val<int>> kept;
  const auto keeps = kernel("keeps", [&](Builder&, Global<int> out, Val<int> n) {
    if (kept.empty()) kept.push_back(n);
    out[0] = kept[0];
  });
  require_valid(keeps);
  CHECK_THROWS_WITH_AS(source(keeps), message, UsageError);
  CHECK_THROWS_WITH_AS(kept[0] + 1, message, UsageError);
  CHECK_THROWS_WITH_AS(kept[0] = 1, message, UsageError);

  check_refused("outside the recording that made it", [](Builder&, Global<int>, Val<int> n) {
    source(kernel("inner", [&](Builder&, Global<int> out) { out[0] = n; }));
  });
}

TEST_CASE("a value cannot die in a deeper block than made it") {
  check_refused("destroyed in a deeper block than made it, as when a std::vector grows",
                [](Builder& k, Global<int>, Val<int> n) {
                  std::vector<Val<int>> values{n};
                  for (auto i : k.range(0, n)) values.push_back(i);  // NOLINT(performance-*)
                });
}

TEST_CASE("native jumps cannot leave a device loop") {
  const char* const message = "a native break or return left k.range: use k.break_() or k.return_()";
  check_refused(message, [](Builder& k, Global<int> out, Val<int> n) {
    for (auto i : k.range(0, n)) {
      out[i] = 0;
      break;
    }
    out[0] = 1;
  });
  check_refused(message, [](Builder& k, Global<int>, Val<int> n) {
    for ([[maybe_unused]] auto i : k.range(0, n)) return;
  });
  check_refused("k.break_ and k.continue_ need a device loop",
                [](Builder& k, Global<int>, Val<int> n) { k.if_(n > 0, [&] { k.break_(); }); });
  check_refused("else_ must follow its if_ at once", [](Builder& k, Global<int> out, Val<int> n) {
    auto branch = k.if_(n > 0, [] {});
    out[0] = 1;
    static_cast<Branch&&>(branch).else_([] {});
  });
}

TEST_CASE("host arguments that make no sense are refused with a remedy") {
  check_refused("step 0 never ends", [](Builder& k, Global<int>, Val<int> n) { (void)k.range(0, n, 0); });
  check_refused("unsigned counter would wrap below zero",
                [](Builder& k, Global<int>, Val<int>) { (void)k.range(k.global_id(0), 0, -2); });
  check_refused("unroll factor must be at least 1",
                [](Builder& k, Global<int>, Val<int> n) { (void)k.range(0, n).unroll(0); });
  check_refused("a dimension is 0, 1 or 2", [](Builder& k, Global<int>, Val<int>) { k.global_id(3); });
  check_refused("needs from 1 to 2^31 - 1 elements",
                [](Builder& k, Global<int>, Val<int>) { k.local<int>(0); });
  check_refused("at least 1 in each dimension",
                [](Builder& k, Global<int>, Val<int>) { k.require_local_size(0); });
  check_refused("two different local sizes", [](Builder& k, Global<int>, Val<int>) {
    k.require_local_size(8);
    k.require_local_size(8, 2);
  });
  check_refused("a host integer does not fit",
                [](Builder& k, Global<int>, Val<int>) { k.var<std::uint8_t>(256); });
  check_refused("no such lane", [](Builder&, Global<int>, Val<int> n) { Val<Vec<int, 3>>{n}[3] = 0; });
  check_refused("letters, digits and underscores, and not start with a digit (got 'x = 0; //')",
                [](Builder& k, Global<int>, Val<int>) { k.var(0, "x = 0; //"); });

  const Body nothing = [](Builder&, Global<int>, Val<int>) {};
  CHECK_THROWS_WITH_AS(kernel("two words", nothing), doctest::Contains("(got 'two words')"), UsageError);
  CHECK_THROWS_WITH_AS(kernel(std::string(64, 'k'), nothing), doctest::Contains("1 to 63"), UsageError);
  CHECK_THROWS_WITH_AS(kernel("few", {"out"}, nothing), doctest::Contains("one name for each parameter"),
                       UsageError);
}

TEST_CASE("a refusal names the kernel and the line") {
  const std::string place = "in 'faulty', at or after " __FILE__ ":" + std::to_string(__LINE__ + 1) + ": ";
  check_refused(place.c_str(), [](Builder& k, Global<int>, Val<int>) { k.continue_(); });
}

TEST_CASE("an exception passes through a body, and the next recording is unharmed") {
  bool fails = true;
  const auto fragile = kernel("fragile", [&](Builder& k, Global<int> out) {
    for (auto i : k.range(0, 4)) {
      if (fails) throw std::domain_error("the body's own");
      out[i] = i;
    }
  });
  CHECK_THROWS_WITH_AS(source(fragile), "the body's own", std::domain_error);
  fails = false;
  require_valid(fragile);
}

}  // namespace kiln::test
