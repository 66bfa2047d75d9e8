// `kiln records export`, which writes records or a journal as CSV or T4.
#include <algorithm>

#include "cli/record_input.hpp"
#include "cli/t4.hpp"
#include "tune/records/record_format.hpp"
#include "tune/session/journal.hpp"

namespace kiln::cli {
namespace {

using namespace detail::records;

/// A spreadsheet would run text that begins like a formula, even in quotes; an apostrophe keeps it text.
std::string csv_text(std::string_view text) {
  std::string cell = "\"";
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string_view::npos &&
      std::string_view("=+-@'").find(text[start]) != std::string_view::npos) {
    cell += '\'';
  }
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string csv_setting(const Configuration::Setting& setting) {
  return setting.label.empty() ? std::to_string(setting.value) : csv_text(setting.label);
}

void print_records_csv(std::ostream& out, const std::vector<TuningRecord>& records) {
  std::vector<std::string> parameters;
  for (const TuningRecord& record : records) {
    for (const auto& setting : record.configuration.settings()) {
      if (std::ranges::count(parameters, setting.name) == 0) parameters.push_back(setting.name);
    }
  }
  out << "kernel,shape,device,platform,driver,math,flags,created,source";
  for (const std::string& name : parameters) out << ',' << csv_text("param." + name);
  out << ",time_ms\n";
  for (const TuningRecord& record : records) {
    for (const std::string& text :
         {record.kernel, record.shape.to_string(), record.device, record.platform, record.driver,
          std::string(math_name(record.target.math)), record.flags, record.created, record.source}) {
      out << csv_text(text) << ',';
    }
    const auto& settings = record.configuration.settings();
    for (const std::string& name : parameters) {
      const auto setting = std::ranges::find(settings, name, &Configuration::Setting::name);
      out << (setting == settings.end() ? "" : csv_setting(*setting)) << ',';
    }
    out << number_text(record.seconds * 1e3) << '\n';
  }
}

/// In the form that `kiln replay` reads.
void print_trials_csv(std::ostream& out, const detail::tuning::JournalSearch& search) {
  for (const auto& parameter : search.header.parameters) out << csv_text(parameter.name) << ',';
  out << "time_ms\n";
  for (const auto& entry : search.trials) {
    for (const auto& setting : entry.trial.configuration.settings()) out << csv_setting(setting) << ',';
    out << (entry.trial.ok() ? number_text(entry.trial.seconds * 1e3) : "") << '\n';
  }
}

void print_records_t4(std::ostream& out, const std::vector<TuningRecord>& records) {
  const Json stored = Json::parse(print_records(records))["records"];
  Json results = Json::array();
  for (std::size_t i = 0; i < records.size(); ++i) {
    Json& result = results.emplace_back(
        t4_result(settings_json(records[i].configuration), TrialStatus::ok, records[i].seconds));
    result["timestamp"] = records[i].created;
    result["kiln"] = stored[i];
  }
  print_json(out, t4_file(std::move(results)));
}

class ExportRecords final : public Command {
  std::vector<Argument> arguments() override {
    return input_.arguments(
        {{"--format", &format_, "t4, the JSON that auto-tuners exchange, or csv"},
         {"--journal", &journal_, "Export every trial of this journal's last search instead"}});
  }

  void run(std::ostream& out, bool json) override {
    const bool csv = format_ == "csv";
    if (!csv && format_ != "t4") throw UsageError("there is no format '" + format_ + "'; give t4 or csv");
    if (csv && json) throw UsageError("--json and --format csv conflict; drop one");
    if (!journal_.empty()) return export_journal(out, csv);

    LoadedRecords reading = input_.read();
    fail_on_problems(reading);
    std::erase_if(reading.records, [](const TuningRecord& record) { return record.basis != Basis::tuned; });
    if (csv) return print_records_csv(out, reading.records);
    print_records_t4(out, reading.records);
  }

  void export_journal(std::ostream& out, bool csv) const {
    if (!input_.paths.empty() || !input_.kernel.empty()) {
      throw UsageError("--journal takes the place of paths and --kernel; give one or the other");
    }
    const auto searches = detail::tuning::read_journal(journal_);
    if (searches.empty()) throw UsageError("'" + journal_ + "' holds no search");
    if (csv) return print_trials_csv(out, searches.back());
    Json results = Json::array();
    for (const auto& entry : searches.back().trials)
      results.push_back(
          t4_result(settings_json(entry.trial.configuration), entry.trial.status, entry.trial.seconds));
    print_json(out, t4_file(std::move(results)));
  }

  std::string format_ = "t4";
  std::string journal_;
  RecordInput input_;
};

const Add<ExportRecords> export_command("records export",
                                        "Print records, or a journal's trials, as T4 JSON or CSV");

}  // namespace
}  // namespace kiln::cli
