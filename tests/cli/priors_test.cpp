// Tests `kiln replay --prior`, and that the commands keep the trials of a record.
#include "command.hpp"
#include "tune/records/helpers.hpp"
#include "tune/session/journal.hpp"

namespace kiln::test::records {
namespace {

/// A space whose best row, the last but one, has a text and a fraction.
struct PriorFiles : TemporaryFolder {
  PriorFiles() {
    std::string csv = "group,layout,scale,time_ms\n";
    for (int group = 1; group <= 20; ++group) {
      csv += detail::join(group, ",rows,1,9\n", group, ",tiles,0.5,", group == 20 ? 1 : 8, "\n", group,
                          ",tiles,1,\n");
    }
    space = file("space.csv", csv);
  }

  [[nodiscard]] std::string file(const std::string& name, const std::string& text) const {
    write_text(native / name, text);
    return path + "/" + name;
  }

  [[nodiscard]] detail::os::ProcessResult replay(const std::vector<std::string>& priors,
                                                 int budget = 1) const {
    std::vector<std::string> words{"replay", "--json", "--seeds", "1", "--budget", std::to_string(budget)};
    for (const std::string& prior : priors) words.insert(words.end(), {"--prior", prior});
    words.push_back(space);
    return run_kiln(words);
  }

  void check_optimum(const std::vector<std::string>& priors, int budget = 1) const {
    const auto result = replay(priors, budget);
    REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
    std::string output = result.output;
    std::erase(output, ' ');
    check_mentions(output, {R"("fraction_of_optimum":1.0)"});
  }

  static TuningRecord record_of(const std::string& kernel, const Configuration& winner) {
    TuningRecord record;
    record.kernel = kernel;
    record.created = "2026-01-01T00:00:00.000000Z";
    record.configuration = winner;
    return record;
  }

  std::string space;
};

TEST_CASE_FIXTURE(PriorFiles, "replay matches a prior's columns by name, and its values by meaning") {
  const std::string other = file("other.csv",
                                 "time_ms;scale;extra;layout;group\n1;0.5;0;tiles;99\n;1;0;rows;1\n"
                                 "5;1.0;0;rows;20\n2;0.50;7;tiles;20\n");
  check_optimum({other});
  check_optimum({file("wrong.csv", "group,time_ms\n3,1\n20,50\n"), other}, 3);
  check_refusal(replay({other, file("alien.csv", "tile,time_ms\n4,1\n")}), "alien.csv' shares no parameter");
  check_refusal(replay({file("far.csv", "layout,time_ms\ncolumns,1\n")}), "as in \"layout=columns\"");
  check_refusal(replay({file("bad.csv", "group,time_ms\n4,fast\n")}), "bad.csv: line 2");
  check_refusal(replay({path + "/absent.csv"}), "absent.csv");
}

TEST_CASE_FIXTURE(PriorFiles, "replay starts from a journal, or from the records that suit the space") {
  using namespace detail::tuning;
  space = file("plain.csv", "a,b,time_ms\n1,1,4\n1,2,4\n2,1,4\n2,2,4\n3,1,1\n3,2,4\n4,1,4\n4,2,4\n");
  const Configuration best({{"b", 1}, {"a", 3}}), poor({{"b", 2}, {"a", 1}});
  JournalHeader header;
  header.parameters = {{"b", {1, 2}, {}}, {"a", {1, 3}, {}}};
  check_optimum({file("journal", journal_line(header) +
                                     journal_line(JournalTrial{{poor, TrialStatus::ok, 2, ""}, "", ""}) +
                                     journal_line(JournalTrial{{best, TrialStatus::ok, 1, ""}, "", ""}))});

  const std::vector all{record_of("other", Configuration({{"a", 1}, {"c", 1}})), record_of("mine", best)};
  check_optimum({file("records.json", detail::records::print_records(all))});
  check_refusal(replay({KILN_SOURCE_DIR "/tests/tune/records/version_1.json"}), "shares no parameter");
}

TEST_CASE_FIXTURE(PriorFiles, "a record's trials survive a merge, are shown, and are checked") {
  TuningRecord record = record_of("mine", Configuration({{"a", 3}, {"b", -1}}));
  record.trials = {{record.configuration, 1}, {Configuration({{"a", 1}, {"b", 2}}), 1.25}};
  std::string text = detail::records::print_records({&record, 1});
  check_mentions(text, {"\n        [\"a\",\"b\"],\n        [3,-1,1.0],\n        [1,2,1.25]\n      ]\n"});

  const std::string merged = path + "/merged.json";
  CHECK(run_kiln({"records", "merge", file("one.json", text), "-o", merged}).exit_code == 0);
  CHECK(read_text(native / "merged.json") == text);
  check_mentions(run_kiln({"records", "show", "mine", merged}).output, {"a=1 b=2, 1.25 x the time"});
  text.erase(text.find("1,2,1.25"), 2);
  check_refusal(replay({file("short.json", text)}), "\"trials\" must be a list of names, and then");
}

}  // namespace
}  // namespace kiln::test::records
