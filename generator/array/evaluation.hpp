// Evaluation, which records a `Schedule` as kernel code.
#pragma once

#include <kiln/lang/cast.hpp>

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

/// A variable of any element type.
class Variable {
 public:
  Variable(Builder& k, const ElementType& type, Id initial);
  [[nodiscard]] Id read() const;
  void assign(Id value) const;

 private:
  Recorder* recorder_;
  Id id_;
};

/// What the operator of a `reduce` step makes of two values.
Id combined(Builder& k, const Schedule::Step& reduction, Id earlier, Id later);

/// Sets the indices in `dimensions` to those of their `number`th combination, in row-major order.
template <class T>
void spread_over(std::span<Integer> indices, Dimensions dimensions, Val<T> number,
                 FunctionRef<Integer(std::size_t)> extent_of) {
  for (std::size_t d = indices.size(), left = dimensions.count(); left != 0;) {
    if (!dimensions[--d]) continue;
    const auto extent = cast<T>(extent_of(d));
    indices[d] = cast<std::int64_t>(--left == 0 ? number : number % extent);
    number = number / extent;
  }
}

/// Records a schedule's steps for some elements, its *lanes*, side by side. It lives within their runs'
/// block.
class Evaluation {
 public:
  struct Element {
    algo::At at;
    std::vector<Integer> indices;
  };

  /// Records all but the stores for some lanes of a run. `indices` are those of a single lane, if the caller
  /// has them.
  Evaluation(const Schedule& schedule, const algo::At& first, int lanes,
             std::span<const Integer> indices = {}, const KnownSteps& known = {});
  /// Records nothing until `require` asks for it.
  Evaluation(const Schedule& schedule, std::span<const Element> elements);

  /// Records a step and all that it needs, unless that is done.
  void require(Schedule::Index index);
  /// Gives a step's value in each lane, which is then not computed.
  void provide(Schedule::Index index, FunctionRef<Id(std::size_t lane)> value);

  /// The register of a recorded step's value.
  [[nodiscard]] Id value(Schedule::Index step, std::size_t lane = 0) const {
    return lanes_[lane][step].value;
  }
  /// Hands the stores to the run, which the caller flushes.
  void store() const;
  /// Does one store in one lane at once, and so can stand in a branch.
  void store_now(const Schedule::Step& step, std::size_t lane) const;

 private:
  using Step = Schedule::Step;

  struct Result {
    Id value = 0;  ///< For a `move`, whether it stayed inside the edges.
    std::vector<Integer> indices;
  };
  using Results = std::vector<Result>;

  void add_lane(const algo::At& at, std::vector<Integer> indices);
  [[nodiscard]] Integer integer(Schedule::Index slot) const;
  [[nodiscard]] std::vector<Integer> indices_at(const algo::At& element) const;
  [[nodiscard]] Result evaluate(const Step& step, std::size_t lane) const;
  [[nodiscard]] Result move(const Step& step, const Results& earlier) const;
  [[nodiscard]] Result gather(const Step& step, const Results& earlier) const;
  [[nodiscard]] std::optional<Integer> position(const Step& step, const Schedule::Index* layout,
                                                const Results& earlier) const;
  bool evaluate_as_vector(Schedule::Index index);
  void reduce_inline(Schedule::Index index);

  const Schedule& schedule_;
  Frame& frame_;
  Builder& k_;
  KnownSteps known_;
  std::vector<algo::At> places_;
  std::vector<Results> lanes_;
  std::vector<bool> is_done_;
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
