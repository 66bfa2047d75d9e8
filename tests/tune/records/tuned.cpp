#include <kiln/lang/lang.hpp>
#include <kiln/tune/tuned.hpp>

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "support/gate.hpp"
#include "support/setting.hpp"
#include "tune/records/helpers.hpp"
#include "tune/workers/worker.hpp"

namespace kiln::test::records {
namespace {

constexpr int wrong_chunk = 16;
constexpr int crashing_chunk = 32;

/// A kernel that adds `step` in place, `chunk` elements an item. It leaves out any remainder.
struct Adder {
  [[nodiscard]] auto kernel_for(int chunk) const {
    return kernel("add", {"data"}, [chunk, this, amount = step](Builder& k, Span<int> data) {
      ++recordings;
      auto first = k.global_id(0) * chunk;
      if (chunk == crashing_chunk) first += std::size_t{1} << 40U;
      if (k.target().compute_units == 9999) k.barrier();
      for (int c = 0; c < chunk; ++c) data[first + c] += chunk == wrong_chunk ? 0 : amount;
    });
  }

  [[nodiscard]] Tuned<Span<int>> open(TunedOptions options = {},
                                      const std::vector<int>& chunks = {1, 4, wrong_chunk,
                                                                        crashing_chunk}) const {
    options.records = folder.open();
    options.tuning.workers = 1;
    options.tuning.resume = false;
    const auto make = [this](int chunk) {
      return variant(kernel_for(chunk), [=](const ProblemShape& shape) { return grid(shape[0] / chunk); })
          .where([=](const ProblemShape& shape) { return shape[0] % chunk == 0; });
    };
    return tuned(queue, "add", search_space(param<"chunk">(chunks)), make, options);
  }

  /// With no preconditions, and a grid that is rounded down or up.
  [[nodiscard]] Tuned<Span<int>> open_careless(const std::vector<int>& chunks, bool rounds_up = false) const {
    const auto make = [=, this](int chunk) {
      return variant(kernel_for(chunk), [=](const ProblemShape& shape) {
        return grid((shape[0] + (rounds_up ? chunk - 1 : 0)) / chunk).local(1);
      });
    };
    return tuned(queue, "add", search_space(param<"chunk">(chunks)), make, {.records = folder.open()});
  }

  /// The record that a search would leave if `chunk` won.
  [[nodiscard]] TuningRecord record(int size, int chunk) const {
    TuningRecord made = detail::records::blank_record(queue, "add", {size});
    made.configuration = Configuration({{"chunk", chunk}});
    made.source = detail::stable_hash(source(kernel_for(chunk), made.target));
    return made;
  }

  /// Calls the kernel, checks that it acted exactly once, and returns what it chose.
  [[nodiscard]] Choice call(const Tuned<Span<int>>& add, int size) const {
    Array<int> data(queue, size, 10);
    add(grid(size), data);
    CHECK(data.to_vector() == std::vector<int>(size, 10 + step));
    return add.choice({size}, data);
  }

  void check_call(const Tuned<Span<int>>& add, int size, std::initializer_list<std::string> reason) const {
    check_mentions(call(add, size).reason(), reason);
  }

  [[nodiscard]] std::vector<TuningRecord> files() const {
    detail::records::LoadedRecords reading;
    read_record_folder(detail::records::kernel_folder(folder.path, "add"), reading);
    return reading.records;
  }

  Queue queue;
  Folder folder;
  int step = 1;
  mutable std::atomic<int> recordings = 0;
};

TEST_CASE_FIXTURE(Adder, "a winner serves another shape only where its precondition holds") {
  check_call(open(), 64, {"chunk=1 (default): no record applies"});
  CHECK(files().empty());

  write_record(folder.path, record(64, 4));
  const auto add = open();
  check_call(add, 64, {"chunk=4 (exact)"});
  check_call(add, 128, {"chunk=4 (nearest shape)", "for 64 on"});
  check_call(add, 67, {"chunk=1 (default)", "passed over chunk=4", "does not hold for the shape 67"});
  check_call(add, 0, {"(default)"});
  check_call(open({}, {1, 2}), 64, {"(default)", "not in the search space"});
  CHECK_THROWS_WITH_AS(check_call(open({}, {4}), 67, {}), doctest::Contains("nor does the default, chunk=4"),
                       LimitError);

  write_record(folder.path, record(1000, 2));
  check_call(open({}, {1, 2, 4}), 66, {"chunk=2 (nearest shape)", "passed over chunk=4"});
}

TEST_CASE_FIXTURE(Adder, "a source kernel is tuned among the kernels of its file, until an include changes") {
  const TemporaryFolder sources;
  write_text(sources.native / "add.cl", R"(#include "step.h"
kernel void right(global int* data) { data[get_global_id(0)] += STEP; }
kernel void wrong(global int* data) { data[get_global_id(0)] += 99; })");
  const auto open_with = [&](const char* header) {
    write_text(sources.native / "step.h", header);
    const auto make = [&](bool is_wrong) {
      return variant(source_kernel<Global<int>>(is_wrong ? "wrong" : "right", sources.native / "add.cl"));
    };
    return tuned(queue, "add", search_space(param<"is_wrong">(false, true)), make,
                 {.records = folder.open(), .tuning = {.workers = 1}});
  };
  Array<int> data(queue, {1, 2, 3, 4});
  CHECK(open_with("#define STEP 1").tune({4}, data).trials().at(1).status == TrialStatus::wrong_result);
  check_mentions(open_with("#define STEP 1").choice({4}, data).reason(), {"(exact)"});
  check_mentions(open_with("#define STEP 2").choice({4}, data).reason(), {"(default)"});
  open_with("#define STEP 2")({4}, data);
  CHECK(data.to_vector() == std::vector{3, 4, 5, 6});
}

TEST_CASE_FIXTURE(Adder, "later calls record, build and read nothing") {
  write_record(folder.path, record(64, 4));
  const auto add = open();
  check_call(add, 64, {"(exact)"});
  const int recorded = recordings;
  const CacheStatistics before = queue.cache_statistics();
  std::filesystem::remove_all(folder.path);
  check_call(add, 64, {"(exact)"});
  check_call(add, 128, {"(nearest shape)"});
  CHECK(recordings == recorded);
  CHECK(queue.cache_statistics().builds == before.builds);
  CHECK(queue.cache_statistics().hits == before.hits);
}

TEST_CASE_FIXTURE(Adder, "an edited body is not served its old record") {
  write_record(folder.path, record(64, 4));
  const auto is_current = [&](const Choice& choice) { return choice.is_for(kernel_for(choice["chunk"])); };
  CHECK(folder.open().find(queue, "add", {64}, is_current));
  step = 2;
  check_call(open(), 64, {"chunk=1 (default)", "source has changed"});
  CHECK_FALSE(folder.open().find(queue, "add", {64}, is_current));
}

TEST_CASE_FIXTURE(Adder, "an in-place kernel tuned on first use changes the caller's data exactly once") {
  const auto add = open({.tune_on_first_use = true}, {1, 4, wrong_chunk});
  const Choice first = call(add, 64);
  CHECK(first.match() == Match::exact);
  CHECK(first["chunk"] != wrong_chunk);
  CHECK(call(add, 96).match() == Match::nearest_shape);

  const Choice later = call(open({.tune_on_first_use = true}, {1, 4, wrong_chunk}), 64);
  CHECK(later.configuration() == first.configuration());
  const auto searches = [&] {
    return std::ranges::count(files(), detail::records::Basis::tuned, &TuningRecord::basis);
  };
  CHECK(searches() == 1);
  CHECK(call(add, 1023).match() == Match::exact);  // Too far from 64, and only the default holds.
  CHECK(searches() == 2);
}

TEST_CASE_FIXTURE(Adder, "eight threads share one search, and each acts once on its own data") {
  std::atomic<int> searches = 0;
  struct Counting : SearchStrategy {
    explicit Counting(std::atomic<int>& count) : starts(count) {}
    void reset() override { ++starts; }
    std::optional<SearchPoint> propose() override { return random_new_point(); }
    std::atomic<int>& starts;
  };
  const auto add =
      open({.tune_on_first_use = true, .tuning = {.strategy = std::make_shared<Counting>(searches)}}, {1, 4});
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) threads.emplace_back([&] { CHECK(call(add, 64).match() == Match::exact); });
  threads.clear();
  CHECK(searches == 1);
}

TEST_CASE_FIXTURE(Adder, "a record from another driver is verified here, once, before it is trusted") {
  for (const auto& [size, chunk] : {std::pair{64, wrong_chunk}, {128, crashing_chunk}, {256, 4}}) {
    TuningRecord foreign = record(size, chunk);
    foreign.driver = "0.1";
    write_record(folder.path, foreign);
  }
  // A write far out of bounds crashes only a CPU's worker.
  const char* const wild_write =
      Queue().target().kind == DeviceKind::cpu ? "(crashed)" : "failed verification";
  check_call(open(), 64,
             {"chunk=4 (other driver)", "passed over chunk=16", "failed verification here (wrong result)",
              "passed over chunk=32", wild_write});
  CHECK(files().size() == 4);

  // With no time to build in, a second verification could not pass.
  const TuneOptions hurried{.build_seconds = 1e-9};
  check_call(open({.verify_each_shape = false, .tuning = hurried}), 512, {"chunk=4 (other driver)"});
  CHECK(files().size() == 4);
}

TEST_CASE_FIXTURE(Adder, "a foreign record is passed over while the queue waits for a user event") {
  TuningRecord foreign = record(64, 4);
  foreign.driver = "0.1";
  write_record(folder.path, foreign);
  const auto add = open();
  Array<int> data(queue, 64);
  const Gate gate(queue);
  queue.depend_on(gate.event);
  add({64}, data);
  gate.open();
  CHECK(data.to_vector() == std::vector(64, step));
  check_mentions(add.choice({64}, data).reason(), {"(default)", "may be waiting for a user event"});
  check_call(open(), 64, {"chunk=4 (other driver)"});
}

TEST_CASE_FIXTURE(Adder, "a foreign record is not its own reference when the default fails") {
  TuningRecord foreign = record(64, 4);
  foreign.driver = "0.1";
  write_record(folder.path, foreign);
  Array<int> data(queue, 64);
  check_mentions(open({}, {wrong_chunk, 4}).choice({64}, data).reason(),
                 {"(default)", "the default gives nothing to compare with (wrong result)"});
  CHECK(files().size() == 1);
}

TEST_CASE_FIXTURE(Adder, "a record of this device is verified if its source was made for another target") {
  TuningRecord other = record(64, wrong_chunk);
  other.target.compute_units = 9999;
  other.source = detail::stable_hash(source(kernel_for(wrong_chunk), other.target));
  write_record(folder.path, other);
  check_call(open(), 64, {"(default)", "failed verification here"});
}

TEST_CASE_FIXTURE(Adder, "a related device's record is compared with what the body emits for that device") {
  TuningRecord foreign = record(64, 4);
  foreign.device = "A sibling";
  foreign.target.compute_units = 9999;
  const std::string here =
      std::exchange(foreign.source, detail::stable_hash(source(kernel_for(4), foreign.target)));
  REQUIRE(foreign.source != here);
  write_text(folder.path + "/copied.json", detail::records::print_records({&foreign, 1}));
  write_text(folder.path + "/torn.json", "{");

  check_call(open(), 64, {"chunk=4 (related device)", "'A sibling'", "torn.json' is damaged"});
  REQUIRE(files().size() == 1);
  CHECK(files()[0].source == here);
  step = 2;
  check_call(open(), 64, {"(default)", "source has changed"});
}

#ifndef _WIN32
/// Counts the workers that start.
struct CountedAdder : Adder {
  CountedAdder() {
    write_text(script, "#!/bin/sh\necho >>\"$0.starts\"\nexec '" + real + "' \"$@\"\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    write_record(folder.path, record(64, 4));
  }
  [[nodiscard]] std::size_t starts() const { return read_text(script + ".starts").size(); }

  std::string real = detail::tuning::find_worker_program(nullptr);
  std::string script = folder.path + "/worker";
  Setting worker{"KILN_WORKER", script.c_str()};
};

TEST_CASE_FIXTURE(CountedAdder, "one worker catches a precondition that nobody stated, at every shape") {
  const auto add = open_careless({1, 4});
  check_call(add, 64, {"chunk=4 (exact)"});
  CHECK(starts() == 0);
  for (int size = 65; size < 70; ++size)
    check_call(add, size, {size == 68 ? "chunk=4 (nearest shape)" : "wrong result"});
  for (int size = 72; size < 400; size += 4) CHECK(call(add, size)["chunk"] == 4);
  CHECK(starts() == 1);
  CHECK(files().size() == 1 + 64);

  check_call(open_careless({1, 4}), 68, {"chunk=4 (nearest shape)"});
  CHECK(starts() == 1);
}

TEST_CASE_FIXTURE(CountedAdder,
                  "a record that writes out of bounds at other shapes costs only a few workers") {
  const auto add = open_careless({1, 4}, true);
  check_call(add, 65, {"(default)", "writes past the end of data"});
  check_call(add, 68, {"chunk=4 (nearest shape)"});
  for (int size = 69; size < 89; size += 2) check_call(add, size, {"(default)"});
  check_call(add, 92, {"(default)", "at no further shape"});
  CHECK(starts() == 4);
}

TEST_CASE_FIXTURE(CountedAdder,
                  "the worker that verifies is replaced if it ends, and holds no file of the host's") {
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_NONBLOCK) == 0);
  const auto add = open_careless({1, 4});
  // A worker ends with the thread that started it.
  std::jthread([&] {
    check_call(add, 68, {"chunk=4 (nearest shape)"});
    close(ends[1]);
    char unused = 0;
    CHECK(read(ends[0], &unused, 1) == 0);
  }).join();
  close(ends[0]);
  check_call(add, 72, {"chunk=4 (nearest shape)"});
  CHECK(starts() == 2);
}
#endif

TEST_CASE_FIXTURE(Adder, "a default that fails at another shape does not overrule the record") {
  write_record(folder.path, record(64, 2));
  check_call(open({}, {4, 1, 2}), 66, {"chunk=2 (nearest shape)"});
  CHECK_THROWS_WITH_AS(
      check_call(open_careless({4, 2}), 70, {}),
      doctest::Contains("at the shape 70, chunk=2 writes elements that the default leaves out"), UsageError);
}

TEST_CASE_FIXTURE(Adder, "a default that was seen to write out of bounds is not launched") {
  write_record(folder.path, record(64, 1));
  CHECK_THROWS_WITH_AS(
      check_call(open_careless({4, 1}, true), 70, {}),
      doctest::Contains("at the shape 70, the default fails: it writes past the end of data"), UsageError);

  const auto make = [this](int chunk) { return variant(kernel_for(chunk)); };
  const auto add = tuned(queue, "overrun", search_space(param<"chunk">(4)), make,
                         {.records = folder.open(), .tune_on_first_use = true});
  CHECK_THROWS_WITH_AS(check_call(add, 64, {}), doctest::Contains("it writes past the end of data"),
                       TuneError);
}

TEST_CASE_FIXTURE(Adder, "a record is verified at its own shape once its grid has been edited") {
  const auto with_grid_over = [&](int divisor) {
    const auto make = [=, this](int chunk) {
      return variant(kernel_for(chunk),
                     [=](const ProblemShape& n) { return grid(n[0] / (chunk == 1 ? 1 : divisor)); });
    };
    return tuned(queue, "add", search_space(param<"chunk">(1, 4)), make, {.records = folder.open()});
  };
  Array<int> data(queue, 64);
  const int winner = with_grid_over(4).tune({64}, data)["chunk"];
  CHECK(files().at(0).grid == std::to_string(64 / winner));

  TuningRecord earlier = record(64, 4);
  earlier.grid = "16";
  earlier.default_source = files().at(0).default_source;
  write_record(folder.path, earlier);
  check_call(with_grid_over(4), 64, {"chunk=4 (exact)"});
  check_call(with_grid_over(8), 64, {"(default)", "failed verification here"});
}

TEST_CASE("a first call on zeros does not vouch for a record at its shape") {
  const Queue queue;
  const auto sum_in_steps = [](int step) {
    return kernel("sum", [=](Builder& k, Span<float> total, Span<const float> in, Val<float> factor) {
      auto sum = k.var(0.0f);
      for (auto i : k.range(in.size() / step * step)) sum += factor * in[i];
      total[0] = sum;
    });
  };
  const Folder folder;
  TuningRecord record = detail::records::blank_record(queue, "sum", {8});
  record.configuration = Configuration({{"step", 4}});
  record.source = detail::stable_hash(source(sum_in_steps(4), record.target));
  write_record(folder.path, record);
  const auto make = [&](int step) {
    return variant(sum_in_steps(step), [](const ProblemShape&) { return grid(1); });
  };
  for (const float first_factor : {1.0f, 0.0f}) {
    const auto sum = tuned(queue, "sum", search_space(param<"step">(1, 4)), make, {.records = folder.open()});
    Array<float> in(queue, 11), total(queue, 1);
    sum({11}, total, in, first_factor);
    in.fill(1);
    sum({11}, total, in, 1.0f);
    CHECK(total[0] == 11);
  }
}

TEST_CASE_FIXTURE(Adder, "options that cannot work are refused at once") {
  Array<int> data(queue, 1);
  CHECK_THROWS_WITH_AS(static_cast<void>(open({.near_enough = 0.5})), doctest::Contains("1 or more"),
                       UsageError);
  CHECK_THROWS_WITH_AS(static_cast<void>(open({.tuning = {.expected = {Expected(data, std::vector{1})}}})),
                       doctest::Contains("one call's arrays"), UsageError);
}

// clang-format off
template <int Chunk>
constexpr auto squares = kernel("squares", [](Builder& k, Span<float> data) {
  for (int c = 0; c < Chunk; ++c) {
    auto i = k.global_id(0) * Chunk + c;
    k.if_(i < data.size(), [&] { data[i] *= data[i]; });
  }
});

auto tuned_squares(const Queue& queue) {
  auto space = search_space(param<"chunk", 1, 4>(), param<"group">(64, 256));
  return tuned(queue, "squares", space, [](auto chunk, int group) {
    return variant(squares<chunk()>, [=](const ProblemShape& n) { return grid(n[0] / chunk()).local(group); })
        .where([=](const ProblemShape& n) { return n[0] % chunk() == 0; });
  });
}

std::string square_all(const Queue& queue, Array<float>& data) {
  auto square = tuned_squares(queue);
  square.tune(grid(data.size()), data);  // Once, in any process; `data` does not change.
  square(grid(data.size()), data);
  return square.choice(grid(data.size()), data).reason();
}

int group_for(const Queue& queue, const Records& records, std::size_t n) {
  auto found = records.find(queue, "my.sum", {n}, [&](const Choice& choice) {
    return std::cmp_less_equal(choice["group"], queue.device().limits().group_size);
  });
  return found ? (*found)["group"] : 64;
}
// clang-format on

TEST_CASE("the manual's kernel is tuned, stored in the user's folder, and found by the next process") {
  const Folder folder;
  set_variable("KILN_CACHE_DIR", folder.path.c_str());
  const Queue queue;
  Array<float> data(queue, 1024, 3.0F);
  const std::string reason = square_all(queue, data);
  check_mentions(reason, {"(exact)"});
  CHECK(data.to_vector() == std::vector<float>(1024, 9));
  CHECK(tuned_squares(queue).choice({1024}, data).reason() == reason);
  tuned_squares(queue).launch({1024}, data).wait();
  CHECK(data[1023] == 81);

  const auto best = tune(queue, search_space(param<"group">(256)),
                         [&](int group) { return candidate(squares<1>, grid(1024).local(group), data); });
  CHECK(group_for(queue, Records(), 5000) == 64);
  Records().store(queue, "my.sum", {1024}, best);
  CHECK(group_for(queue, Records(), 5000) == 256);
  CHECK(Records().find(queue, "my.sum", {1024},
                       [](const Choice& choice) { return choice.is_for(squares<1>); }));
}

}  // namespace
}  // namespace kiln::test::records
