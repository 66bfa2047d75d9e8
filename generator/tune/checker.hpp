#pragma once

#include <kiln/tune/options.hpp>

#include "tune/pool.hpp"
#include "tune/snapshots.hpp"

#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// What an `Expected` holds.
struct ExpectedValues {
  Region region;
  Type element;
  std::string bytes;
};

/// Knows the right results, and writes the runs that check a candidate against them. It learns them from the
/// first candidate that runs and writes something.
class Checker {
 public:
  /// One of the caller's arrays, before and after a right run.
  struct Output {
    std::string name;
    Region region;
    ElementLayout layout;
    SharedSnapshot snapshot;
    SharedBlock start;  ///< Null for the caller's data.
    SharedBlock expected;
    std::vector<Tolerance> tolerances;

    [[nodiscard]] Bytes before() const;
    [[nodiscard]] Truth truth() const { return {layout, expected->bytes(), tolerances}; }
  };
  using Example = std::vector<Output>;
  /// For each shape, what a candidate must get right. A second example has scrambled contents.
  using Standards = std::vector<std::vector<Example>>;

  Checker(Arena& arena, Snapshots& snapshots, Pool& pool, const TuneOptions& options)
      : arena_(arena), snapshots_(snapshots), pool_(pool), options_(options) {}

  /// Whether there is a standard for each shape.
  [[nodiscard]] bool knows(const Launches& launches) const {
    return launches.other_shapes.size() < standards_.size();
  }
  /// Runs `launches` to find the missing standards. They count only once they are adopted.
  Outcome study(const Launches& launches, Standards& found);
  void adopt(Standards found);

  /// The runs that check `launches` on each known shape. Adds what they refer to to `kept`.
  std::vector<Run> runs_for(const Launches& launches, std::vector<SharedSnapshot>& kept);

 private:
  Outcome study_shape(const Launches& shape, Example given, std::vector<Example>& found);
  void add_poison(const Launches& shape, Example& example);
  Outcome study_scrambled(const Launches& shape, Example example, std::vector<Example>& found);

  Example expected_for(const Launches& launches, std::size_t shape);
  Example outputs_of(const Launches& shape);
  Packed pack(const Launches& shape, const Example& example);
  /// Runs `shape` from the starts of `example`, and returns what its outputs then hold.
  Outcome capture(const Launches& shape, const Example& example, std::vector<SharedBlock>& results);
  void expect(Output& output, SharedBlock values) const;

  Arena& arena_;
  Snapshots& snapshots_;
  Pool& pool_;
  const TuneOptions& options_;
  Standards standards_;
};

}  // namespace kiln::detail::tuning
