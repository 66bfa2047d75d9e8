// Python's operators, on integers that are refused where they would overflow.
#include "cli/problem/python/value.hpp"

#include <kiln/ir/compiler.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/text.hpp"

namespace kiln::cli::python {

using detail::join;

struct Value::Contents {
  std::string text;
  std::vector<Value> items;
};

namespace {

constexpr std::int64_t least_int = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t greatest_int = std::numeric_limits<std::int64_t>::max();

[[noreturn]] void refuse_overflow() {
  throw ValueError("the result does not fit in a signed integer of 64 bits; use smaller numbers");
}

void require_divisor(bool is_zero) {
  if (is_zero) throw ValueError("it divides by zero; exclude that case with a condition");
}

[[noreturn]] void refuse_operands(const Value& a, const Value& b) {
  throw ValueError(join("this operator does not take ", a.describe(), " and ", b.describe()));
}

std::int64_t int_product(std::int64_t a, std::int64_t b) {
  if (detail::multiply_overflows(a, b)) refuse_overflow();
  return a;
}

std::int64_t int_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) result = int_product(result, base);
    if (exponent > 1) base = int_product(base, base);
  }
  return result;
}

std::int64_t int_shift(Operator op, std::int64_t a, std::int64_t count) {
  if (count < 0) throw ValueError("a shift's count must not be negative");
  const std::int64_t bits = std::min<std::int64_t>(count, 63);
  if (op == Operator::shift_right || a == 0) return a >> bits;
  if (count > 63 || (a << bits) >> bits != a) refuse_overflow();
  return a << bits;
}

/// Python rounds a quotient down, so a remainder has the divisor's sign.
std::int64_t int_division(Operator op, std::int64_t a, std::int64_t b) {
  require_divisor(b == 0);
  if (b == -1) return op == Operator::modulo ? 0 : int_product(a, b);
  const bool was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return op == Operator::modulo ? a % b + (was_rounded_up ? b : 0) : a / b - (was_rounded_up ? 1 : 0);
}

double real_division(Operator op, double a, double b) {
  require_divisor(b == 0);
  if (op == Operator::divide) return a / b;
  const double rest = std::fmod(a, b);
  const bool was_rounded_up = rest != 0 && (rest < 0) != (b < 0);
  if (op == Operator::modulo) return std::copysign(was_rounded_up ? rest + b : rest, b);
  // The quotient is whole but for its rounding error, and a tie goes down.
  const double quotient = (a - rest) / b - (was_rounded_up ? 1 : 0);
  const double below = std::floor(quotient);
  return std::copysign(quotient - below > 0.5 ? below + 1 : below, a / b);
}

Value on_reals(Operator op, const Value& left, const Value& right) {
  if (op > Operator::power) refuse_operands(left, right);
  const double a = left.real(), b = right.real();
  if (op == Operator::add) return Value::of_real(a + b);
  if (op == Operator::subtract) return Value::of_real(a - b);
  if (op == Operator::multiply) return Value::of_real(a * b);
  return Value::of_real(op == Operator::power ? std::pow(a, b) : real_division(op, a, b));
}

Value on_ints(Operator op, const Value& left, const Value& right) {
  const std::int64_t a = left.integer(), b = right.integer();
  switch (op) {
    case Operator::add:
      if (b > 0 ? a > greatest_int - b : a < least_int - b) refuse_overflow();
      return Value::of_int(a + b);
    case Operator::subtract:
      if (b < 0 ? a > greatest_int + b : a < least_int + b) refuse_overflow();
      return Value::of_int(a - b);
    case Operator::multiply:
      return Value::of_int(int_product(a, b));
    case Operator::divide:
      // Python would round only once, after the division.
      if (compare(left, Value::of_real(left.real())) != 0 ||
          compare(right, Value::of_real(right.real())) != 0)
        throw ValueError("an operand of / does not fit in a float of 53 bits; divide with //");
      return on_reals(op, left, right);
    case Operator::floor_divide:
    case Operator::modulo:
      return Value::of_int(int_division(op, a, b));
    case Operator::power:
      return b < 0 ? on_reals(op, left, right) : Value::of_int(int_power(a, b));
    case Operator::shift_left:
    case Operator::shift_right:
      return Value::of_int(int_shift(op, a, b));
    default:
      break;
  }
  const std::int64_t bits = op == Operator::bit_and ? a & b : op == Operator::bit_or ? a | b : a ^ b;
  const bool are_bools = left.kind() == Value::Kind::boolean && right.kind() == Value::Kind::boolean;
  return are_bools ? Value::of_bool(bits != 0) : Value::of_int(bits);
}

/// Joins or repeats lists, or joins strings.
Value on_sequences(Operator op, const Value& a, const Value& b, Steps& steps) {
  if (op == Operator::multiply && a.is_int() && b.is_sequence()) return on_sequences(op, b, a, steps);
  const bool joins = op == Operator::add && a.kind() == b.kind();
  const bool repeats = op == Operator::multiply && b.is_int();
  if (joins && a.kind() == Value::Kind::text) {
    steps.take(a.text().size() + b.text().size());
    return Value::of_text(a.text() + b.text());
  }
  if (!a.is_sequence() || a.kind() == Value::Kind::range || (!joins && !repeats)) refuse_operands(a, b);
  std::vector<Value> items;
  const auto append = [&](const std::vector<Value>& more) {
    steps.take(more.size() + 1);
    items.insert(items.end(), more.begin(), more.end());
  };
  for (std::int64_t times = joins ? 1 : b.integer(); times > 0; --times) append(a.items());
  if (joins) append(b.items());
  return Value::of_items(std::move(items), a.kind());
}

bool are_equal(const Value& a, const Value& b, Steps& steps) {
  steps.take(1);
  if (a.is_number() && b.is_number()) return compare(a, b) == 0;
  if (a.kind() != b.kind()) return false;
  if (a.is_sequence()) {
    return std::ranges::equal(a.items(), b.items(),
                              [&](const Value& x, const Value& y) { return are_equal(x, y, steps); });
  }
  steps.take(a.text().size());
  return a.text() == b.text();
}

bool holds_item(const Value& whole, const Value& part, Steps& steps) {
  if (whole.kind() != Value::Kind::text)
    return std::ranges::any_of(whole.items(),
                               [&](const Value& item) { return are_equal(item, part, steps); });
  steps.take(whole.text().size() * part.text().size());
  return whole.text().find(part.text()) != std::string::npos;
}

bool satisfies(Operator op, const Value& a, const Value& b, Steps& steps) {
  if (op >= Operator::in) return holds_item(b, a, steps) == (op == Operator::in);
  if (op <= Operator::unequal) return are_equal(a, b, steps) == (op == Operator::equal);
  if (a.kind() == Value::Kind::text) steps.take(a.text().size());
  const std::partial_ordering order = compare(a, b);
  if (order == 0) return op == Operator::at_most || op == Operator::at_least;
  return (order < 0) == (op <= Operator::at_most);
}

Value item_at(const std::vector<Value>& items, std::int64_t index) {
  if (index < -std::ssize(items) || index >= std::ssize(items))
    throw ValueError(join("the index ", index, " is outside a list of ", items.size()));
  return items[static_cast<std::size_t>(index < 0 ? index + std::ssize(items) : index)];
}

bool fits_int(double number) { return number >= -0x1p63 && number < 0x1p63; }

}  // namespace

void Steps::run_out() {
  left_ = 0;
  throw ValueError(join("it takes more than ", limit_, " steps, which is the limit; use shorter lists"));
}

Value Value::of_real(double number) {
  if (!std::isfinite(number)) throw ValueError("the result is not a finite real number");
  Value value(Kind::real, 0);
  value.real_ = number;
  return value;
}

Value Value::of_text(std::string text) {
  Value value(Kind::text, 0);
  value.contents_ = std::make_shared<Contents>(Contents{std::move(text), {}});
  return value;
}

Value Value::of_items(std::vector<Value> items, Kind kind) {
  Value value(kind, 0);
  value.contents_ = std::make_shared<Contents>(Contents{{}, std::move(items)});
  return value;
}

double Value::real() const {
  if (!is_number()) refuse_as("a number");
  return is_int() ? static_cast<double>(integer_) : real_;
}

const std::string& Value::text() const {
  if (kind_ != Kind::text) refuse_as("a string");
  return contents_->text;
}

const std::vector<Value>& Value::items() const {
  if (!is_sequence()) refuse_as("a list");
  return contents_->items;
}

std::int64_t Value::whole() const {
  if (kind_ != Kind::real || real_ != std::floor(real_)) return integer();
  if (!fits_int(real_)) refuse_overflow();
  return static_cast<std::int64_t>(real_);
}

bool Value::is_true() const {
  if (is_number()) return integer_ != 0 || real_ != 0;
  return !contents_->text.empty() || !contents_->items.empty();
}

std::string Value::describe() const {
  switch (kind_) {
    case Kind::boolean:
      return integer_ != 0 ? "True" : "False";
    case Kind::integer:
      return join(integer_);
    case Kind::text:
      return in_quotes(text());
    case Kind::list:
      return "a list";
    case Kind::tuple:
      return "a tuple";
    case Kind::range:
      return "a range";
    case Kind::real:
      break;
  }
  const std::string digits = detail::number_text(real_);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

void Value::refuse_as(const char* wanted) const {
  throw ValueError(join(wanted, " is needed, but this is ", describe()));
}

std::partial_ordering compare(const Value& a, const Value& b) {
  if (a.is_int() && b.is_int()) return a.integer() <=> b.integer();
  if (a.kind() == Value::Kind::text && b.kind() == Value::Kind::text) return a.text() <=> b.text();
  if (!a.is_number() || !b.is_number())
    throw ValueError(join("there is no order between ", a.describe(), " and ", b.describe()));
  if (a.real() != b.real() || a.is_int() == b.is_int()) return a.real() <=> b.real();
  // The integer may have been rounded to the float.
  if (fits_int(a.real())) return a.whole() <=> b.whole();
  return a.is_int() ? std::partial_ordering::less : std::partial_ordering::greater;
}

Value apply(Operator op, const Value& a, const Value& b, Steps& steps) {
  if (op >= Operator::equal) return Value::of_bool(satisfies(op, a, b, steps));
  if (op == Operator::subscript) return item_at(a.items(), b.integer());
  if (a.is_int() && b.is_int()) return on_ints(op, a, b);
  return a.is_number() && b.is_number() ? on_reals(op, a, b) : on_sequences(op, a, b, steps);
}

std::string in_quotes(const std::string& text) {
  constexpr std::size_t longest = 120;
  std::string shown = "'";
  for (const char c : detail::shortened(text, longest)) {
    const auto code = static_cast<unsigned char>(c);
    if (code >= ' ' && code != 0x7f) {
      shown += c;
    } else {
      shown += join(code < 16 ? "\\x0" : "\\x", detail::number_text(code, 16));
    }
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace kiln::cli::python
