// Workers that crash, hang or are killed, and the journals from which their searches resume.
#include "race.hpp"

#include "io/files.hpp"
#include "os/this_process.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"
#include "support/setting.hpp"
#include "tune/session/journal.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <thread>

#ifdef KILN_TEST_MPI
#include <kiln/tune/mpi.hpp>
#endif

using namespace kiln;
using namespace tuning_test;
using detail::tuning::read_journal;
using doctest::Contains;

namespace {

/// Sets `y` to ones, after `spins` idle steps, and then also `y[stray]`.
constexpr auto trouble =
    kernel("trouble", {"y", "spins", "stray"},
           [](Builder& k, Span<int> y, Val<std::int64_t> spins, Val<std::int64_t> stray) {
             auto i = k.global_id(0);
             for ([[maybe_unused]] auto spin : k.range(std::int64_t{0}, spins)) atomic_add(y[i], 0);
             y[i] = 1;
             k.if_(i == 0, [&] { y[stray] = 1; });
           });

/// Counts each element up to 10 in steps of 2, and so never ends on an odd one.
constexpr auto to_ten = kernel("to_ten", [](Builder& k, Global<int> y) {
  auto i = k.global_id(0);
  k.while_([&] { return y[i] != 10; }, [&] { atomic_add(y[i], 2), atomic_and(y[i], 15); });
});

struct Troubles {
  Queue queue{find_device("pocl")};
  Array<int> y{queue, 8};

  Candidate sound(int spins = 0) { return candidate(trouble, grid(8), y, spins, 0); }
  Candidate endless() { return candidate(trouble, grid(8), y, INT64_MAX, 0); }
  Candidate stray(std::int64_t index) { return candidate(trouble, grid(8), y, 0, index); }
  Candidate crashing() { return stray(std::int64_t{1} << 60); }
  std::vector<Candidate> halting_halfway() { return {sound(0), sound(1), endless(), sound(2)}; }
};

/// With a folder of its own as the cache.
struct Journals : Troubles {
  test::TemporaryFolder temporary;
  test::Setting cache{"KILN_CACHE_DIR", temporary.path.c_str()};
  std::filesystem::path folder = temporary.path;
  std::string journal = temporary.path + "/a journal";

  Journals() { std::filesystem::create_directory(folder / "journals"); }
};

std::vector<bool> resumed(const TuneResult& result) {
  std::vector<bool> flags;
  for (const Trial& trial : result.trials()) flags.push_back(trial.resumed);
  return flags;
}

/// Waits up to two minutes.
bool comes_true(const auto& condition) {
  for (int i = 0; i < 12'000 && !condition(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return condition();
}

}  // namespace

TEST_CASE_FIXTURE(Troubles, "a candidate that crashes or never ends costs only itself") {
  REQUIRE(validate(trouble).ok());
  const auto best = race(queue, {.run_seconds = 2}, sound(), crashing(), endless(), sound(1));
  CHECK(statuses(best) == Statuses{ok, crashed, timed_out, ok});
#ifdef _WIN32
  CHECK(cause(best, 1) ==
        Contains("its process"));  // Wine does not learn how a thread of the host's driver crashed.
#else
  CHECK(cause(best, 1) == Contains("its process died of signal"));
#endif
  CHECK(cause(best, 2) ==
        Contains("still running after 2 s; if it is only slow, raise TuneOptions::run_seconds"));
  CHECK(test::children_of(detail::os::process_id()).empty());
  best.launch();
  CHECK(y[7] == 1);
}

TEST_CASE_FIXTURE(Troubles, "a default that crashes is not the reference, and a build has a time limit too") {
  CHECK(statuses(race(queue, {}, crashing(), sound())) == Statuses{crashed, ok});
  // No cache can hold this source.
  const auto fresh = static_cast<int>(detail::os::process_id());
  const auto slow_to_build = kernel("slow_to_build", [&](Builder& k, Span<int> out) {
    for (int i = 0; i < 500; ++i) out[k.global_id(0)] *= fresh + i;
  });
  CHECK_THROWS_WITH_AS(race(queue, {.build_seconds = 1e-3}, candidate(slow_to_build, grid(8), y)),
                       Contains("timed out: it was still building"), TuneError);
}

TEST_CASE_FIXTURE(Troubles, "a reference that hangs on poison is checked without it") {
  const auto best = race(queue, {.run_seconds = 1}, candidate(to_ten, grid(8), y), sound());
  CHECK(statuses(best) == Statuses{ok, wrong_result});
}

TEST_CASE_FIXTURE(Troubles, "guard regions catch writes just outside an array or a slice") {
  for (const Isolation isolation : {Isolation::process, Isolation::none}) {
    const auto best = race(queue, {.isolation = isolation}, sound(), stray(8), stray(-1), sound(1));
    CHECK(statuses(best) == Statuses{ok, wrong_result, wrong_result, ok});
    CHECK(cause(best, 1) == "it writes past the end of y");
    CHECK(cause(best, 2) == "it writes before the start of y");
  }
  const auto on_slice = [&](int index) { return candidate(trouble, grid(4), y.slice(2, 6), 0, index); };
  CHECK(cause(race(queue, {}, on_slice(0), on_slice(4)), 1) == "it writes outside the slice y");
}

TEST_CASE_FIXTURE(Troubles, "a worker that cannot start is an error, and tuning in process needs none") {
  test::set_variable("KILN_WORKER", "/no/such/program");
  CHECK_THROWS_WITH_AS(race(queue, {}, sound()), Contains("cannot start the worker program /no/such/program"),
                       Error);
#ifndef _WIN32
  test::set_variable("KILN_WORKER", "/bin/false");
  CHECK_THROWS_WITH_AS(race(queue, {}, sound()), Contains("did not start: it exited with status 1"), Error);
#endif
  CHECK(race(queue, {.isolation = Isolation::none}, sound()).winner().ok());
  test::set_variable("KILN_WORKER", nullptr);
}

TEST_CASE_FIXTURE(Troubles, "subject: a search that halts halfway" * doctest::skip()) {
  race(queue, {.workers = 1, .run_seconds = 200}, halting_halfway());
}

TEST_CASE_FIXTURE(Journals, "a search that is killed takes its workers along, and resumes") {
  std::signal(SIGINT, SIG_DFL);  // A shell's background job inherits SIG_IGN.
  test::Subject subject("subject: a search that halts*");
  std::string file;
  CHECK(comes_true([&] {
    for (const auto& entry : std::filesystem::directory_iterator(folder / "journals"))
      file = detail::text_of(entry);
    const auto searches = file.empty() ? std::vector<detail::tuning::JournalSearch>() : read_journal(file);
    return !searches.empty() && searches.back().trials.size() == 2;
  }));
  const auto workers = test::children_of(subject.id());
  SUBCASE("by force") { subject.kill(); }
#ifndef _WIN32
  SUBCASE("by Ctrl-C") {
    kill(static_cast<pid_t>(subject.id()), SIGINT);
    CHECK_FALSE(subject.passes());
  }
#endif
  REQUIRE(workers.size() == 1);
  CHECK(comes_true([&] { return !test::is_running(workers[0]); }));

  std::ofstream(detail::path_of(file), std::ios::app) << R"({"kind":"trial","configuration":{"ent)";
  const auto before = read_journal(file).back().trials;
  const auto best = race(queue, {.run_seconds = 1}, halting_halfway());
  CHECK(statuses(best) == Statuses{ok, ok, timed_out, ok});
  CHECK(resumed(best) == std::vector{true, true, false, false});
  CHECK(best.trials()[1].seconds == before[1].trial.seconds);
  CHECK_FALSE(std::filesystem::exists(file));
}

TEST_CASE_FIXTURE(Journals, "a journal holds the whole search, and serves no other code, shape or flags") {
  const TuneOptions options{.journal = journal};
  const auto first = race(queue, options, sound(), sound(1), stray(8));
  const auto search = read_journal(journal).back();
  CHECK(search.header.kernel == "trouble");
  CHECK(search.header.device == queue.device().name());
  CHECK(search.header.shape == "y[8]");
  CHECK(search.trials.size() == 3);
  CHECK(search.result.value_or(detail::tuning::JournalResult()).source == first.source());

  const auto again = race(queue, options, sound(), candidate(to_ten, grid(8), y), stray(8));
  CHECK(resumed(again) == std::vector{true, true, false});
  CHECK(cause(again, 1) == "it writes past the end of y");
  CHECK(again.trials()[2].status == wrong_result);

  const std::vector none{false, false, false};
  Array<int> longer(queue, 9);
  const auto on = [](Array<int>& array, int spins) { return candidate(trouble, grid(8), array, spins, 0); };
  CHECK(resumed(race(queue, options, on(longer, 0), on(longer, 1), on(longer, 2))) == none);
  const Queue flagged(queue.device(), {.build = {.flags = "-cl-mad-enable"}});
  Array<int> other(flagged, 8);
  CHECK(resumed(race(flagged, options, on(other, 0), on(other, 1), on(other, 2))) == none);
  CHECK(resumed(race(queue, {.journal = journal, .resume = false}, sound(), sound(1), sound(2))) == none);
  CHECK(read_journal(journal).size() == 3);
}

TEST_CASE_FIXTURE(Journals, "of all the candidates only the winner may reach the disk cache") {
  const test::Setting on("KILN_CACHE_LIMIT", "");
  for (const Isolation isolation : {Isolation::process, Isolation::none}) {
    const Queue cached(queue.device());
    Array<int> z(cached, 8, 0);
    race(cached, {.isolation = isolation}, candidate(trouble, grid(8), z, 0, 0),
         candidate(to_ten, grid(8), z));
  }
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder / "programs")) == 1);
}

TEST_CASE_FIXTURE(Journals, "a resumed trial that has become wrong does not win") {
  Array<float> ones(queue, size, 1.0f), same(queue, size, 1.0f), out(queue, size);
  const auto from = [&](const Array<float>& in, int repeats) {
    return candidate(affine<float>, grid(size), out, in, 1.0f, 0.0f, size, repeats);
  };
  CHECK(race(queue, {.journal = journal}, from(ones, 20'000), from(same, 1))["entry"] == 1);
  same.fill(2);
  const auto best = race(queue, {.journal = journal}, from(ones, 20'000), from(same, 1));
  CHECK(best["entry"] == 0);
  CHECK(cause(best, 1) == Contains("when it was measured again: y[0] is 2 but should be 1"));
}

TEST_CASE_FIXTURE(Journals, "a file that is no journal of this version is refused and left alone") {
  for (const auto& [text, complaint] :
       {std::pair{"my notes", "is not a tuning journal"}, std::pair{"\xff\xfe{", "is in UTF-16"},
        std::pair{"{\"kiln_journal\":2}\n", "has format version 2"},
        std::pair{"{\"kiln_journal\":1}\n", "line 1 of the journal"}}) {
    test::write_text(journal, text);
    CHECK_THROWS_WITH_AS(race(queue, {.journal = journal}, sound()), Contains(complaint), UsageError);
    CHECK(std::filesystem::file_size(journal) == std::string(text).size());
  }
  CHECK_THROWS_WITH_AS(race(queue, {.journal = temporary.path}, sound()), Contains("cannot open the journal"),
                       UsageError);
  test::set_variable("KILN_CACHE_DIR", journal.c_str());  // A cache that cannot be written stops nothing.
  CHECK(race(queue, {}, sound()).winner().ok());
}

TEST_CASE_FIXTURE(Journals, "a journal that an editor has saved resumes whole") {
  race(queue, {.journal = journal}, sound(), sound(1));
  std::string text = "\xef\xbb\xbf";
  for (const char c : test::read_text(journal))
    text += c == '\n' ? std::string("\r\n\r\n") : std::string(1, c);
  text.resize(text.size() - 4);
  test::write_text(journal, text);
  CHECK(resumed(race(queue, {.journal = journal}, sound(), sound(1))) == std::vector{true, true});
  CHECK(test::read_text(journal).starts_with(text + '\n'));
}

TEST_CASE_FIXTURE(Journals, "the journals of searches that were never resumed go after a month") {
  const auto left = [&](const char* name, int days) {
    const auto file = folder / "journals" / name;
    test::write_text(file, "");
    last_write_time(file, std::filesystem::file_time_type::clock::now() - std::chrono::days(days));
    return file;
  };
  const auto old = left("0123456789abcdef.jsonl", 31), recent = left("1123456789abcdef.jsonl", 29);
  race(queue, {}, sound());
  CHECK_FALSE(exists(old));
  CHECK(exists(recent));
}

TEST_CASE_FIXTURE(Troubles, "the budget of seconds holds while no candidate gives a reference") {
  const auto make = [&](int entry) {
    if (entry != 0) std::this_thread::sleep_for(std::chrono::seconds(2));
    return stray(8 + entry);
  };
  try {
    static_cast<void>(tune(queue, search_space(param<"entry">(0, 1, 2, 3)), make, {.seconds = 2}));
    FAIL("tune did not throw");
  } catch (const TuneError& error) {
    CHECK(error.trials().size() <= 2);
  }
}

// CMakeLists.txt runs the rest in their own settings.

TEST_CASE_FIXTURE(Troubles, "subject: two devices" * doctest::skip()) {
  const std::vector<Device> twins = identical_devices(queue.device());
  REQUIRE(twins.size() == 2);
  std::vector<Candidate> all;
  all.reserve(40);
  for (int spins = 0; spins < 40; ++spins) all.push_back(sound(5'000 + spins));
  for (const Isolation isolation : {Isolation::process, Isolation::none}) {
    const auto best = race(queue, {.isolation = isolation, .devices = twins}, all);
    std::set<int> used;
    for (const Trial& trial : best.trials()) used.insert(trial.device);
    CHECK(statuses(best) == Statuses(all.size(), ok));
    CHECK(used == std::set{0, 1});
  }
}

#ifndef _WIN32
TEST_CASE_FIXTURE(Journals, "subject: a list of drivers" * doctest::skip()) {
  // As Khronos's ICD loader does.
  char* drivers = std::getenv("OCL_ICD_FILENAMES");
  REQUIRE(drivers != nullptr);
  std::ranges::replace(std::span(drivers, std::string_view(drivers).size()), ':', '\0');
  const std::string script = folder / "worker";
  std::ofstream(script) << "#!/bin/sh\necho $OCL_ICD_FILENAMES\n";
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  test::set_variable("KILN_WORKER", script.c_str());
  CHECK_THROWS_WITH_AS(race(queue, {}, sound()), Contains("first.so:second.so"), Error);
}
#endif

#ifdef KILN_TEST_MPI
TEST_CASE("subject: two ranks" * doctest::skip()) {
  MPI_Init(nullptr, nullptr);
  Troubles own;
  const TuneOptions options{.team = std::make_shared<MpiTeam>(MPI_COMM_WORLD)};

  const auto best = race(own.queue, options, own.sound(100'000), own.crashing(), own.stray(8), own.sound());
  CHECK(statuses(best) == Statuses{ok, crashed, wrong_result, ok});
  CHECK(best["entry"] == 3);
  for (int i = 0; i < 4; ++i) CHECK(best.trials()[i].rank == i % 2);
  const auto seconds = options.team->all_gather(std::to_string(best.finalists()[0].median * 1e9));
  CHECK(seconds == std::vector(2, seconds[0]));

  // Only rank 0 reads its priors, and all follow them.
  TuneOptions guided{.trials = 2, .team = options.team};
  guided.priors = {options.team->rank() == 0 ? Prior("known", {{Configuration({{"entry", 2}}), 1}})
                                             : "absent.json"};
  const auto led = race(own.queue, guided, own.sound(), own.sound(2), own.sound(3), own.sound(4));
  CHECK(led.trials().at(1).configuration["entry"] == 2);

  // A rank that differs, or fails, leaves no other waiting.
  const int rank = options.team->rank();
  CHECK_THROWS_WITH_AS(race(own.queue, options, own.sound(rank)), Contains("the ranks of the team differ"),
                       UsageError);
  CHECK_THROWS_WITH_AS(race(own.queue, {.repetitions = rank, .team = options.team}, own.sound()),
                       Contains("repetitions is 0"), Error);
  MPI_Finalize();
}
#endif
