// `kiln report`, which describes a search from its journal.
#include <filesystem>
#include <fstream>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/report.hpp"
#include "io/files.hpp"

namespace kiln::cli::report {
namespace {

Json summary_json(const Summary& summary) {
  const auto& header = summary.search->header;
  Json result{{"kernel", header.kernel},
              {"device", header.device},
              {"driver", header.driver},
              {"finished", summary.search->result.has_value()},
              {"trials", summary.search->trials.size()},
              {"winner", nullptr},
              {"effects", Json::object()},
              {"failures", Json::array()}};
  if (summary.winner) {
    result["winner"] = {{"configuration", settings_json(summary.winner->configuration)},
                        {"seconds", summary.winner_seconds},
                        {"source", summary.source}};
  }
  for (const Effect& effect : summary.effects) result["effects"][effect.parameter] = effect.ratio;
  for (const Failure& failure : summary.failures) {
    auto configurations = Json::array();
    for (const Trial* trial : failure.trials) configurations.push_back(settings_json(trial->configuration));
    result["failures"].push_back({{"status", to_string(failure.status)},
                                  {"cause", failure.cause},
                                  {"configurations", configurations}});
  }
  return result;
}

/// A slip of the hand must not cost a journal or a record file.
void require_replaceable(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) return;
  std::string first_line;
  if (std::filesystem::is_regular_file(path)) {
    std::ifstream file(path);
    if (file.is_open() && (!std::getline(file, first_line) || first_line == "<!DOCTYPE html>")) return;
  }
  throw UsageError("'" + text_of(path) + "' exists and is not an HTML page; give another --output");
}

class Report final : public Command {
  std::vector<Argument> arguments() override {
    return {{"JOURNAL", &journal_, "The file that TuneOptions::journal named", true},
            {"--output,-o", &output_, "The HTML file to write; by default the page is printed"},
            {"--search", &number_, "Which of the journal's searches, from 1; by default the last"}};
  }

  void run(std::ostream& out, bool json) override {
    const auto searches = detail::tuning::read_journal(journal_);
    if (searches.empty()) throw UsageError("'" + journal_ + "' holds no search");
    if (number_ > searches.size()) {
      throw UsageError(join("there is no search ", number_, ": '", journal_, "' holds ", searches.size()));
    }
    const Summary summary(number_ == 0 ? searches.back() : searches[number_ - 1]);
    if (!output_.empty()) {
      require_replaceable(path_of(output_));
      detail::replace_file(std::filesystem::weakly_canonical(path_of(output_)), page(summary));
    }
    if (json) {
      print_json(out, summary_json(summary));
    } else if (output_.empty()) {
      out << page(summary);
    }
  }

  std::string journal_;
  std::string output_;
  std::uint64_t number_ = 0;
};

const Add<Report> report_command("report", "Make one self-contained HTML page of a search's journal");

}  // namespace
}  // namespace kiln::cli::report
