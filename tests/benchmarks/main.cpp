#include "bench.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <exception>
#include <string>

namespace {

nlohmann::ordered_json as_json(const std::string& name, const bench::Result& result) {
  nlohmann::ordered_json row = {{"name", name},
                                {"device", result.device},
                                {"peer", result.peer},
                                {"ratio", result.peer_seconds / result.seconds},
                                {"seconds", result.seconds},
                                {"peer_seconds", result.peer_seconds}};
  if (!result.target.empty()) row.update({{"target", result.target}, {"met", result.met}});
  if (!result.note.empty()) row["note"] = result.note;
  for (const auto& [key, value] : result.figures) row[key] = value;
  return row;
}

void print_heading(const kiln::Device& device) {
  std::printf("%s (%s, driver %s)\n\n%-24s %-22s %10s %10s %7s  %s\n", device.name().c_str(),
              device.platform().c_str(), device.driver().c_str(), "name", "peer", "Kiln ms", "peer ms",
              "ratio", "target");
}

void print_row(const std::string& name, const bench::Result& result) {
  std::printf("%-24s %-22s %10.4g %10.4g %7.3f  %s%s\n", name.c_str(), result.peer.c_str(),
              result.seconds * 1e3, result.peer_seconds * 1e3, result.peer_seconds / result.seconds,
              result.target.c_str(), result.met ? "" : "  MISSED");
  for (const auto& [key, value] : result.figures) std::printf("    %s: %.5g\n", key.c_str(), value);
  if (!result.note.empty()) std::printf("    %s\n", result.note.c_str());
  std::fflush(stdout);
}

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
  if (!json) print_heading(queue.device());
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
      rows.push_back(as_json(name, result));
      if (!json) print_row(name, result);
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
  app.add_flag("--json", json, "Print a JSON list in place of the table");
  CLI11_PARSE(app, argc, argv);

  try {
    return run_benchmarks(filter, json) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln_bench: %s\n", error.what());
    return 1;
  }
}
