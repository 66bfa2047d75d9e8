// Implements Python's built-in functions, and those of its module `math`, that problem files use.
#include "cli/problem/python/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

namespace kiln::cli::python {
namespace {

using Values = const std::vector<Value>&;

Values visited(const Value& sequence, Steps& steps) {
  steps.take(sequence.items().size());
  return sequence.items();
}

Value range_of(Values given, Steps& steps) {
  const std::int64_t start = given.size() > 1 ? given[0].integer() : 0;
  const std::int64_t stop = given[given.size() > 1 ? 1 : 0].integer();
  const std::int64_t step = given.size() > 2 ? given[2].integer() : 1;
  if (step == 0) throw ValueError("the step of a range must not be 0");
  std::vector<Value> items;
  if (step > 0 ? start < stop : start > stop) {
    // Unsigned, since the distance may not fit otherwise.
    const auto from = static_cast<std::uint64_t>(start), to = static_cast<std::uint64_t>(stop);
    const auto stride = static_cast<std::uint64_t>(step);
    const std::uint64_t count = (step > 0 ? (to - from - 1) / stride : (from - to - 1) / (0 - stride)) + 1;
    steps.take(count);
    for (std::uint64_t n = 0; n < count; ++n)
      items.push_back(Value::of_int(static_cast<std::int64_t>(from + n * stride)));
  }
  return Value::of_items(std::move(items), Value::Kind::range);
}

template <Operator beats>
Value extreme_of(Values given, Steps& steps) {
  Values items = given.size() > 1 ? given : visited(given[0], steps);
  if (items.empty()) throw ValueError("an empty list has no least or greatest item");
  const Value* best = items.data();
  for (const Value& item : std::span(items).subspan(1)) {
    if (apply(beats, item, *best, steps).is_true()) best = &item;
  }
  return *best;
}

template <Operator op, int start>
Value fold_of(Values given, Steps& steps) {
  Value result = Value::of_int(start);
  for (const Value& item : visited(given[0], steps)) result = apply(op, result, item, steps);
  return result;
}

template <bool sought>
Value search_of(Values given, Steps& steps) {
  const auto is_sought = [](const Value& item) { return item.is_true() == sought; };
  return Value::of_bool(std::ranges::any_of(visited(given[0], steps), is_sought) == sought);
}

Value sorted_of(Values given, Steps& steps) {
  const auto is_less = [&](const Value& a, const Value& b) {
    steps.take(1);
    return apply(Operator::less, a, b, steps).is_true();
  };
  // Equal items, such as 1 and 1.0, keep their order.
  const std::multiset<Value, decltype(is_less)> items(given[0].items().begin(), given[0].items().end(),
                                                      is_less);
  return Value::of_items({items.begin(), items.end()});
}

Value magnitude_of(Values given, Steps& steps) {
  const Value& x = given[0];
  if (!x.is_int()) return Value::of_real(std::abs(x.real()));
  return apply(Operator::multiply, x, Value::of_int(x.integer() < 0 ? -1 : 1), steps);
}

Value gcd_of(Values given, Steps& steps) {
  const auto magnitude = [&](const Value& x) { return magnitude_of({x}, steps).integer(); };
  return Value::of_int(std::gcd(magnitude(given[0]), magnitude(given[1])));
}

Value logarithm_of(Values given, Steps& /*steps*/) {
  const auto log = [](const Value& x) { return Value::of_real(std::log(x.real())).real(); };
  return Value::of_real(given.size() == 1 ? log(given[0]) : log(given[0]) / log(given[1]));
}

template <auto rounding>
Value rounded(Values given, Steps& /*steps*/) {
  const Value& x = given[0];
  return Value::of_int(x.is_int() ? x.integer() : Value::of_real(rounding(x.real())).whole());
}

template <auto function>
Value of_real(Values given, Steps& /*steps*/) {
  return Value::of_real(function(given[0].real()));
}

constexpr std::size_t any_number = SIZE_MAX;

constexpr auto function_table = std::to_array<Function>({
    {"abs", 1, 1, magnitude_of},
    {"all", 1, 1, search_of<false>},
    {"any", 1, 1, search_of<true>},
    {"bool", 1, 1, [](Values x, Steps&) { return Value::of_bool(x[0].is_true()); }},
    {"float", 1, 1, of_real<[](double x) { return x; }>},
    {"int", 1, 1, rounded<[](double x) { return std::trunc(x); }>},
    {"len", 1, 1, [](Values x, Steps&) { return Value::of_int(std::ssize(x[0].items())); }},
    {"list", 1, 1, [](Values x, Steps& steps) { return Value::of_items(visited(x[0], steps)); }},
    {"max", 1, any_number, extreme_of<Operator::greater>},
    {"min", 1, any_number, extreme_of<Operator::less>},
    {"pow", 2, 2, [](Values x, Steps& steps) { return apply(Operator::power, x[0], x[1], steps); }},
    {"range", 1, 3, range_of},
    {"round", 1, 1, rounded<[](double x) { return std::nearbyint(x); }>},
    {"sorted", 1, 1, sorted_of},
    {"sum", 1, 1, fold_of<Operator::add, 0>},
    {"math.ceil", 1, 1, rounded<[](double x) { return std::ceil(x); }>},
    {"math.cos", 1, 1, of_real<[](double x) { return std::cos(x); }>},
    {"math.exp", 1, 1, of_real<[](double x) { return std::exp(x); }>},
    {"math.floor", 1, 1, rounded<[](double x) { return std::floor(x); }>},
    {"math.gcd", 2, 2, gcd_of},
    {"math.log", 1, 2, logarithm_of},
    {"math.log2", 1, 1, of_real<[](double x) { return std::log2(x); }>},
    {"math.pow", 2, 2, [](Values x, Steps&) { return Value::of_real(std::pow(x[0].real(), x[1].real())); }},
    {"math.prod", 1, 1, fold_of<Operator::multiply, 1>},
    {"math.sin", 1, 1, of_real<[](double x) { return std::sin(x); }>},
    {"math.sqrt", 1, 1, of_real<[](double x) { return std::sqrt(x); }>},
});

}  // namespace

std::span<const Function> functions() { return function_table; }

}  // namespace kiln::cli::python
