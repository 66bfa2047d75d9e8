// Mistakes that are found before a kernel runs, or by the simulator.

#include <filesystem>

#include "expect.hpp"
#include "support/files.hpp"
#include "support/setting.hpp"

namespace kiln::test {
namespace {

/// Each work-item reads what its neighbour wrote.
std::vector<int> neighbours(bool waits) {
  const auto rotate = kernel("rotate_ids", [waits](Builder& k, Global<int> out) {
    auto tile = k.local<int, 4>();
    auto lane = k.local_id<int>(0);
    tile[lane] = lane;
    if (waits) k.barrier();
    out[lane] = tile[(lane + 1) % 4];
  });
  const Queue queue;
  Array<int> out(queue, 4);
  queue.launch(rotate, grid(4).local(4), out);
  return out.to_vector();
}

using Body = void (*)(Builder&, Global<int>);

}  // namespace

// Only tests/system/drivers/matrix.cmake runs this, and expects the simulator to fail the run.
TEST_CASE("a planted race" * doctest::skip()) { CHECK(neighbours(false).size() == 4); }

TEST_CASE("a barrier removes the planted race") { CHECK(neighbours(true) == std::vector{1, 2, 3, 0}); }

TEST_CASE("a barrier that depends on the work-item is refused while recording") {
  const auto check_diverges = [](Body body, unsigned line) {
    for (const bool checked : {false, true}) {
      check_error<UsageError>([&] { return source(kernel("waits", body), {.checked = checked}); },
                              {"barrier", "k.uniform", "waits", __FILE__ ":" + std::to_string(line)});
    }
  };
  // clang-format off
  check_diverges([](Builder& k, Global<int>) { k.if_(k.local_id(0) < 4, [&] { k.barrier(); }); }, __LINE__);
  check_diverges([](Builder& k, Global<int> a) { k.if_(a[k.global_id(0)] > 0, [&] { k.barrier(); }); }, __LINE__);
  check_diverges([](Builder& k, Global<int> a) { for (auto i : k.range(0, k.local_id<int>(0))) { a[i] = 0; k.barrier(); } }, __LINE__);
  check_diverges([](Builder& k, Global<int>) { k.if_(k.global_id(0) > 9, [&] { k.return_(); }); k.barrier(); }, __LINE__);
  check_diverges([](Builder& k, Global<int> a) { k.if_(atomic_inc(a[0]) == 0, [&] { k.barrier(); }); }, __LINE__);
  check_diverges([](Builder& k, Global<int>) { k.if_(k.local_id(0) < 4, [&] { device_function("wait", [](Builder& f) { f.barrier(); })(k); }); }, __LINE__);
  // clang-format on
}

TEST_CASE("a barrier may depend on what the group agrees on") {
  const auto agreed = kernel("agreed", [](Builder& k, Global<int> out) {
    auto tile = k.local<int, 4>();
    auto lane = k.local_id<int>(0);
    tile[lane] = lane;
    k.if_(k.uniform(k.global_id(0) / 4 == 1), [&] {
      k.barrier();
      out[lane] = tile[3 - lane];
    });
    k.if_(k.group_id(0) == 0 && out[4] == 0, [&] { k.barrier(); });
  });
  const Queue queue = checked_queue();
  Array<int> out(queue, 5);
  queue.launch(agreed, grid(8).local(4), out);
  CHECK(out.to_vector() == std::vector{3, 2, 1, 0, 0});
}

TEST_CASE("the driver's and Clang's complaints name the C++ line") {
  constexpr unsigned line = __LINE__ + 3;
  const auto mistaken = kernel("mistaken", [](Builder& k, Global<int> a) {
    a[0] = 1;
    a[1] = External<Val<int>(Val<int>, Val<int>)>("popcount")(k, 2, 3);
    a[2] = 3;
  });
  for (const Queue& queue : {Queue(), checked_queue()}) {
    check_error<BuildError>([&] { return queue.compile(mistaken); },
                            {"popcount", "from " __FILE__ ":" + std::to_string(line)});
    const Validation verdict = validate(mistaken, queue.target());
    REQUIRE_FALSE(verdict.ok());
    CHECK(verdict.diagnostics[0].cpp_file == __FILE__);
    CHECK(verdict.diagnostics[0].cpp_line == line);
  }
}

TEST_CASE("KILN_DUMP saves each source that is built, even one that fails") {
  namespace fs = std::filesystem;
  const TemporaryFolder root;
  const auto calling = [](const char* name) {
    return kernel("dumped", [name](Builder& k, Global<float> a) {
      a[0] = External<Val<float>(Val<float>)>(name)(k, 2.0f);
    });
  };
  const Queue queue;
  const std::string folder = root.path + "/not yet/made";
  const Setting dump("KILN_DUMP", folder.c_str());
  const std::string good = queue.compile(calling("sqrt")).source();
  check_error<BuildError>([&] { return queue.compile(calling("nowhere_defined")); }, {"nowhere_defined"});

  std::vector<std::string> saved;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    CHECK(file.filename().string().starts_with("dumped-"));
    CHECK(file.extension() == ".cl");
    saved.push_back(read_text(file));
  }
  const std::string bad = source(calling("nowhere_defined"), queue.target());
  CHECK((saved == std::vector{good, bad} || saved == std::vector{bad, good}));
  const Setting into_a_file("KILN_DUMP", fs::directory_iterator(folder)->path().string().c_str());
  check_error<UsageError>([&] { return queue.compile(calling("cbrt")); },
                          {"cannot write", folder, "KILN_DUMP"});
}

}  // namespace kiln::test
