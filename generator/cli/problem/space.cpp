// Reads the `ConfigurationSpace` of a T1 file, and presents it to the tuner.
#include "cli/problem/space.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "io/text.hpp"

namespace kiln::cli {
namespace {

using detail::join;
using python::Value;

constexpr std::size_t most_parameters = 256;
constexpr std::size_t most_conditions = 1024;
constexpr std::size_t most_values = 65536;
constexpr std::size_t most_values_in_all = 1 << 18;
constexpr std::uint64_t most_steps = 1 << 28;
/// The tuner limits how many configurations it tests, so only costly tests need to count.
constexpr std::uint64_t free_steps_of_a_test = 256;
/// About the time that an exception takes.
constexpr std::uint64_t steps_of_a_failure = 1000;

/// `ProblemSize`, and the numbers in `BenchmarkConfig`.
python::Names constants_of(const Field& file) {
  python::Names constants;
  const auto add = [&](const Field& owner, const std::string& name) {
    const Field field = owner[name];
    if (field.is_number() || (field.is_list() && std::ranges::all_of(field.items(), &Field::is_number)))
      constants[name] = {field.value()};
  };
  for (const std::string& name : file["BenchmarkConfig"].keys()) add(file["BenchmarkConfig"], name);
  add(file["KernelSpecification"], "ProblemSize");
  return constants;
}

Value with_type(const Value& value, std::string_view type) {
  if (type == "string")
    return value.is_number() ? Value::of_text(value.describe()) : Value::of_text(value.text());
  if (type == "float" || type == "double") return Value::of_real(value.real());
  const std::int64_t number = value.whole();
  if ((type != "int" && number < 0) || (type == "bool" && number > 1))
    throw python::ValueError(join(number, " is no ", type, "; change the Type"));
  return type == "bool" ? Value::of_bool(number != 0) : Value::of_int(number);
}

bool precedes(const Value& a, const Value& b) { return python::compare(a, b) < 0; }

std::vector<Value> distinct_values(const Field& field, const python::Names& constants) {
  const Field list = field["Values"];
  const std::string_view type = field["Type"].one_of({"int", "uint", "float", "double", "bool", "string"});
  const Value given = list.is_list() ? list.value() : list.expression(constants).evaluate();
  return at_place(list.place(), [&] {
    if (given.items().empty()) list.refuse("is empty; give at least one value");
    if (given.items().size() > most_values)
      list.refuse(join("has more than ", most_values, " values, which is the limit"));
    std::set<Value, decltype(&precedes)> seen(precedes);
    std::vector<Value> values;
    for (const Value& item : given.items()) {
      if (item.kind() == Value::Kind::text && item.text().size() > 1024)
        list.refuse("has a string of more than 1024 bytes, which is the limit");
      if (Value value = with_type(item, type); seen.insert(value).second) values.push_back(std::move(value));
    }
    return values;
  });
}

/// The position of the value that `wanted` names, or else the number of values.
std::size_t position_of(const std::vector<Value>& values, Value wanted) {
  if (wanted.is_sequence() && wanted.items().size() == 1) wanted = Value(wanted.items()[0]);
  const auto is_wanted = [&](const Value& value) {
    if (wanted.is_number()) return value.is_number() && python::compare(value, wanted) == 0;
    return !wanted.is_sequence() && wanted.text() == (value.is_number() ? value.describe() : value.text());
  };
  return static_cast<std::size_t>(std::ranges::find_if(values, is_wanted) - values.begin());
}

}  // namespace

ProblemSpace::ProblemSpace(const Field& file) : names_(constants_of(file)) {
  const Field space = file["ConfigurationSpace"], parameters = space["TuningParameters"];
  if (!space) space.refuse("is missing, so this is no T1 file; kiln tune --init writes one");
  space.allow_only({"TuningParameters", "Conditions"});
  const python::Names constants = names_;
  for (std::size_t values = 0; const Field& parameter : parameters.items()) {
    if (parameters_.size() == most_parameters)
      parameters.refuse(join("has more than ", most_parameters, ", which is the limit"));
    add_parameter(parameter, constants);
    values += parameters_.back().values.size();
    if (values > most_values_in_all)
      parameters.refuse(join("has more than ", most_values_in_all, " values in all, which is the limit"));
  }
  if (parameters_.empty()) parameters.refuse("lists no parameter; give at least one");
  for (const Field& condition : space["Conditions"].items()) {
    if (conditions_.size() == most_conditions)
      space["Conditions"].refuse(join("has more than ", most_conditions, ", which is the limit"));
    conditions_.push_back(condition["Expression"].expression(names_));
  }
}

void ProblemSpace::add_parameter(const Field& field, const python::Names& constants) {
  const std::string name = field["Name"].text();
  if (names_[name].variable)
    field["Name"].refuse(join("repeats ", python::in_quotes(name), "; rename or remove one"));
  std::vector<Value> values = distinct_values(field, constants);
  names_[name] = {Value::of_items(values), parameters_.size()};

  const Value first = values.front();
  const bool are_plain = std::ranges::all_of(
      values, [](const Value& value) { return value.is_int() && std::in_range<int>(value.integer()); });
  // A strategy takes neighbouring positions for similar values.
  if (!are_plain && first.is_number()) std::ranges::sort(values, precedes);
  detail::tuning::ErasedParam axis{name, {}, {}, first.is_number()};
  for (const Value& value : values) {
    axis.values.push_back(static_cast<int>(are_plain ? value.integer() : std::ssize(axis.values)));
    if (!are_plain)
      axis.labels.push_back(value.is_number() || value.text().empty() ? value.describe() : value.text());
  }

  std::size_t position = position_of(values, field["Default"] ? field["Default"].value() : first);
  if (position == values.size()) {
    notes_.push_back(
        join(field["Default"].place(), " is not among the Values, so ", first.describe(), " is the default"));
    position = position_of(values, first);
  }
  parameters_.push_back({field, std::move(values), std::move(axis), static_cast<std::uint32_t>(position)});
}

void ProblemSpace::take_steps(std::uint64_t count) const {
  steps_ += count;
  if (steps_ <= most_steps) return;
  throw Error(join("ConfigurationSpace.Conditions take more than ", most_steps,
                   " steps, which is the limit; split them into conditions on a few parameters each"));
}

bool ProblemSpace::satisfies(const python::Expression& condition, python::Variables variables,
                             std::string& failure) const {
  python::Steps steps(python::evaluation_steps);
  bool holds = true;
  try {
    holds = condition.evaluate(variables, steps).is_true();
  } catch (const python::ValueError& error) {
    failure = error.what();
    if (steps.taken() == python::evaluation_steps) throw;
    for (const char* lead = " (where "; const std::size_t variable : condition.variables())
      failure += join(std::exchange(lead, ", "), parameters_[variable].axis.name, "=",
                      variables(variable).describe());
    if (!condition.variables().empty()) failure += ')';
    take_steps(steps_of_a_failure);
  }
  take_steps(steps.taken());
  return holds;
}

Value ProblemSpace::value_at(std::size_t parameter, int axis_value) const {
  const std::vector<Value>& values = parameters_[parameter].values;
  if (!parameters_[parameter].axis.labels.empty()) return values[static_cast<std::size_t>(axis_value)];
  return values[0].kind() == Value::Kind::boolean ? Value::of_bool(axis_value != 0)
                                                  : Value::of_int(axis_value);
}

detail::tuning::ErasedSpace ProblemSpace::erased() const {
  const auto admits = [this](const detail::tuning::ParamValues& row) {
    const auto read = [&](std::size_t parameter) { return value_at(parameter, row[parameter]); };
    steps_ -= std::min(steps_, free_steps_of_a_test);
    std::string failure;
    for (const python::Expression& condition : conditions_) {
      if (!satisfies(condition, read, failure)) return false;
    }
    if (!failure.empty()) throw Error(failure);
    return true;
  };
  detail::tuning::ErasedSpace space{{}, admits};
  for (const ProblemParameter& parameter : parameters_) {
    space.axes.push_back(parameter.axis);
    space.preferred.push_back(parameter.default_position);
  }
  return space;
}

std::vector<Value> ProblemSpace::values_of(const Configuration& configuration) const {
  std::vector<Value> values;
  for (const Configuration::Setting& setting : configuration.settings())
    values.push_back(value_at(values.size(), setting.value));
  return values;
}

}  // namespace kiln::cli
