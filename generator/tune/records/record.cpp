// Makes records, and ranks how well one fits a device and a shape.
#include "tune/records/record.hpp"

#include <kiln/runtime/queue.hpp>

#include <algorithm>
#include <cmath>

#include "runtime/text.hpp"
#include "tune/search/prior_model.hpp"

namespace kiln::detail::records {
namespace {

// A record from here beats one from elsewhere unless its shape is this many doublings further off.
constexpr double other_driver_distance = 1;
constexpr double related_device_distance = 3;

/// One platform compiles for all CPUs alike, while a GPU's vendor and generation decide what is fast.
bool same_family(const Target& a, const Target& b) {
  return a.kind == b.kind && (a.kind == DeviceKind::cpu || (a.vendor == b.vendor && a.ptx == b.ptx));
}

/// The fastest trials say what to try first elsewhere, and an even sample of the rest what to avoid. The
/// final has shown that none beats the winner.
std::vector<Measurement> trials_to_keep(const TuneResult& result) {
  constexpr std::size_t most_kept = 32;
  const Trial& winner = result.winner();
  std::vector<std::pair<double, const Trial*>> all{{1, &winner}};
  for (const Trial& trial : result.trials()) {
    if (!trial.ok() || trial.duplicate || &trial == &winner) continue;
    const double ratio = std::max(trial.seconds / std::max(winner.seconds, 1e-9), 1.0);
    all.emplace_back(std::round(ratio * 1000) / 1000, &trial);
  }
  std::sort(all.begin() + 1, all.end());
  std::vector<Measurement> kept;
  for (const std::size_t rank : search::best_and_spread(all.size(), most_kept))
    kept.push_back({all[rank].second->configuration, all[rank].first});
  return kept;
}

}  // namespace

std::optional<std::string_view> former_name(std::string_view kernel) {
  constexpr std::array<std::string_view, 10> names{"kiln.reduce",
                                                   "kiln.scan",
                                                   "kiln.fft_float",
                                                   "kiln.fft_double",
                                                   "kiln.gemm_half",
                                                   "kiln.gemm_tf32",
                                                   "kiln.gemm_float",
                                                   "kiln.gemm_double",
                                                   "kiln.gemm_complex_float",
                                                   "kiln.gemm_complex_double"};
  if (std::ranges::count(names, kernel) == 0) return std::nullopt;
  return kernel.substr(kernel.find('.') + 1);
}

std::string_view TuningRecord::stored_name() const {
  return is_migrated ? former_name(kernel).value_or(kernel) : kernel;
}

std::string key_of(const TuningRecord& record) {
  const std::string emitted =
      record.basis == Basis::tuned ? record.default_source : record.source + record.configuration.to_string();
  // A migrated record may be a user's own, so a new one of the library's does not replace it.
  return stable_hash(join(record.stored_name(), "\n", emitted, "\n", record.device, "\n", record.platform,
                          "\n", record.driver, "\n", record.flags, "\n", static_cast<int>(record.target.math),
                          static_cast<int>(record.target.checked), "\n", record.shape.to_string()));
}

TuningRecord blank_record(const Queue& queue, std::string_view kernel, const ProblemShape& shape) {
  TuningRecord record;
  record.kernel = kernel;
  record.shape = shape;
  record.created = utc_text(floor<std::chrono::microseconds>(std::chrono::system_clock::now()));
  record.device = queue.device().name();
  record.platform = queue.device().platform();
  record.driver = queue.device().driver();
  record.flags = queue.build_options().flags;
  record.target = queue.target();
  return record;
}

TuningRecord winner_record(const Queue& queue, std::string_view kernel, const ProblemShape& shape,
                           const TuneResult& result) {
  TuningRecord record = blank_record(queue, kernel, shape);
  record.configuration = result.winner().configuration;
  record.seconds = result.finalists().front().median;
  record.source = stable_hash(result.source());
  record.trials = trials_to_keep(result);
  return record;
}

double shape_distance(const ProblemShape& a, const ProblemShape& b) {
  const auto size = [](const ProblemShape& shape, std::size_t i) {
    return std::max(0.5, static_cast<double>(shape.sizes()[i]));
  };
  double doublings = 0;
  for (std::size_t i = 0; i < a.sizes().size(); ++i)
    doublings += std::abs(std::log2(size(a, i) / size(b, i)));
  return doublings;
}

std::optional<Closeness> closeness(const TuningRecord& record, const Queue& queue,
                                   const ProblemShape& shape) {
  const Device& device = queue.device();
  if (record.shape.sizes().size() != shape.sizes().size() || record.platform != device.platform() ||
      !same_family(record.target, device.target())) {
    return std::nullopt;
  }
  const double distance = shape_distance(record.shape, shape);
  if (record.device != device.name())
    return Closeness{Match::related_device, distance + related_device_distance};
  const BuildOptions& build = queue.build_options();
  if (record.driver != device.driver() || record.flags != build.flags || record.target.math != build.math ||
      record.target.checked != build.checked) {
    return Closeness{Match::other_driver, distance + other_driver_distance};
  }
  return Closeness{record.shape == shape ? Match::exact : Match::nearest_shape, distance};
}

std::string grid_text(const Grid& grid) {
  const std::string sizes = extents_text(grid.size(), grid.dimensions());
  return grid.local_size()[0] == 0 ? sizes
                                   : join(sizes, " / ", extents_text(grid.local_size(), grid.dimensions()));
}

bool is_for_grid(const TuningRecord& record, const Grid& grid) {
  return record.grid.empty() || record.grid == grid_text(grid);
}

std::string record_text(const TuningRecord& record) {
  return join("the record for ", record.shape.to_string(), " on '", record.device, "' with driver ",
              record.driver);
}

}  // namespace kiln::detail::records
