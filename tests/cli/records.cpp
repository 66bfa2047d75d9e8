#include <nlohmann/json.hpp>

#include <algorithm>

#include "command.hpp"
#include "support/setting.hpp"
#include "tune/records/helpers.hpp"
#include "tune/session/journal.hpp"

namespace kiln::test::records {
namespace {

using nlohmann::json;

const std::string sample_file = KILN_SOURCE_DIR "/tests/tune/records/version_1.json";
const std::string markup = "</pre><script>alert('x')</script>&\"";

std::string printed_by(std::vector<std::string> arguments, std::string_view input = "") {
  const auto result = run_kiln(std::move(arguments), input);
  REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
  CHECK(result.errors.empty());
  return result.output;
}

TuningRecord sample_gemm() { return detail::records::read_record_file(sample_file).front(); }
std::string file_with(const TuningRecord& record) { return detail::records::print_records({&record, 1}); }

/// A search of five trials, with markup wherever a user's text can be.
std::string sample_journal(bool finished) {
  using namespace detail::tuning;
  const auto at = [](int group, int type) {
    return Configuration({{"group", group}, {markup, type, type == 0 ? "float" : markup}});
  };
  std::string text =
      journal_line(JournalHeader{"0",
                                 markup,
                                 markup,
                                 markup,
                                 markup,
                                 markup,
                                 0,
                                 0,
                                 {{"group", {64, 128, 256}, {}}, {markup, {0, 1}, {"float", markup}}},
                                 at(64, 0)});
  text += journal_line(JournalTrial{{at(64, 0), TrialStatus::ok, 0.004, ""}, "a", "first source"});
  text += journal_line(JournalTrial{{at(128, 0), TrialStatus::ok, 0.001, ""}, "b", "leading source"});
  text += journal_line(JournalTrial{{at(128, 1), TrialStatus::ok, 0.002, ""}, "c", ""});
  for (const int type : {0, 1})
    text += journal_line(JournalTrial{{at(256, type), TrialStatus::timed_out, 0, markup}, "d", ""});
  if (finished)
    text += journal_line(JournalResult{{{at(128, 1), 0.0015, 0.001, 0.002, 0.125, 9}}, "a < b\n" + markup});
  return text;
}

TEST_CASE("records list and show read files, folders and the user's own records") {
  const Folder folder;
  const Setting cache("KILN_CACHE_DIR", folder.path.c_str());
  check_mentions(printed_by({"records", "list"}), {"No records in " + folder.path});
  TuningRecord record = sample_gemm();
  record.kernel = "red\x1b[31m\nrow";
  write_record(folder.path + "/records", record);
  const std::string own = printed_by({"records", "list"});
  check_mentions(own,
                 {"red\\x1b[31m\\x0arow", "4096 x 4096 x 1024", "1.25 ms", "tile=128 sums=double skew=-2"});
  CHECK(std::ranges::count(own, '\n') == 2);

  const std::string id = own.substr(own.find('\n') + 1, 8);
  check_mentions(printed_by({"records", "show", id}), {"Example OpenCL", "fast math, -cl-mad-enable"});
  CHECK(
      json::parse(printed_by({"records", "list", "--json", sample_file, folder.path + "/records"}))["records"]
          .size() == 3);
  CHECK(json::parse(printed_by(
            {"records", "show", "sum", sample_file, "--json"}))["records"][0]["shape"][0] == 4294967297);
  check_refusal(run_kiln({"records", "show", "product", sample_file}),
                "no record has the ID or the name 'product'");
  check_refusal(run_kiln({"records", "list", folder.path + "/absent.json"}),
                "absent.json': " + std::system_category().message(ENOENT));

  write_text(folder.path + "/records/torn.json", "{");
  const auto partial = run_kiln({"records", "list"});
  CHECK(partial.output == own);
  CHECK(partial.exit_code == 1);
  check_mentions(partial.errors, {"torn.json' is damaged"});
}

TEST_CASE("records merge keeps the latest of each key, and all that its output held") {
  const Folder folder;
  const std::string output = folder.path + "/all.json";
  TuningRecord later = sample_gemm();
  later.created = "2027-01-01T00:00:00.000000Z";
  later.seconds = 9;
  printed_by({"records", "merge", "/dev/stdin", "-o", output}, file_with(later));
  check_mentions(printed_by({"records", "merge", sample_file, "-o", output}), {"holds 2 records"});
  CHECK(json::parse(printed_by({"records", "merge", sample_file, "-o", output, "--json"})) ==
        json{{"records", 2}});
  CHECK(detail::records::read_record_file(output).front().seconds == 9);

  const std::string merged = read_text(output);
  CHECK(printed_by({"records", "merge", output, sample_file}) == merged);
  check_refusal(run_kiln({"records", "merge", sample_file, "/dev/stdin", "-o", output}, "{"), "is damaged");
  CHECK(read_text(output) == merged);
  write_text(output, "notes");
  check_refusal(run_kiln({"records", "merge", sample_file, "-o", output}), "all.json' is damaged");
  CHECK(read_text(output) == "notes");
}

TEST_CASE("records export writes T4, and CSV in which text stays text") {
  const json results = json::parse(printed_by({"records", "export", sample_file}))["results"];
  REQUIRE(results.size() == 1);  // The other record only vouches.
  CHECK(results[0]["configuration"] == json{{"tile", 128}, {"sums", "double"}, {"skew", -2}});
  CHECK(results[0]["times"].is_object());
  CHECK(results[0]["kiln"]["device"] == "Example GPU");
  CHECK(results[0]["invalidity"] == "correct");
  CHECK(results[0]["correctness"] == 1);
  CHECK(results[0]["measurements"][0] == json{{"name", "time"}, {"value", 1.25}, {"unit", "ms"}});

  TuningRecord record = sample_gemm();
  record.kernel = "=SUM(A1,\"x\")\n";
  CHECK(
      printed_by({"records", "export", "--format", "csv", "/dev/stdin"}, file_with(record)) ==
      R"csv(kernel,shape,device,platform,driver,math,flags,created,source,"param.tile","param.sums","param.skew",time_ms
"'=SUM(A1,""x"")
","4096 x 4096 x 1024","Example GPU","Example OpenCL","1.0","fast","'-cl-mad-enable","2026-01-02T03:04:05.000006Z",)csv"
      R"("85944171f73967e8",128,"double",-2,1.25)"
      "\n");
  check_refusal(run_kiln({"records", "export", "--format", "xml", sample_file}), "give t4 or csv");
}

TEST_CASE("records export writes a journal's trials, as T4 and for replay") {
  const json results = json::parse(
      printed_by({"records", "export", "--journal", "/dev/stdin"}, sample_journal(true)))["results"];
  REQUIRE(results.size() == 5);
  CHECK(results[4]["invalidity"] == "timeout");
  CHECK(results[4]["correctness"] == 0);
  const std::string csv =
      printed_by({"records", "export", "--format", "csv", "--journal", "/dev/stdin"}, sample_journal(true));
  CHECK(json::parse(printed_by({"replay", "/dev/stdin", "--budget", "5", "--seeds", "1", "--json"},
                               csv))["fraction_of_optimum"] == 1);
}

TEST_CASE("report makes one page with every part, and escapes all of the journal's text") {
  const std::string page = printed_by({"report", "/dev/stdin"}, sample_journal(true));
  check_mentions(
      page, {"Best time against trials", "<path class='best' d='M", "<b>group</b><span>4×", "1.5 ms", "12.5%",
             "timed out<td class='number'>2", "a &#60; b", "&#60;script&#62;alert(&#39;x&#39;)"});
  for (const char* unwanted : {"<script", "http:", "https:", "src=", "href=", "'nan", "'inf"}) {
    CHECK_MESSAGE(page.find(unwanted) == std::string::npos, unwanted);
  }
  const json summary = json::parse(printed_by({"report", "/dev/stdin", "--json"}, sample_journal(true)));
  CHECK(summary["winner"]["configuration"] == json{{"group", 128}, {markup, markup}});
  CHECK(summary["effects"] == json{{"group", 4}, {markup, 2}});
  CHECK(summary["failures"][0]["cause"] == markup);
}

TEST_CASE("report compares the winner with the default, wherever that is in the journal") {
  using namespace detail::tuning;
  const auto at = [](int group) { return Configuration({{"group", group}}); };
  std::string text =
      journal_line(JournalHeader{"0", "k", "", "", "", "", 0, 0, {{"group", {1, 2, 3}, {}}}, at(2)});
  for (const auto& [group, seconds] : {std::pair{3, 0.009}, {2, 0.007}, {1, 0.001}})
    text += journal_line(JournalTrial{{at(group), TrialStatus::ok, seconds, ""}, "", ""});
  check_mentions(printed_by({"report", "/dev/stdin"}, text), {">7×"});
}

TEST_CASE("report shows a search that was cut short, and overwrites only a page") {
  const Folder folder;
  const std::string journal = folder.path + "/journal";
  const std::string page = folder.path + "/page.html";
  const std::string whole = sample_journal(false);
  write_text(journal, whole.substr(0, whole.find('\n') + 1));
  printed_by({"report", journal, "-o", page});
  check_mentions(read_text(page), {"No configuration has passed"});

  write_text(journal, whole.substr(0, whole.size() - 9));
  printed_by({"report", journal, "-o", page});
  check_mentions(read_text(page), {"Best so far", "has not ended", "leading source", "of which 1 failed"});

  check_refusal(run_kiln({"report", journal, "-o", journal}), "is not an HTML page");
  check_refusal(run_kiln({"report", journal, "--search", "2"}), "there is no search 2");
  check_refusal(run_kiln({"report", sample_file}), "is not a tuning journal");
}

}  // namespace
}  // namespace kiln::test::records
