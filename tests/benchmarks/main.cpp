#include "bench.hpp"
#include "survey/survey.hpp"
#include "table.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <exception>
#include <string>

namespace {

/// Returns whether every benchmark ran and gave right results. A missed target is reported, and is no
/// failure.
bool run_benchmarks(const std::string& filter, bool json) {
  auto chosen = bench::benchmarks();
  std::erase_if(chosen, [&](const auto& entry) { return entry.first.find(filter) == std::string::npos; });
  if (chosen.empty()) {
    std::fprintf(stderr, "kiln_bench: no benchmark's name contains \"%s\"; the names are:\n", filter.c_str());
    for (const auto& entry : bench::benchmarks()) std::fprintf(stderr, "  %s\n", entry.first.c_str());
    return false;
  }

  const kiln::Queue queue({.disk_cache = false});
  if (!json) bench::print_heading(queue.device());
  auto rows = nlohmann::ordered_json::array();
  bool passed = true;
  for (const auto& [name, benchmark] : chosen) {
    if (benchmark.devices == bench::Devices::gpu_only && !bench::is_gpu(queue)) {
      std::fprintf(stderr, "kiln_bench: %s is skipped: it needs a GPU\n", name.c_str());
      continue;
    }
    try {
      bench::Result result = benchmark.measure(queue);
      if (result.device.empty()) result.device = queue.device().name();
      rows.push_back(bench::as_json(name, result));
      if (!json) bench::print_row(name, result);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "kiln_bench: %s failed: %s\n", name.c_str(), error.what());
      passed = false;
    }
  }
  if (json) std::puts(rows.dump(2).c_str());
  return passed;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Times Kiln against its peers and checks the results. KILN_DEVICE chooses the device.");
  std::string filter;
  bool json = false;
  app.add_option("--filter", filter, "Run only the benchmarks whose name contains this text");
  app.add_flag("--json", json, "Print JSON in place of the table");
  bench::survey::Options survey;
  bool is_survey = false;
  CLI::Option* const survey_flag = app.add_flag(
      "--survey", is_survey, "Time random shapes of each class. --filter then names a family or a class");
  app.add_option("--seed", survey.seed, "Chooses the shapes")->capture_default_str()->needs(survey_flag);
  app.add_flag("--portable", survey.portable, "Withhold PTX and tuning records")->needs(survey_flag);
  app.add_option("--array-mib", survey.array_mib, "The largest array; by default 4096 on a GPU, and else 32")
      ->check(CLI::Range(bench::survey::least_array_mib, bench::survey::most_array_mib))
      ->needs(survey_flag);
  CLI11_PARSE(app, argc, argv);

  try {
    const bool passed = is_survey ? bench::survey::run(survey, filter, json) : run_benchmarks(filter, json);
    return passed ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln_bench: %s\n", error.what());
    return 1;
  }
}
