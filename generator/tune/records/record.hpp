// A tuning record: the configuration that won for one kernel, device and shape.
#pragma once

#include <kiln/runtime/options.hpp>
#include <kiln/tune/prior.hpp>
#include <kiln/tune/records.hpp>
#include <kiln/tune/result.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::detail::records {

enum class Basis : std::uint8_t {
  tuned,     ///< It won a search.
  verified,  ///< It won elsewhere, and gave the right result here. It is never chosen itself.
};

/// One remembered configuration. docs/formats.md describes the fields.
struct TuningRecord {
  std::string kernel;
  ProblemShape shape;
  Configuration configuration;
  double seconds = 0;
  Basis basis = Basis::tuned;
  std::string created;  ///< UTC, in a form that sorts as text.
  std::string device;
  std::string platform;
  std::string driver;
  std::string flags;
  Target target;
  std::string source;          ///< The `stable_hash` of what `configuration` emits for `target`.
  std::string default_source;  ///< That of the default configuration, to tell same-named kernels apart.
  std::string grid;            ///< The grid of a `Tuned` kernel at `shape`. It may be empty.
  /// Whether its file has the `former_name` of `kernel`. A user's own record could have had that name too.
  bool is_migrated = false;
  /// Some trials of its search, for others to start from, with times as multiples of the winner's. All set
  /// the same parameters, in the same order. It may be empty.
  std::vector<Measurement> trials;

  [[nodiscard]] std::string_view stored_name() const;
  [[nodiscard]] bool is_named(std::string_view name) const { return name == kernel || name == stored_name(); }
};

/// The name under which Kiln 0.1 kept the records of one of its algorithms, if that had no prefix `kiln.`.
std::optional<std::string_view> former_name(std::string_view kernel);

using SharedRecord = std::shared_ptr<const TuningRecord>;

/// A hash of what a record is for. A later record replaces an earlier one with the same key.
std::string key_of(const TuningRecord& record);

/// A record made now on this queue, with no configuration yet.
TuningRecord blank_record(const Queue& queue, std::string_view kernel, const ProblemShape& shape);

TuningRecord winner_record(const Queue& queue, std::string_view kernel, const ProblemShape& shape,
                           const TuneResult& result);

/// The doublings and halvings that lead from one shape to another of the same rank.
double shape_distance(const ProblemShape& a, const ProblemShape& b);

struct Closeness {
  Match match = Match::none;
  double distance = 0;  ///< In doublings of the shape; another driver or device counts as some more.
};

/// Nothing if the record is of no use for this queue and shape.
std::optional<Closeness> closeness(const TuningRecord& record, const Queue& queue, const ProblemShape& shape);

/// A grid as `TuningRecord::grid` holds it.
std::string grid_text(const Grid& grid);

/// The function that gives the grid may be edited while the source stays the same.
bool is_for_grid(const TuningRecord& record, const Grid& grid);

/// Such as "the record for 4096 on 'NVIDIA H200' with driver 580.1".
std::string record_text(const TuningRecord& record);

}  // namespace kiln::detail::records
