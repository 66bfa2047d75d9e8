// The values of Python expressions, and the operators on them.
#pragma once

#include <kiln/ir/error.hpp>

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace kiln::cli::python {

/// Python would raise an exception, or give a value that cannot be held here.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// The work that evaluations may still do. A step is an operation, or an item or a character that one visits,
/// so steps bound memory too.
class Steps {
 public:
  explicit Steps(std::uint64_t limit) : limit_(limit), left_(limit) {}

  /// Throws a `ValueError` if there are not that many left.
  void take(std::uint64_t count) {
    if (count > left_) run_out();
    left_ -= count;
  }
  [[nodiscard]] std::uint64_t taken() const { return limit_ - left_; }

 private:
  [[noreturn]] void run_out();

  std::uint64_t limit_;
  std::uint64_t left_;
};

/// Immutable, and cheap to copy. Integers have 64 bits, and floats are finite.
class Value {
 public:
  enum class Kind : std::uint8_t { boolean, integer, real, text, list, tuple, range };

  Value() = default;
  static Value of_bool(bool truth) { return {Kind::boolean, truth ? 1 : 0}; }
  static Value of_int(std::int64_t number) { return {Kind::integer, number}; }
  static Value of_real(double number);
  static Value of_text(std::string text);
  static Value of_items(std::vector<Value> items, Kind kind = Kind::list);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_int() const { return kind_ <= Kind::integer; }  ///< As a bool is, in Python.
  [[nodiscard]] bool is_number() const { return kind_ <= Kind::real; }
  [[nodiscard]] bool is_sequence() const { return kind_ >= Kind::list; }

  // These four throw a `ValueError` for a value of another kind.
  [[nodiscard]] std::int64_t integer() const {
    if (!is_int()) refuse_as("an integer");
    return integer_;
  }
  [[nodiscard]] double real() const;  ///< Of any number.
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const std::vector<Value>& items() const;

  /// An integer, or a float that equals one, as `/` often gives.
  [[nodiscard]] std::int64_t whole() const;
  [[nodiscard]] bool is_true() const;
  /// For messages: a number or a string as Python would write it, and a sequence by its kind.
  [[nodiscard]] std::string describe() const;

 private:
  struct Contents;
  Value(Kind kind, std::int64_t integer) : kind_(kind), integer_(integer) {}
  [[noreturn]] void refuse_as(const char* wanted) const;

  Kind kind_ = Kind::integer;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::shared_ptr<const Contents> contents_;
};

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_xor,
  bit_or,
  subscript,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  in,
  not_in
};

/// What Python gives for `a OP b`, or else a `ValueError`.
Value apply(Operator op, const Value& a, const Value& b, Steps& steps);

/// Orders two numbers exactly, or two strings. Throws a `ValueError` for anything else.
std::partial_ordering compare(const Value& a, const Value& b);

/// A user's text in quotes, cut short, and with its control characters escaped.
std::string in_quotes(const std::string& text);

}  // namespace kiln::cli::python
