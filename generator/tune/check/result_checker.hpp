// Learns the right results, and describes the runs that check a candidate against them.
#pragma once

#include <kiln/tune/options.hpp>

#include "tune/workers/snapshots.hpp"
#include "tune/workers/worker_pool.hpp"

#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// What an `Expected` holds.
struct ExpectedValues {
  Region region;
  Type element;
  std::string bytes;
  std::string name{};                    ///< For messages, if the array has one.
  std::optional<Tolerance> tolerance{};  ///< In place of the search's.

  static Expected make(ExpectedValues values) {
    return Expected(std::make_shared<ExpectedValues>(std::move(values)));
  }
  static const ExpectedValues& of(const Expected& expected) { return *expected.values_; }
};

/// The reference's results are such that a wrong candidate could give them too.
class Inconclusive : public UsageError {
 public:
  using UsageError::UsageError;
};

/// One of the caller's arrays.
struct CheckedArray {
  std::string name;
  Region region;
  ElementLayout layout;
  SharedSnapshot snapshot;
};

/// The right results come from the first candidate that runs and writes something: the reference.
class ResultChecker {
 public:
  /// An array before and after a right run.
  struct Output : CheckedArray {
    SharedBlock start{};  ///< Null for the caller's data.
    SharedBlock expected{};
    std::vector<Tolerance> tolerances{};
    std::optional<Tolerance> given_tolerance{};

    [[nodiscard]] Bytes before() const;
    [[nodiscard]] ReferenceResult reference() const { return {layout, expected->bytes(), tolerances}; }
  };
  /// An array of the reference's that is not checked as an output.
  struct Input : CheckedArray {
    bool is_writable = false;  ///< True of an output that `TuneOptions::expected` leaves out.
    bool is_read_only = true;  ///< Whether the reference writes no part of its buffer.
    SharedBlock varied{};      ///< Other contents for the whole buffer; null for the caller's data.
  };
  /// One set of contents, and what the outputs must hold after a run on them.
  struct TestCase {
    std::vector<Output> outputs;
    std::vector<Input> inputs;
    bool must_write = false;
    bool is_optional = false;  ///< Whether the caller's data gives varied results without it.
  };
  /// For each shape, what a candidate must get right. The first case has the caller's data.
  using TestSuite = std::vector<std::vector<TestCase>>;

  ResultChecker(SharedMemory& memory, Snapshots& snapshots, WorkerPool& pool, const TuneOptions& options)
      : memory_(memory), snapshots_(snapshots), pool_(pool), options_(options) {}

  /// Whether it has test cases for each shape.
  [[nodiscard]] bool knows(const Launches& launches) const {
    return launches.other_shapes.size() < suite_.size();
  }
  /// Runs `launches` to make the missing test cases, which count only once adopted. Throws `Inconclusive`.
  Outcome run_reference(const Launches& launches, TestSuite& found);
  void adopt(TestSuite found);
  /// Does both, and says whether that could be done.
  [[nodiscard]] bool try_to_learn(const Launches& launches);

  /// The runs that check `launches` on each known shape. Adds what they refer to to `kept`.
  std::vector<TestRun> runs_for(const Launches& launches, std::vector<SharedSnapshot>& kept);
  /// Does these runs, and times the first `rounds` times.
  Outcome check(const Launches& launches, int rounds = 0);

  /// How many elements the reference changes. Of two kernels that differ, the one that changes fewer has
  /// usually left out a remainder.
  [[nodiscard]] std::size_t elements_changed() const;
  /// Whether the caller's data was too uniform to be the only test case.
  [[nodiscard]] bool varies_inputs() const;

 private:
  Outcome add_cases(const Launches& shape, std::vector<Output> given, std::vector<TestCase>& found,
                    bool is_main);
  void add_poison(const Launches& shape, TestCase& test);
  bool add_varied_case(const Launches& shape, std::vector<TestCase>& found);
  bool vary_inputs(TestCase& test, bool also_writable);
  Outcome add_scrambled_case(const Launches& shape, std::vector<TestCase>& found);

  CheckedArray describe(std::string name, const Region& region, const Type& element);
  std::vector<Output> expected_for(const Launches& launches, std::size_t shape);
  std::vector<Output> outputs_of(const Launches& shape);
  std::vector<Input> inputs_of(const Launches& shape, const std::vector<Output>& outputs);
  bool may_skip(const Launches& shape, const TestCase& test);
  PackedRun pack(const Launches& shape, const TestCase& test);
  /// Runs `shape` from the starts of `test`, and returns what its outputs then hold.
  Outcome capture(const Launches& shape, const TestCase& test, std::vector<SharedBlock>& results);
  /// Makes `test` expect whatever `shape` gives. Returns whether that ran.
  bool expect_own_results(const Launches& shape, TestCase& test);
  void expect(Output& output, SharedBlock values) const;

  SharedMemory& memory_;
  Snapshots& snapshots_;
  WorkerPool& pool_;
  const TuneOptions& options_;
  TestSuite suite_;
};

}  // namespace kiln::detail::tuning
