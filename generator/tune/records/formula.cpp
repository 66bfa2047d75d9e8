// Builds a formula's value and its text in C side by side.
#include <kiln/runtime/errors.hpp>
#include <kiln/tune/formula.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include "io/text.hpp"

namespace kiln {
namespace {

using SizeOperation = std::size_t (*)(std::size_t, std::size_t);

template <class Operator>
std::size_t on_sizes(std::size_t a, std::size_t b) {
  return Operator()(a, b);
}

SizeOperation operation_of(std::string_view symbol) {
  const std::map<std::string_view, SizeOperation> operations{
      {"+", on_sizes<std::plus<>>},          {"-", on_sizes<std::minus<>>},
      {"*", on_sizes<std::multiplies<>>},    {"/", on_sizes<std::divides<>>},
      {"%", on_sizes<std::modulus<>>},       {"==", on_sizes<std::equal_to<>>},
      {"!=", on_sizes<std::not_equal_to<>>}, {"<", on_sizes<std::less<>>},
      {"<=", on_sizes<std::less_equal<>>},   {"&&", on_sizes<std::logical_and<>>},
      {"||", on_sizes<std::logical_or<>>}};
  return operations.at(symbol);
}

Grid whole_grid(const ProblemShape& shape) {
  const std::size_t rank = shape.sizes().size();
  if (rank == 1) return grid(shape[0]);
  if (rank == 2) return grid(shape[0], shape[1]);
  if (rank == 3) return grid(shape[0], shape[1], shape[2]);
  throw UsageError(
      detail::join("the shape ", shape.to_string(),
                   " is no grid, which has 1 to 3 sizes; give variant a function from shape to grid"));
}

}  // namespace

SizeFormula problem_size(std::size_t index) {
  return {[index](const ProblemShape& shape) { return shape[index]; }, detail::join("shape[", index, "]"),
          index + 1};
}

SizeFormula SizeFormula::constant(detail::Count value) {
  const std::size_t number = value.checked("a constant of a formula");
  const bool is_int = std::cmp_less_equal(number, std::numeric_limits<int>::max());
  return {[number](const ProblemShape&) { return number; }, detail::join(number, is_int ? "" : "u"), 0};
}

SizeFormula SizeFormula::divisor(detail::Count value) {
  if (value.checked("a divisor") == 0)
    throw UsageError("a formula divides by 0; a divisor must be at least 1");
  return constant(value);
}

std::string SizeFormula::as_operand() const {
  return text_.find(' ') == std::string::npos ? text_ : "(" + text_ + ")";
}

SizeFormula SizeFormula::with(std::string_view symbol, const SizeFormula& right) const {
  // C computes in `int` unless an operand is a size, and neither a constant nor a comparison is one.
  const auto is_size = [](const SizeFormula& operand) {
    return operand.rank_ != 0 && operand.text_.find_first_of("<=&|") == std::string::npos;
  };
  const bool is_logic = symbol == "&&" || symbol == "||";
  const char* const cast = is_logic || is_size(*this) || is_size(right) ? "" : "(size_t)";
  return {[operation = operation_of(symbol), a = value_, b = right.value_](const ProblemShape& shape) {
            return operation(a(shape), b(shape));
          },
          detail::join(cast, as_operand(), " ", symbol, " ", right.as_operand()),
          std::max(rank_, right.rank_)};
}

SizeFormula SizeFormula::at_most(const SizeFormula& limit) const {
  const SizeFormula is_less = *this < limit;
  return {[a = value_, b = limit.value_](const ProblemShape& shape) { return std::min(a(shape), b(shape)); },
          detail::join(is_less.text_, " ? (size_t)", as_operand(), " : ", limit.as_operand()), is_less.rank_};
}

GridFormula GridFormula::local(detail::Count x, detail::Count y, detail::Count z) const {
  GridFormula result = *this;
  result.local_ = grid(1, 1, 1).local(x, y, z).local_size();
  return result;
}

Grid GridFormula::operator()(const ProblemShape& shape) const {
  std::vector<std::size_t> values;
  values.reserve(sizes_.size());
  for (const SizeFormula& size : sizes_) values.push_back(size(shape));
  const Grid items = whole_grid(sizes_.empty() ? shape : ProblemShape(values));
  return local_[0] == 0 ? items : items.local(local_[0], local_[1], local_[2]);
}

}  // namespace kiln
