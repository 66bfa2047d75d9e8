#pragma once

#include <optional>
#include <vector>

#include "array/schedule.hpp"

namespace kiln::detail::lazy {

using Integer = Val<std::int64_t>;

/// Records a schedule's steps for some lanes of a run. It lives within the run's block.
class Evaluation {
 public:
  /// Records all but the stores. `indices` are those of a single lane, if the caller has them.
  Evaluation(const Schedule& schedule, const algo::At& first, int lanes,
             std::span<const Integer> indices = {});

  /// The register of a step's value in the first lane.
  [[nodiscard]] Id value(Schedule::Index step) const { return lanes_.front()[step].value; }
  /// Hands the stores to the run, which the caller flushes.
  void store() const;

 private:
  using Task = Schedule::Task;

  struct Result {
    Id value = 0;  ///< For a `move`, whether it stayed inside the edges.
    std::vector<Integer> indices;
  };
  using Results = std::vector<Result>;

  [[nodiscard]] algo::At at(std::size_t lane) const;
  [[nodiscard]] Integer integer(Schedule::Index slot) const;
  [[nodiscard]] std::vector<Integer> indices_at(const algo::At& element) const;
  [[nodiscard]] Result evaluate(const Task& step, std::size_t lane) const;
  [[nodiscard]] Result move(const Task& step, const Results& earlier) const;
  [[nodiscard]] Result gather(const Task& step, const Results& earlier) const;
  [[nodiscard]] std::optional<Integer> position(const Task& step, const Schedule::Index* layout,
                                                const Results& earlier) const;
  bool evaluate_as_vector(const Task& step);

  const Schedule& schedule_;
  algo::At first_;
  Builder& k_;
  std::vector<Results> lanes_;
};

}  // namespace kiln::detail::lazy
