// Prints results as a table's rows, or as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdio>

#include "bench.hpp"

namespace bench {

inline nlohmann::ordered_json as_json(const std::string& name, const Result& result) {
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

inline void print_heading(const kiln::Device& device, int name_width = 24) {
  std::printf("%s (%s, driver %s)\n\n%-*s %-22s %10s %10s %7s  %s\n", device.name().c_str(),
              device.platform().c_str(), device.driver().c_str(), name_width, "name", "peer", "Kiln ms",
              "peer ms", "ratio", "target");
}

inline void print_row(const std::string& name, const Result& result, int name_width = 24) {
  std::printf("%-*s %-22s %10.4g %10.4g %7.3f  %s%s\n", name_width, name.c_str(), result.peer.c_str(),
              result.seconds * 1e3, result.peer_seconds * 1e3, result.peer_seconds / result.seconds,
              result.target.c_str(), result.met ? "" : "  MISSED");
  for (const auto& [key, value] : result.figures) std::printf("    %s: %.5g\n", key.c_str(), value);
  if (!result.note.empty()) std::printf("    %s\n", result.note.c_str());
  std::fflush(stdout);
}

}  // namespace bench
