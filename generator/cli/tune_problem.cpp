// `kiln tune --problem`, which searches a T1 problem and writes its results.
#include "cli/tune_problem.hpp"

#include <kiln/tune/tune.hpp>

#include <fstream>
#include <iostream>
#include <sstream>

#include "cli/command.hpp"
#include "cli/priors.hpp"
#include "cli/problem/kernel.hpp"
#include "cli/problem/search_settings.hpp"
#include "cli/t4.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view header_mark = "// Written by kiln tune --problem.";
constexpr std::string_view t4_mark = "\"autotuner\": \"Kiln\"";

/// The tuner's advice names the options of C++, which this command spells otherwise.
std::string in_command_words(std::string text) {
  constexpr auto spellings = std::to_array<std::array<std::string_view, 2>>({
      {"set TuneOptions::poison to false", "give --no-poison"},
      {"TuneOptions::poison is on", "--no-poison is not given"},
      {"TuneOptions::run_seconds", "--run-seconds"},
      {"TuneOptions::build_seconds", "--build-seconds"},
      {"the option include_folders", "CompilerOptions, after -I"},
      {"rule them out with where", "rule them out with Conditions"},
      {"TuneOptions::reference or expected", "ReferenceArguments"},
  });
  for (const auto& [from, to] : spellings) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at))
      text.replace(at, from.size(), to);
  }
  return text;
}

/// Calls `use` with the file's contents, and puts its name before any complaint.
auto with_problem(const std::string& path, const auto& use) {
  const auto text = detail::read_whole_file(path_of(path), std::size_t{4} << 20U);
  if (!text) throw Error("'" + path + "' is larger than 4 MiB, which is the limit for a problem");
  try {
    return use(Field::parse(*text));
  } catch (const Error& error) {
    throw Error(join(path, ": ", in_command_words(error.what())));
  }
}

/// A file that the search will write. It is tried first, so that no search ends with nowhere to put its
/// result.
class OutputFile {
 public:
  OutputFile(fs::path path, std::string_view mark, const char* option)
      : path_(std::move(path)), mark_(mark), option_(option) {
    require_replaceable();
    const fs::path draft = target().parent_path() / ("." + detail::unique_name() + ".tmp");
    if (!std::ofstream(draft)) refuse("cannot be written, since its folder is missing or read-only");
    fs::remove(draft);
  }

  [[nodiscard]] std::string name() const { return text_of(path_); }
  [[nodiscard]] fs::path target() const { return fs::weakly_canonical(fs::absolute(path_)); }

  void write(const std::string& text) const {
    require_replaceable();
    detail::replace_file(target(), text);
  }

 private:
  void require_replaceable() const {
    if (!fs::exists(path_)) return;
    if (fs::is_regular_file(path_)) {
      std::string start(128, ' ');
      std::ifstream(path_, std::ios::binary).read(start.data(), std::ssize(start));
      if (fs::is_empty(path_) || start.find(mark_) != std::string::npos) return;
    }
    refuse("exists, and is not an earlier result");
  }

  [[noreturn]] void refuse(const char* cause) const {
    throw UsageError(join("'", name(), "' ", cause, "; give another ", option_));
  }

  fs::path path_;
  std::string_view mark_;
  const char* option_;
};

fs::path results_path(const ProblemRequest& request, const Field& general) {
  if (!request.output.empty()) return path_of(request.output);
  if (general["OutputFormat"].one_of({"JSON", "JSON_T4", "XML"}) == "XML")
    general["OutputFormat"].refuse("is XML, but Kiln writes T4, which is JSON; change it, or give --output");
  fs::path path = path_of(request.problem);
  if (!general["OutputFile"]) return path.replace_extension(".t4.json");
  path = path.parent_path() / path_of(general["OutputFile"].text());
  return path.extension() == ".json" ? path : path += ".json";
}

Json configuration_json(const ProblemSpace& space, const Configuration& configuration) {
  Json object = Json::object();
  for (std::size_t i = 0; const python::Value& value : space.values_of(configuration)) {
    Json& setting = object[space.parameters()[i++].axis.name];
    switch (value.kind()) {
      case python::Value::Kind::boolean:
        setting = value.is_true();
        break;
      case python::Value::Kind::integer:
        setting = value.integer();
        break;
      case python::Value::Kind::real:
        setting = value.real();
        break;
      default:
        setting = value.text();
    }
  }
  return object;
}

std::string results_text(const TuneResult& result, const ProblemSpace& space, const Device& device,
                         const TimeUnit& unit) {
  Json results = Json::array();
  for (const Trial& trial : result.trials()) {
    Json& entry = results.emplace_back(
        t4_result(configuration_json(space, trial.configuration), trial.status, trial.seconds, unit));
    if (!trial.ok()) entry["cause"] = in_command_words(trial.cause);
  }
  Json file = t4_file(std::move(results), unit);
  file["metadata"].update(Json{{"autotuner", "Kiln"},
                               {"autotuner_version", KILN_VERSION},
                               {"compute_api", "OpenCL"},
                               {"device", device.name()},
                               {"platform", device.platform()}});
  std::ostringstream text;
  print_json(text, file);
  return text.str();
}

std::string header_text(const ProblemKernel& kernel, const Finalist& winner, const Device& device) {
  // The quotes and the end of the sentence keep any name inside the comment.
  std::string text =
      join(header_mark, " The next search replaces this file.\n// The fastest configuration of ",
           python::in_quotes(kernel.name()), " on ", python::in_quotes(device.name()), ".\n");
  for (const auto& [name, value] : kernel.macros(winner.configuration))
    text += join("#define ", name, " ", value, "\n");
  return text;
}

void print_failures(std::ostream& out, const std::vector<Trial>& trials) {
  std::map<TrialStatus, std::vector<const Trial*>> failures;
  for (const Trial& trial : trials) {
    if (!trial.ok()) failures[trial.status].push_back(&trial);
  }
  for (const auto& [status, alike] : failures) {
    const std::string cause = in_command_words(alike[0]->cause);
    out << "  " << to_string(status) << ": " << alike.size() << ", such as "
        << alike[0]->configuration.to_string() << ": " << cause.substr(0, cause.find('\n')) << '\n';
  }
}

void search_problem(const Field& file, const ProblemRequest& request, std::ostream& out, bool json) {
  const Field specification = file["KernelSpecification"], general = file["General"];
  const fs::path folder = path_of(request.problem).parent_path();
  const ProblemSpace space(file);
  const ProblemKernel kernel(specification, folder, space);
  file.allow_only(
      {"General", "ConfigurationSpace", "KernelSpecification", "Search", "Budget", "BenchmarkConfig"});
  std::vector<std::string> notes = space.notes();
  for (const ProblemParameter& parameter : space.parameters()) {
    parameter.field.allow_only({"Name", "Type", "Values", "Default"});
    if (kernel.redefines(parameter.axis.name)) {
      notes.push_back(join("the search replaces the source's own #define of ", parameter.axis.name,
                           ", but the winner's header will not; put that #define under an #ifndef"));
    }
  }
  TuneOptions options = search_options(file, request, space, notes);
  options.priors = read_priors(request.priors);

  const TimeUnit unit = general["TimeUnit"] ? TimeUnit::named(general["TimeUnit"].text()) : TimeUnit{};
  const OutputFile results(results_path(request, general), t4_mark, "--output");
  const OutputFile header(request.header.empty() ? path_of(request.problem).replace_extension(".tuned.h")
                                                 : path_of(request.header),
                          header_mark, "--header");
  const fs::path journal =
      request.journal.empty() ? "" : fs::weakly_canonical(fs::absolute(path_of(request.journal)));
  if (results.target() == header.target() || journal == results.target() || journal == header.target())
    throw UsageError("--output, --header and --journal must be different files");

  const Queue queue(device_for(specification["Device"]), {.build = {.flags = kernel.flags()}});
  const ProblemArguments arguments(specification, folder, space, queue, kernel.const_parameters());
  options.expected = arguments.expected();
  for (const std::string& note : notes) std::cerr << "kiln: note: " << note << '\n';

  const auto make = [&](const detail::tuning::ErasedSpace& erased, const int* values) {
    space.note_progress();
    return kernel.candidate(erased.configuration_of(values), arguments);
  };
  const TuneResult result =
      detail::tuning::search(queue, {space.erased(), make, detail::tuning::worker_clue, false}, options);
  const Finalist& winner = result.finalists().front();
  results.write(results_text(result, space, queue.device(), unit));
  header.write(header_text(kernel, winner, queue.device()));

  const std::vector<Trial>& trials = result.trials();
  const auto passed = std::ranges::count_if(trials, &Trial::ok);
  if (json) {
    const Json entry{{"kernel", kernel.name()},
                     {"seconds", winner.median},
                     {"configuration", configuration_json(space, winner.configuration)}};
    return print_json(out, {{"winners", Json::array({entry})},
                            {"device", queue.device().name()},
                            {"trials", trials.size()},
                            {"passed", passed},
                            {"output", results.name()},
                            {"header", header.name()}});
  }
  out << kernel.name() << " on " << queue.device().name() << ": " << winner.configuration.to_string() << ", "
      << duration_text(winner.median) << '\n'
      << passed << " of " << trials.size() << " trials passed\n";
  print_failures(out, trials);
  out << "wrote " << results.name() << " and " << header.name() << '\n';
}

}  // namespace

std::uint64_t count_problem(const std::string& path) {
  return with_problem(path, [](const Field& file) { return ProblemSpace(file).count(); });
}

void tune_problem(const ProblemRequest& request, std::ostream& out, bool json) {
  with_problem(request.problem, [&](const Field& file) { search_problem(file, request, out, json); });
}

}  // namespace kiln::cli
