// Evaluation, which records a `Schedule` as kernel code.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "array/schedule.hpp"

namespace kiln::detail::lazy {

using Integer = Val<std::int64_t>;

/// The extent of a dimension of a schedule that needs indices.
Integer extent_in(Frame& frame, const Schedule& schedule, std::size_t dimension);
/// The position of the element at `indices`, in row-major order.
Val<std::size_t> position_of(Frame& frame, const Schedule& schedule, std::span<const Integer> indices);
/// Spreads `number` over the indices of all dimensions but `skipped` and `also_skipped`, which get 0.
std::vector<Integer> other_indices(Frame& frame, const Schedule& schedule, Val<unsigned> number,
                                   std::size_t skipped, std::size_t also_skipped);

/// What a kernel knows beforehand of an element.
struct KnownSteps {
  /// Gives the register that stands for a step, if that is not to be evaluated.
  std::optional<FunctionRef<std::optional<Id>(Schedule::Index)>>
      given{};                 // NOLINT(readability-redundant-member-init)
  bool is_interior = false;    ///< Whether none of its neighbours lies beyond an edge.
  PerDimension<int> before{};  ///< In each dimension, elements that are known to precede it,
  PerDimension<int> after{};   ///< and to follow it.
};

/// Records a schedule's steps for some lanes of a run. It lives within the run's block.
class Evaluation {
 public:
  /// Records all but the stores. `indices` are those of a single lane, if the caller has them.
  Evaluation(const Schedule& schedule, const algo::At& first, int lanes,
             std::span<const Integer> indices = {}, const KnownSteps& known = {});

  /// The register of a step's value in the first lane.
  [[nodiscard]] Id value(Schedule::Index step) const { return lanes_.front()[step].value; }
  /// Hands the stores to the run, which the caller flushes.
  void store() const;

 private:
  using Step = Schedule::Step;

  struct Result {
    Id value = 0;  ///< For a `move`, whether it stayed inside the edges.
    std::vector<Integer> indices;
  };
  using Results = std::vector<Result>;

  [[nodiscard]] algo::At at(std::size_t lane) const;
  [[nodiscard]] Integer integer(Schedule::Index slot) const;
  [[nodiscard]] std::vector<Integer> indices_at(const algo::At& element) const;
  [[nodiscard]] Result evaluate(const Step& step, std::size_t lane) const;
  [[nodiscard]] Result move(const Step& step, const Results& earlier) const;
  [[nodiscard]] Result gather(const Step& step, const Results& earlier) const;
  [[nodiscard]] std::optional<Integer> position(const Step& step, const Schedule::Index* layout,
                                                const Results& earlier) const;
  bool evaluate_as_vector(const Step& step);

  const Schedule& schedule_;
  algo::At first_;
  Builder& k_;
  KnownSteps known_;
  std::vector<Results> lanes_;
};

/// Runs that are all evaluated before any is stored, so that their loads are in flight together.
class RunBatch {
 public:
  RunBatch(Frame& frame, const Schedule& schedule) : frame_(frame), schedule_(schedule) {}

  void add(const Val<std::size_t>& position, int lanes, std::span<const Integer> indices,
           const KnownSteps& known);
  [[nodiscard]] const Evaluation& operator[](std::size_t run) const { return evaluations_[run]; }
  void store();

 private:
  Frame& frame_;
  const Schedule& schedule_;
  std::deque<algo::Run> runs_;  ///< The evaluations refer to these, so they must not move.
  std::deque<Evaluation> evaluations_;
};

}  // namespace kiln::detail::lazy
