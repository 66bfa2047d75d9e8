// The search space of a T1 problem: its parameters, and the conditions on them.
#pragma once

#include <kiln/tune/space.hpp>

#include "cli/problem/field.hpp"

namespace kiln::cli {

struct ProblemParameter {
  Field field;
  std::vector<python::Value> values;  ///< Distinct numbers or strings.
  /// Its values are the parameter's own if they are integers that fit, and else their positions.
  detail::tuning::ErasedParam axis;
  std::uint32_t default_position = 0;
};

class ProblemSpace {
 public:
  /// Reads nothing that needs a device or another file.
  explicit ProblemSpace(const Field& file);

  [[nodiscard]] const std::vector<ProblemParameter>& parameters() const { return parameters_; }
  /// The file's constants, and each parameter as the variable of its position.
  [[nodiscard]] const python::Names& names() const { return names_; }
  /// What the user should hear before a search.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// The number of valid configurations. Throws an `Error` if counting them takes too long.
  [[nodiscard]] std::uint64_t count() const;

  /// The space for the tuner, which refers to this one.
  [[nodiscard]] detail::tuning::ErasedSpace erased() const;
  /// The parameters' values in a configuration of that space.
  [[nodiscard]] std::vector<python::Value> values_of(const Configuration& configuration) const;
  /// The conditions have only so many steps to find a configuration. Call this when they have found one.
  void note_progress() const { steps_ = 0; }

 private:
  class Counter;

  void add_parameter(const Field& field, const python::Names& constants);
  [[nodiscard]] python::Value value_at(std::size_t parameter, int axis_value) const;
  /// A condition that cannot be evaluated counts as true, and sets `failure`. That matters only if no other
  /// condition rejects the configuration, so the order of the conditions never does.
  [[nodiscard]] bool satisfies(const python::Expression& condition, python::Variables variables,
                               std::string& failure) const;
  void take_steps(std::uint64_t count) const;

  std::vector<ProblemParameter> parameters_;
  std::vector<python::Expression> conditions_;
  python::Names names_;
  std::vector<std::string> notes_;
  mutable std::uint64_t steps_ = 0;
};

}  // namespace kiln::cli
