// Collects an algorithm's launches instead of running them, so that the tuner tries its real host code.
#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/tune/candidate.hpp>

#include "algo/algorithm_state.hpp"
#include "runtime/command_capture.hpp"
#include "tune/launches.hpp"

namespace kiln::detail::algo {

/// It has an `AlgorithmState` of its own, so other threads may go on using the queue.
class Capture final : public CommandCapture {
 public:
  explicit Capture(const Queue& queue);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() override = default;

  /// The launches that `work` makes through `Call`s on this thread.
  Candidate launches_of(FunctionRef<void()> work);
  /// The same, with `configuration` in place of the records under `name`.
  Candidate trial(std::string_view name, const Configuration& configuration, FunctionRef<void()> work);
  /// The shape for which the last trial first asked for its policy.
  [[nodiscard]] ProblemShape shape() const { return shape_.value_or(ProblemShape()); }

  // For the algorithms, while `work` runs.
  AlgorithmState& state_for(const Queue& queue);
  void add_launch(const NamedSource& source, const Grid& grid, std::span<const Argument> arguments,
                  std::span<const Type> elements);
  void add_copy(const Region& target, const Region& source) override;
  void add_array(const Region& region) override;
  void add_upload(const Region& target) override;
  void add_scratch(const Region& region);
  /// Whether `name` is on trial. If so, `take` has agreed to the configuration, or else this throws.
  bool offer_trial(std::string_view name, const ProblemShape& shape, FunctionRef<Configuration()> fields,
                   FunctionRef<bool(const Configuration&)> take);

 private:
  /// An array or scratch that `work` has made.
  struct Temporary {
    std::weak_ptr<const Buffer> buffer;
    bool is_pooled = false;
    bool is_uploaded = false;
    bool is_written = false;  ///< By a collected launch, and so not in truth.
  };

  Temporary* temporary_of(const Region& region);
  bool invalidate_kept_temporaries();
  template <class Bits>
  void add_copy_of(const Region& target, const Region& source);

  AlgorithmState state_;
  std::optional<Candidate> launches_;
  std::vector<Temporary> temporaries_;
  std::vector<tuning::ScratchRegion> scratch_;
  std::string name_;
  Configuration configuration_;
  std::optional<ProblemShape> shape_;
};

}  // namespace kiln::detail::algo
