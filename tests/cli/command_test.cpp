#include "command.hpp"

#include <kiln/runtime/device.hpp>
#include <kiln/tune/strategy.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

#include "support/setting.hpp"

namespace kiln::test {
namespace {

using Runs = std::vector<std::vector<std::size_t>>;

nlohmann::json json_of(const detail::os::ProcessResult& result) {
  REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
  CHECK(result.errors.empty());
  return nlohmann::json::parse(result.output);
}

detail::os::ProcessResult replay_csv(const std::string& csv, std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"replay", "/dev/stdin", "--json"});
  return run_kiln(std::move(options), csv);
}

std::string with_all_replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

struct SmallSpace {
  SmallSpace() {
    const std::vector<std::string> layouts{"rows", "columns", "tiles"};
    for (std::uint32_t group = 0; group < 6; ++group) {
      for (std::uint32_t layout = 0; layout < 3; ++layout) {
        const bool fails = group == 5 && layout > 0;
        points.push_back({group, layout});
        times.push_back(fails ? std::numeric_limits<double>::infinity() : 9.25 - group - 0.375 * layout);
        csv += std::to_string(16 * (group + 1)) + "," + layouts[layout] + "," +
               (fails ? "" : std::to_string(times.back())) + "\n";
      }
    }
  }

  std::vector<SearchAxis> axes{{{16, 32, 48, 64, 80, 96}}, {{0, 1, 2}, false}};
  std::vector<SearchPoint> points;
  std::vector<double> times;
  std::string csv = "group,layout,time_ms\n";
};

TEST_CASE("the command has help and a version") {
  CHECK(run_kiln({"--version"}).output == "kiln " KILN_VERSION "\n");
  const auto help = run_kiln({"--help"});
  CHECK(help.exit_code == 0);
  CHECK(help.output.find("replay") != std::string::npos);
  CHECK(run_kiln({"replay", "--help"}).output.find("--budget") != std::string::npos);
}

TEST_CASE("a wrong command line is refused on standard error") {
  check_refusal(run_kiln({}), "a subcommand is required");
  check_refusal(run_kiln({"devise"}), "devise");
  check_refusal(run_kiln({"replay"}), "SPACE.csv is required");
  // Every system gives a missing file that number.
  check_refusal(run_kiln({"replay", "absent.csv"}),
                "cannot read 'absent.csv': " + std::system_category().message(ENOENT));
  check_refusal(run_kiln({"replay", KILN_SOURCE_DIR}), "Is a directory");
  check_refusal(replay_csv("", {"--budget", "-1"}), "'-1' is not a whole number");
  check_refusal(replay_csv("", {"--budget", "0"}), "--budget must be at least 1");
  check_refusal(replay_csv("", {"--seeds", "0"}), "--seeds must be at least 1");
  check_refusal(replay_csv("", {"--strategy", "best"}), "choose default, random or exhaustive");
}

TEST_CASE("devices lists each device with its limits, and marks the default") {
  const nlohmann::json listed = json_of(run_kiln({"devices", "--json"}))["devices"];
  const nlohmann::json flag_first = json_of(run_kiln({"--json", "devices"}))["devices"];
  const std::string text = run_kiln({"devices"}).output;
  // Only now, since CUDA's loader shortens the list of drivers that a child inherits.
  const std::vector<Device> all = devices();
  REQUIRE(listed.size() == all.size());
  for (std::size_t n = 0; n < all.size(); ++n) {
    CHECK(listed[n]["name"].get<std::string>() == all[n].name());
    CHECK(listed[n]["platform"].get<std::string>() == all[n].platform());
    CHECK(listed[n]["default"].get<bool>() == (all[n] == default_device()));
    CHECK(listed[n]["limits"]["local_memory"].get<std::size_t>() == all[n].limits().local_memory);
  }
  CHECK(flag_first.size() == all.size());
  CHECK(text.find(default_device().name() + " (default)") != std::string::npos);

  const Setting absent("KILN_DEVICE", "no such device");
  check_refusal(run_kiln({"devices"}), "no OpenCL device matches KILN_DEVICE='no such device'");
}

TEST_CASE("replay gives the rows that the library's strategy asks for, and their score") {
  const SmallSpace space;
  for (const char* name : {"default", "random", "exhaustive"}) {
    Runs expected(3);
    double score = 0;
    for (std::size_t n = 0; n < expected.size(); ++n) {
      const auto strategy = make_strategy(name);
      strategy->start(SearchDomain(space.axes, space.points), 5 + n);
      double fraction = 0;
      while (expected[n].size() < 11) {
        const SearchPoint point = strategy->ask().value_or(SearchPoint());
        const auto row =
            static_cast<std::size_t>(std::ranges::find(space.points, point) - space.points.begin());
        strategy->tell(point, space.times.at(row));
        expected[n].push_back(row);
        fraction = std::max(fraction, 4.25 / space.times[row]);
      }
      score += fraction / 3;
    }
    const nlohmann::json result = json_of(
        replay_csv(space.csv, {"--budget", "011", "--seeds", "3", "--first-seed", "5", "--strategy", name}));
    CHECK(result.size() == 2);
    CHECK(result["runs"].get<Runs>() == expected);
    CHECK(result["fraction_of_optimum"].get<double>() == doctest::Approx(score));
  }
}

TEST_CASE("replay counts failures against the budget, and stops when the rows run out") {
  const std::string csv = "a,time_ms\n1,\n2,4\n3,1\n";
  const auto exhaustive = [&](const char* budget) {
    return json_of(replay_csv(csv, {"--strategy", "exhaustive", "--seeds", "1", "--budget", budget})).dump();
  };
  CHECK(exhaustive("1") == R"({"fraction_of_optimum":0.0,"runs":[[0]]})");
  CHECK(exhaustive("2") == R"({"fraction_of_optimum":0.25,"runs":[[0,1]]})");
  CHECK(exhaustive("9") == R"({"fraction_of_optimum":1.0,"runs":[[0,1,2]]})");
  CHECK(run_kiln({"replay", "/dev/stdin"}, csv).output.find("1.000 on average") != std::string::npos);
}

TEST_CASE("replay reads a space the same as spreadsheets save it") {
  const std::string csv = SmallSpace().csv;
  const std::vector<std::string> options{"--budget", "12", "--seeds", "2"};
  const nlohmann::json expected = json_of(replay_csv(csv, options));
  const std::string semicolons = with_all_replaced(csv, ",", ";");
  for (const std::string& variant : {
           "\xEF\xBB\xBF" + with_all_replaced(csv, "\n", "\r\n"),
           with_all_replaced(csv, "\n", "\r"),
           with_all_replaced(csv, "\n", ",,\n,,,,\n\n"),
           with_all_replaced(csv, ",", " , "),
           with_all_replaced(csv, ",", "\t"),
           with_all_replaced(csv, "tiles", R"("tiles, 4"" wide")"),
           with_all_replaced(csv, "64,rows", "6.4E+01,rows"),
           with_all_replaced(csv, "time_ms", "\"Time_ms\""),
           "Measured in spring,,\n,,\n" + csv.substr(0, csv.size() - 1),
           "sep=;\n" + semicolons,
           with_all_replaced(semicolons, ".", ","),
       }) {
    CAPTURE(variant);
    CHECK(json_of(replay_csv(variant, options)).dump() == expected.dump());
  }
}

TEST_CASE("replay names the line and the cause of what it cannot read") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "no header that names the parameters and a column time_ms"},
      {"a,seconds\n1,2\n", "a column time_ms"},
      {"a,time_ms\n", "no rows of data"},
      {"a,a,time_ms\n1,2,3\n", "line 1: two columns are named a"},
      {"a,time_ms\n1,\n2,\n", "time_ms is empty in every row"},
      {"a,time_ms\n1,2\n\n1.0,3\n", "line 4: it repeats the configuration of line 2"},
      {"a,time_ms\n1,2\n2\n", "line 3: it ends before the column time_ms"},
      {"a,time_ms\n1,2,5\n", "line 2: '5' is in column 3, which has no name"},
      {"a,time_ms\n1,#N/A\n", "line 2: time_ms is '#N/A', which is not a positive number"},
      {"a,time_ms\n1,0\n", "time_ms is '0', which is not a positive number"},
      {"a,time_ms\n1,2\n,2\n", "line 3: a is empty"},
      {"a,time_ms\n1,2\nTotal,2\n", "line 3: a is 'Total', but line 2 has '1'"},
      {"a,time_ms\nby row,2\nBy\u00a0row.,3\n", "but line 2 has 'by row'; spell them alike"},
      {"a;time_ms\n1;1,024\n", "line 2: time_ms is '1,024', in which a comma or a point is ambiguous"},
      {"a;time_ms\n1.024;0,5\n", "line 2: a is '1.024', in which a comma or a point is ambiguous"},
      {"a,time_ms\n\"1,2\n3,4\n", "line 2: a quotation mark is never closed"},
      {std::string("\xFF\xFE\x61\0", 4), "UTF-16"},
  };
  for (const auto& [csv, cause] : cases) check_refusal(replay_csv(csv), cause);
}

TEST_CASE("tune refuses tf32 on a device without tensor cores") {
  const Setting device("KILN_DEVICE", "cpu");
  const auto result = run_kiln({"tune", "gemm", "--type", "tf32", "--shape", "64x64x64", "--trials", "1"});
  check_refusal(result, "the type tf32 needs NVIDIA's tensor cores");
  check_refusal(result, "the records of float");
}

}  // namespace
}  // namespace kiln::test
