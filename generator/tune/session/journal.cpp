// Parses and prints the lines of a journal.
#include "tune/session/journal.hpp"

#include "io/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <map>

namespace kiln::detail::tuning {
namespace {

using JournalJson = nlohmann::ordered_json;

/// How a journal begins, if its writer was killed at once.
constexpr std::string_view journal_mark = R"({"kiln_journal":)";

std::string line_of(const JournalJson& object) {
  // A driver's log need not be UTF-8.
  return object.dump(-1, ' ', false, JournalJson::error_handler_t::replace) + '\n';
}

JournalJson settings_json(const Configuration& configuration) {
  JournalJson object = JournalJson::object();
  for (const Configuration::Setting& setting : configuration.settings()) object[setting.name] = setting.value;
  return object;
}

Configuration settings_from(const JournalJson& object, const JournalHeader& header) {
  std::vector<Configuration::Setting> settings;
  for (const ErasedParam& axis : header.parameters) {
    const int value = object.at(axis.name);
    const bool has_label = value >= 0 && value < std::ssize(axis.labels);
    settings.push_back({axis.name, value, has_label ? axis.labels[value] : ""});
  }
  return Configuration(std::move(settings));
}

/// A cause that only a later release knows reads as a failed run.
TrialStatus status_named(const std::string& name) {
  for (int i = 0; i <= static_cast<int>(TrialStatus::timed_out); ++i) {
    if (to_string(static_cast<TrialStatus>(i)) == name) return static_cast<TrialStatus>(i);
  }
  return TrialStatus::run_failed;
}

JournalHeader header_from(const JournalJson& line) {
  JournalHeader header{line.at("identity"), line.at("kernel"),  line.at("device"),
                       line.at("platform"), line.at("driver"),  line.at("shape"),
                       line.at("seed"),     line.at("started"), {}};
  for (const JournalJson& axis : line.at("parameters")) {
    header.parameters.push_back({axis.at("name"), axis.at("values").get<std::vector<int>>(),
                                 axis.at("labels").get<std::vector<std::string>>(), axis.at("ordered")});
  }
  if (line.contains("default")) header.default_configuration = settings_from(line.at("default"), header);
  return header;
}

JournalTrial trial_from(const JournalJson& line, const JournalHeader& header) {
  Trial trial{settings_from(line.at("configuration"), header), status_named(line.at("status")),
              std::numeric_limits<double>::infinity(), line.at("cause")};
  if (trial.ok()) trial.seconds = line.at("seconds");
  trial.runs = line.at("runs");
  trial.built = line.at("built");
  trial.duplicate = line.at("duplicate");
  trial.device = line.at("device");
  trial.rank = line.at("rank");
  trial.elapsed = line.at("elapsed");
  return {std::move(trial), line.at("fingerprint"), line.value("source", ""), line.value("time_limit", 0.0)};
}

JournalResult result_from(const JournalJson& line, const JournalHeader& header) {
  JournalResult result{{}, line.at("source")};
  for (const JournalJson& one : line.at("finalists")) {
    result.finalists.push_back({settings_from(one.at("configuration"), header), one.at("median"),
                                one.at("fastest"), one.at("slowest"), one.at("spread"), one.at("runs")});
  }
  return result;
}

/// Puts the search of a "search" line last. If it has run before, it keeps its trials.
void begin_search(std::vector<JournalSearch>& searches, JournalHeader header) {
  JournalSearch search{std::move(header), {}, {}};
  const auto earlier = std::ranges::find(searches, search.header.identity,
                                         [](const JournalSearch& one) { return one.header.identity; });
  if (earlier != searches.end()) {
    search.trials = std::move(earlier->trials);
    searches.erase(earlier);
  }
  searches.push_back(std::move(search));
}

/// A later trial of the same configuration takes the position of the earlier one.
void add_trial(JournalSearch& search, JournalTrial trial, std::map<std::string, std::size_t>& positions) {
  const std::string key = search.header.identity + trial.trial.configuration.to_string();
  const std::size_t position = positions.try_emplace(key, search.trials.size()).first->second;
  search.trials.resize(std::max(search.trials.size(), position + 1));
  search.trials[position] = std::move(trial);
}

}  // namespace

bool is_whole_line(std::string_view line) { return JournalJson::accept(line); }

std::vector<JournalSearch> parse_journal(std::string_view text, const std::string& path) {
  if (is_wide_text(text)) {
    throw UsageError(join(path, " is in UTF-16 or UTF-32, and a journal is in UTF-8; save it in that"));
  }
  text = without_byte_order_mark(text);
  const bool is_marked = text.substr(0, text.find('\n')).find(R"("kiln_journal")") != std::string_view::npos;
  if (!is_marked && !journal_mark.starts_with(text)) {
    throw UsageError(
        join(path, " is not a tuning journal; name one that tune wrote, or for tune a new file"));
  }
  std::vector<JournalSearch> searches;
  std::map<std::string, std::size_t> positions;
  for (std::size_t begin = 0, number = 1; begin < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', begin), text.size());
    const std::string_view written = text.substr(begin, end - begin);
    begin = end + 1;
    const bool is_blank = written.find_first_not_of(" \t\r") == std::string_view::npos;
    if (is_blank || (end == text.size() && !is_whole_line(written))) continue;
    try {
      const JournalJson line = JournalJson::parse(written);
      if (const int version = line.value("kiln_journal", journal_version); version > journal_version) {
        throw UsageError(join("the journal ", path, " has format version ", version, ", and this Kiln reads ",
                              journal_version, "; use a later Kiln, or another file"));
      }
      const std::string kind = line.at("kind");
      if (kind == "search") begin_search(searches, header_from(line));
      if (searches.empty()) continue;
      JournalSearch& search = searches.back();
      if (kind == "trial") add_trial(search, trial_from(line, search.header), positions);
      if (kind == "result") search.result = result_from(line, search.header);
    } catch (const JournalJson::exception& error) {
      throw UsageError(join("line ", number, " of the journal ", path, " is damaged (", error.what(),
                            "); delete that line, or use another file"));
    }
  }
  return searches;
}

std::string journal_line(const JournalHeader& header) {
  JournalJson parameters = JournalJson::array();
  for (const ErasedParam& axis : header.parameters) {
    parameters.push_back(
        {{"name", axis.name}, {"values", axis.values}, {"labels", axis.labels}, {"ordered", axis.ordered}});
  }
  JournalJson line({{"kiln_journal", journal_version},
                    {"kind", "search"},
                    {"identity", header.identity},
                    {"kernel", header.kernel},
                    {"device", header.device},
                    {"platform", header.platform},
                    {"driver", header.driver},
                    {"shape", header.shape},
                    {"seed", header.seed},
                    {"started", header.started},
                    {"parameters", parameters}});
  if (!header.default_configuration.settings().empty())
    line["default"] = settings_json(header.default_configuration);
  return line_of(line);
}

std::string journal_line(const JournalTrial& trial) {
  const Trial& own = trial.trial;
  JournalJson line{{"kind", "trial"},
                   {"configuration", settings_json(own.configuration)},
                   {"status", std::string(to_string(own.status))},
                   {"seconds", own.seconds},
                   {"cause", own.cause},
                   {"runs", own.runs},
                   {"built", own.built},
                   {"duplicate", own.duplicate},
                   {"device", own.device},
                   {"rank", own.rank},
                   {"elapsed", own.elapsed},
                   {"fingerprint", trial.fingerprint}};
  if (trial.time_limit != 0) line["time_limit"] = trial.time_limit;
  if (!trial.source.empty()) line["source"] = trial.source;
  return line_of(line);
}

std::string journal_line(const JournalResult& result) {
  JournalJson finalists = JournalJson::array();
  for (const Finalist& one : result.finalists) {
    finalists.push_back({{"configuration", settings_json(one.configuration)},
                         {"median", one.median},
                         {"fastest", one.fastest},
                         {"slowest", one.slowest},
                         {"spread", one.spread},
                         {"runs", one.runs}});
  }
  return line_of({{"kind", "result"}, {"finalists", finalists}, {"source", result.source}});
}

}  // namespace kiln::detail::tuning
