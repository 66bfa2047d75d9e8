// Decides what a `Tuned` kernel runs at a shape.
#pragma once

#include <kiln/tune/tuned.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tune/check/verifier.hpp"
#include "tune/records/record.hpp"

namespace kiln::detail::records {

/// All that a launch at one shape needs.
struct PreparedLaunch {
  Choice choice;
  Program program;
  Grid grid;
};

/// Only its const members may be called from several threads at once.
class VariantChooser {
 public:
  VariantChooser(const Queue& queue, std::string name, VariantFamily family, TunedOptions options);

  PreparedLaunch prepare(const TunedCall& call);
  /// Searches, and stores the winner.
  TuneResult tune(const TunedCall& call, bool is_first_use = false);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const std::vector<std::string>& parameters() const noexcept { return parameters_; }

 private:
  /// A configuration, as recorded for the queue.
  struct RecordedVariant {
    AnyVariant variant;
    NamedSource source;
    std::string fingerprint;
    std::optional<Program> program{};
    std::map<std::string, bool> is_current{};  ///< By the fingerprints of records for other targets.
    std::string rejection{};                   ///< Why it failed to verify, so that it is not run again.
    std::map<std::vector<std::size_t>, std::string> verdicts{};  ///< By shape: why it failed, or else empty.
    int workers_lost = 0;
  };

  std::optional<PreparedLaunch> from_records(const TunedCall& call, bool own_and_near, std::string& notes);
  // These throw an `Error` that says why the record or the configuration cannot serve.
  PreparedLaunch from_record(const Choice& choice, const TunedCall& call);
  void require_current(const TuningRecord& record, RecordedVariant& emitted) const;
  void verify(const Choice& choice, RecordedVariant& emitted, const TunedCall& call);
  tuning::Verifier::Verdict compare(const RecordedVariant& reference, const RecordedVariant& emitted,
                                    const TunedCall& call);
  Grid checked_grid(const RecordedVariant& emitted, const ProblemShape& shape) const;
  const Program& program_of(RecordedVariant& emitted) const;

  RecordedVariant& emit(const Configuration& configuration);
  const RecordedVariant& reference_at(const Choice& choice, const ProblemShape& shape);
  void store_pass(const Choice& choice, const RecordedVariant& emitted, const ProblemShape& shape,
                  double seconds);
  [[nodiscard]] TuneResult search(const TunedCall& call, bool is_first_use) const;
  [[nodiscard]] bool has_passed_here(const Choice& choice, const RecordedVariant& emitted,
                                     const ProblemShape& shape) const;

  Queue queue_;
  std::string name_;
  VariantFamily family_;
  TunedOptions options_;
  Configuration default_;
  std::string default_source_;
  std::vector<std::string> parameters_;
  std::map<std::vector<int>, RecordedVariant> emitted_;
  std::unique_ptr<tuning::Verifier> verifier_;  ///< Made when it is first needed.
};

}  // namespace kiln::detail::records
