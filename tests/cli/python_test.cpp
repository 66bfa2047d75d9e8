// The Python expressions of problem files: their values, their refusals, and random texts.
#include <doctest/doctest.h>
#include <kiln/tune/domain.hpp>

#include <array>

#include "cli/problem/python/expression.hpp"

namespace kiln::cli::python {
namespace {

std::string written_out(const Value& value) {
  if (!value.is_sequence()) return value.describe();
  std::string text;
  for (const Value& item : value.items()) text += (text.empty() ? "" : ", ") + written_out(item);
  return '[' + text + ']';
}

/// The value as Python prints it, or the message. `x` is 6, of the values 2, 6 and 9.
std::string outcome_of(const std::string& text) {
  const Names names{{"x", {Value::of_items({Value::of_int(2), Value::of_int(6), Value::of_int(9)}), 0}}};
  try {
    return written_out(
        Expression(text, "here", names).evaluate([](std::size_t) { return Value::of_int(6); }));
  } catch (const ValueError& error) {
    return error.what();
  }
}

std::string many(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_CASE("expressions have the values that Python gives them") {
  for (const auto& [text, value] : std::initializer_list<std::array<const char*, 2>>{
           {"-7 // 2, 7 // -2, -7 % 3, 7 % -3, -7 >> 1, 7 / 2, 8 / 2", "[-4, -4, 2, -2, -4, 3.5, 4.0]"},
           {"-7.5 // 2, 7.5 % -2, 1 // 0.1, -0.0, 32 % (64 / 16) == 0", "[-4.0, -0.5, 9.0, -0.0, True]"},
           {"-2 ** 2, 2 ** 3 ** 2, 2 ** -1, (-2) ** 63, 1 ** 10 ** 18",
            "[-4, 512, 0.5, -9223372036854775808, 1]"},
           {"1 + 2 * 3 - 4 << 1 | 1 ^ 3 & 2, ~x, 5 >> 99, True & True, True + True", "[7, -7, 0, True, 2]"},
           {"1 < x <= 6 != 7, 3 > 2 > 2, 1 > 2 > 1 // 0, x & 3 == 2, not x == 5",
            "[True, False, False, True, True]"},
           {"0 or x, 1 and 0.0, 0 and 1 // 0, 1 if x > 6 else 2 if x else 3", "[6, 0.0, 0, 2]"},
           {"x in (1, 6), x not in range(7), 'a' in \"ab\", 'a' == 1, (1, x) in [(1, 6.0)]",
            "[True, False, True, False, True]"},
           {"2 ** 53 + 1 > 2.0 ** 53, 2 ** 62 - 1 + 2 ** 62 < 2.0 ** 63, [1] == (1,)", "[True, True, False]"},
           {"[1] + list(range(9, 0, -4)) + 2 * [0]", "[1, 9, 5, 1, 0, 0]"},
           {"[x * j for x in range(1, 4) if x != 2 for j in [x, 10]] + [x]", "[1, 10, 9, 30, 6]"},
           {"max(x), min(x), len(x), x[-1], max(x, 7), sum(2 ** i for i in range(x))", "[9, 2, 3, 9, 7, 63]"},
           {"int(-2.7), round(2.5), abs(-x), math.ceil(x / 4), math.log2(8), math.gcd(x, -4)",
            "[-2, 2, 6, 2, 3.0, 2]"},
           {"sorted([3, 1.5, 2]), all([1, 0]), any([1, 0]), 0x1F, 1_000, .5e1,",
            "[[1.5, 2, 3], False, True, 31, 1000, 5.0]"}}) {
    CHECK(outcome_of(text) == value);
  }
  CHECK(outcome_of(many("x + ", 9999) + "x") == "60000");
  CHECK(outcome_of(many("x == 1 or ", 2000) + "0") == "0");
}

TEST_CASE("an expression that is not supported, overflows, or is too large is refused with its place") {
  CHECK(outcome_of("1 + x // (x - 6)") ==
        "here, column 7 of '1 + x // (x - 6)': it divides by zero; exclude that case with a condition");
  for (const auto& [text, cause] : std::initializer_list<std::array<std::string, 2>>{
           {"__import__('os').system('true')",
            "column 1 of '__import__('os').system('true')': the function '__import__' is not"},
           {"x.real", "column 2 of 'x.real': '.' is not supported here"},
           {"lambda: 1", "'lambda' is not supported here; expected a value"},
           {"x > 1 && x < 9", "Python writes and, or and not"},
           {"1 or y", "the name 'y' is unknown; those known here are 'x'"},
           {"[1, 2", "it ends where ']' should follow"},
           {" ", "it ends where a value should follow"},
           {"'a", "this string is never closed"},
           {"010", "'010' is not a finite number as Python writes one"},
           {"1e999", "'1e999' is not a finite number"},
           {"round(1.5, 1)", "round is not supported with 2 arguments"},
           {"x[3]", "the index 3 is outside a list of 3"},
           {"'a' < 1", "there is no order between 'a' and 1"},
           {"range(4.0)", "an integer is needed, but this is 4.0"},
           {"1.5 << 1", "this operator does not take 1.5 and 1"},
           {"1 << -1", "count must not be negative"},
           {"(-8) ** 0.5", "not a finite real number"},
           {"(2 ** 53 + 1) / 3", "divide with //"},
           {"9223372036854775808", "64 bits"},
           {"9 ** 9 ** 9",
            "column 3 of '9 ** 9 ** 9': the result does not fit in a signed integer of 64 bits"},
           {"1 << 63", "64 bits"},
           {"2 ** 62 + 2 ** 62", "64 bits"},
           {"(-2) ** 63 - 1", "64 bits"},
           {"(-2) ** 63 // -1", "64 bits"},
           {"abs((-2) ** 63)", "64 bits"},
           {"int(1e19)", "64 bits"},
           {"range(10 ** 18)", "more than 1048576 steps"},
           {"[0] * 1000 * 10 ** 18", "more than 1048576 steps"},
           {"[0 for i in range(9999) for j in range(9999)]", "more than 1048576 steps"},
           {many("(", 30000) + "1" + many(")", 30000), "nested more than 50 deep"},
           {many("-", 60000) + "1", "nested more than 50 deep"},
           {many("not ", 9000) + "1", "nested more than 50 deep"},
           {many("1 ** ", 9000) + "1", "nested more than 50 deep"},
           {many("1 if 1 else ", 5000) + "1", "nested more than 50 deep"},
           {"[1" + many(" for i in [1]", 5000) + "]", "nested more than 50 deep"},
           {many("1+", 40000) + "1", "longer than 65536 bytes"}}) {
    const std::string message = outcome_of(text);
    CAPTURE(message);
    CHECK(message.starts_with("here, column "));
    CHECK(message.find(cause) != std::string::npos);
  }
}

std::string random_expression(SearchRandom& random, int depth) {
  const auto pick = [&](std::initializer_list<const char*> texts) {
    return std::string(texts.begin()[random.below(texts.size())]);
  };
  if (depth == 0 || random.below(5) == 0)
    return pick(
        {"x", "x", "0", "1", "-3", "7", "63", "2.5", "1e300", "True", "'a'", "[]", "9223372036854775807"});
  std::string text;
  for (const char c : pick({"(@)",
                            "-@",
                            "~@",
                            "(not @)",
                            "@+@",
                            "@-@",
                            "@*@",
                            "@/@",
                            "@//@",
                            "@%@",
                            "@**@",
                            "@<<@",
                            "@>>@",
                            "@&@",
                            "@|@",
                            "@<@",
                            "@==@",
                            "@ in [@,@]",
                            "@ and @",
                            "@ or @",
                            "(@ if @ else @)",
                            "[@,@][@]",
                            "max(@,@)",
                            "abs(@)",
                            "int(@)",
                            "sum(@ for x in range(@%9))",
                            "math.gcd(@,@)"}))
    text += c == '@' ? random_expression(random, depth - 1) : std::string(1, c);
  return text;
}

TEST_CASE(
    "random and damaged expressions give a value or a message with a place, and parentheses change neither") {
  SearchRandom random(1);
  int values = 0, refusals = 0;
  for (int round = 0; round < 6000; ++round) {
    std::string text = random_expression(random, 4);
    const bool is_damaged = round % 2 != 0;
    for (std::uint32_t edits = is_damaged ? 1 + random.below(3) : 0; edits > 0; --edits) {
      const std::size_t at = random.below(text.size());
      const char other =
          random.below(2) == 0 ? text[random.below(text.size())] : static_cast<char>(random.below(256));
      text.replace(at, random.below(3), 1, other);
    }
    CAPTURE(text);
    const std::string outcome = outcome_of(text);
    if (outcome.starts_with("here, column ")) {
      ++refusals;
      REQUIRE(std::stoul(outcome.substr(13)) <= text.size() + 1);
      REQUIRE(outcome.find('\n') == std::string::npos);
    } else {
      ++values;
      REQUIRE(outcome_of("[( " + text + " ) for unused in [0]][0]") == outcome);
    }
  }
  CHECK(values > 1000);
  CHECK(refusals > 1000);
}

}  // namespace
}  // namespace kiln::cli::python
