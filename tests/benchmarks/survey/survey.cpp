// Chooses the survey's peers and targets for a device, runs the shapes, and reports on each family.
#include "survey.hpp"

#include <kiln/algo/scratch.hpp>

#include <optional>

#include "../table.hpp"
#include "algo/algorithm_state.hpp"
#include "trial.hpp"

namespace bench::survey {
namespace {

constexpr int shape_width = 80;

/// The least geometric mean and the least single ratio that a family should have.
struct Targets {
  double mean, worst;
};

struct FamilyPlan {
  Family family;
  Trial (*make_trial)(const kiln::Queue&, const Shape&, Peers);
  bool has_host_peer;
  std::optional<Targets> targets, portable_targets;
};

#ifdef KILN_BENCH_OPENBLAS
constexpr bool has_openblas = true;
#else
constexpr bool has_openblas = false;
#endif
#ifdef KILN_BENCH_FFTW
constexpr bool has_fftw = true;
#else
constexpr bool has_fftw = false;
#endif
#ifdef KILN_BENCH_EIGEN
constexpr bool has_eigen = true;
#else
constexpr bool has_eigen = false;
#endif

/// A family whose portable kernels may be 15% slower than those for NVIDIA.
constexpr FamilyPlan linalg_plan(Family family, decltype(FamilyPlan::make_trial) make_trial,
                                 bool has_host_peer, Targets targets) {
  return {family, make_trial, has_host_peer, targets, Targets{0.85 * targets.mean, 0.85 * targets.worst}};
}

constexpr FamilyPlan family_plans[] = {
    {Family::gemm, gemm_trial, has_openblas, Targets{1.0, 0.8}, Targets{0.85, 0.6}},
    {Family::fft, fft_trial, has_fftw, Targets{1.05, 0.8}, std::nullopt},
    {Family::primitives, primitive_trial, true, Targets{1.25, 0.9}, Targets{1.0, 0.6}},
    {Family::statements, statement_trial, true, Targets{1.0, 0.85}, std::nullopt},
    {Family::segments, segment_trial, true, Targets{1.0, 0.8}, std::nullopt},
    // Its targets are against PyTorch, in against_pytorch.py.
    {Family::reductions, reduction_trial, true, std::nullopt, std::nullopt},
    linalg_plan(Family::batched, factorization_trial, has_openblas, {2.0, 1.0}),
    linalg_plan(Family::cholesky, factorization_trial, has_openblas, {0.8, 0.8}),
    linalg_plan(Family::lu, factorization_trial, has_openblas, {0.7, 0.7}),
    linalg_plan(Family::sparse, sparse_trial, has_eigen, {1.3, 1.0}),
    {Family::analysis, analysis_trial, true, Targets{1.0, 1.0}, Targets{1.0, 1.0}},
    linalg_plan(Family::cg, cg_trial, has_eigen, {1.5, 1.0}),
    {Family::tensor, tensor_trial, false, Targets{0.95, 0.75}, std::nullopt},
    {Family::fused, tensor_trial, false, Targets{1.1, 0.75}, std::nullopt}};

Peers peers_for(const kiln::Device& device) {
#ifdef KILN_BENCH_CUDA
  if (device.target().vendor == kiln::Vendor::nvidia) return Peers::nvidia;
#endif
  return device.target().kind == kiln::DeviceKind::cpu ? Peers::host : Peers::none;
}

/// A queue that gets the kernels and the policies of a vendor that Kiln does not know.
kiln::Queue portable_queue(const kiln::Device& device) {
  // Kiln knows NVIDIA only by these two fields. A `Device` keeps its target in memory that is not const.
  auto& target = const_cast<kiln::Target&>(device.target());
  target.ptx = 0;
  if (target.vendor == kiln::Vendor::nvidia) target.vendor = kiln::Vendor::other;
  const kiln::Queue queue(device, {.disk_cache = false});
  kiln::detail::algo::algorithm_state(queue).set_records({std::nullopt, false});
  return queue;
}

/// A sort of pairs holds 12 arrays at once, counting both sides' scratch memory.
std::size_t array_mib_for(const kiln::Device& device, std::size_t wanted) {
  if (wanted == 0) wanted = device.target().kind == kiln::DeviceKind::gpu ? most_array_mib : 32;
  return std::min(wanted, std::min(device.limits().allocation, device.limits().global_memory / 16) >> 20U);
}

std::string printed(const char* format, auto... values) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), format, values...);
  return text.data();
}

/// What came of one family's shapes.
struct Tally {
  std::size_t measured = 0, failed = 0, skipped = 0;
  double sum_of_logs = 0, worst = std::numeric_limits<double>::infinity();
  std::string worst_shape;

  void add(const std::string& shape, double ratio) {
    ++measured;
    sum_of_logs += std::log(ratio);
    if (ratio < worst) worst_shape = shape;
    worst = std::min(worst, ratio);
  }

  [[nodiscard]] double mean() const { return std::exp(sum_of_logs / static_cast<double>(measured)); }
  [[nodiscard]] bool meets(const Targets& targets) const {
    return failed == 0 && mean() >= targets.mean && worst >= targets.worst;
  }
};

class Survey {
 public:
  Survey(const kiln::Device& device, const Options& options, bool json)
      : peers_(peers_for(device)),
        queue_(options.portable ? portable_queue(device) : kiln::Queue(device, {.disk_cache = false})),
        portable_(options.portable),
        json_(json) {}

  /// Returns whether no shape failed.
  bool run_family(const FamilyPlan& plan, const std::vector<Shape>& shapes) {
    const bool has_peer = plan.family == Family::statements || plan.family == Family::reductions ||
                          plan.family == Family::analysis || peers_ == Peers::nvidia ||
                          (peers_ == Peers::host && plan.has_host_peer);
    Tally tally;
    for (const Shape& shape : shapes) {
      if (shape.family != plan.family) continue;
      const bool needs_double = shape.type == Type::f64 || shape.type == Type::complex_f64;
      if (has_peer && (queue_.target().fp64 || !needs_double)) {
        run_shape(plan, shape, tally);
      } else {
        ++tally.skipped;
      }
    }
    if (tally.measured + tally.failed + tally.skipped != 0)
      sum_up(plan, tally, has_peer ? "the device has no double" : "this build has no peer for the device");
    return tally.failed == 0;
  }

  void print(nlohmann::ordered_json settings) const {
    settings.update({{"shapes", shapes_}, {"families", families_}});
    if (json_) {
      std::puts(settings.dump(2).c_str());
    } else {
      std::printf("\n%-11s %6s %7s %7s %7s %7s  %s\n%s", "family", "shapes", "mean", "target", "worst",
                  "target", "worst shape", summary_.c_str());
    }
  }

 private:
  void run_shape(const FamilyPlan& plan, const Shape& shape, Tally& tally) {
    const std::string name = to_string(shape);
    try {
      kiln::release_scratch(queue_);
      Result result = measure(plan.make_trial(queue_, shape, peers_));
      result.device = queue_.device().name();
      tally.add(name, result.peer_seconds / result.seconds);
      shapes_.push_back(as_json(name, result));
      shapes_.back().update(
          {{"family", name_of(shape.family)}, {"class", shape.class_name}, {"extents", shape.extents}});
      if (shape.operation == Operation::permutation) shapes_.back()["order"] = shape.order;
      if (shape.family == Family::reductions) shapes_.back()["axis"] = shape.axis;
      if (!json_) print_row(name, result, shape_width);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "kiln_bench: %s failed: %s\n", name.c_str(), error.what());
      ++tally.failed;
    }
  }

  void sum_up(const FamilyPlan& plan, const Tally& tally, const char* why_skipped) {
    const std::optional<Targets>& targets = portable_ ? plan.portable_targets : plan.targets;
    nlohmann::ordered_json row = {{"family", name_of(plan.family)},
                                  {"measured", tally.measured},
                                  {"failed", tally.failed},
                                  {"skipped", tally.skipped}};
    summary_ += printed("%-11s %6zu", name_of(plan.family), tally.measured);
    if (tally.measured != 0) {
      row.update({{"mean", tally.mean()}, {"worst", tally.worst}, {"worst_shape", tally.worst_shape}});
      if (targets && is_gpu(queue_)) {
        row.update({{"mean_target", targets->mean},
                    {"worst_target", targets->worst},
                    {"met", tally.meets(*targets)}});
        summary_ +=
            printed(" %7.3f %7.2f %7.3f %7.2f  %s%s", tally.mean(), targets->mean, tally.worst,
                    targets->worst, tally.worst_shape.c_str(), tally.meets(*targets) ? "" : "  MISSED");
      } else {
        summary_ +=
            printed(" %7.3f %15.3f          %s", tally.mean(), tally.worst, tally.worst_shape.c_str());
      }
    }
    if (tally.failed != 0) summary_ += printed("  %zu FAILED", tally.failed);
    if (tally.skipped != 0) summary_ += printed("  %zu skipped: %s", tally.skipped, why_skipped);
    summary_ += '\n';
    families_.push_back(row);
  }

  Peers peers_;  // Before the queue, which may hide the vendor.
  kiln::Queue queue_;
  bool portable_, json_;
  nlohmann::ordered_json shapes_ = nlohmann::ordered_json::array(),
                         families_ = nlohmann::ordered_json::array();
  std::string summary_;
};

/// Throws a list of the classes if none matches.
std::vector<Shape> matching(const std::vector<Shape>& shapes, const std::string& filter) {
  std::vector<Shape> chosen;
  std::string names;
  for (const Shape& shape : shapes) {
    const std::string name = std::string(name_of(shape.family)).append("/").append(shape.class_name);
    if (name.find(filter) != std::string::npos) chosen.push_back(shape);
    if (!names.ends_with(name)) names += "\n  " + name;
  }
  require(!chosen.empty(), "no family or class contains \"" + filter + "\"; they are:" + names);
  return chosen;
}

}  // namespace

bool run(const Options& options, const std::string& filter, bool json) {
  const kiln::Device device = kiln::default_device();
  const std::size_t array_mib = array_mib_for(device, options.array_mib);
  std::vector<Shape> shapes = matching(draw_shapes(options.seed, array_mib), filter);
  // The portable target is for `float` alone.
  for (Shape& shape : shapes) {
    if (options.portable && shape.family == Family::gemm) shape.type = Type::f32;
  }

  Survey survey(device, options, json);
  if (!json) {
    std::printf("Seed %s, arrays of up to %zu MiB%s\n", std::to_string(options.seed).c_str(), array_mib,
                options.portable ? ", portable" : "");
    print_heading(device, shape_width);
  }
  bool passed = true;
  for (const FamilyPlan& plan : family_plans) passed = survey.run_family(plan, shapes) && passed;
  survey.print({{"device", device.name()},
                {"seed", options.seed},
                {"array_mib", array_mib},
                {"portable", options.portable}});
  return passed;
}

}  // namespace bench::survey
