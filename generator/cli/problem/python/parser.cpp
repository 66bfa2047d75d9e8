// Parses a Python expression by recursive descent.
#include <kiln/ir/identifier.hpp>

#include <algorithm>
#include <numbers>
#include <optional>
#include <sstream>

#include "cli/problem/python/syntax.hpp"
#include "io/text.hpp"

namespace kiln::cli::python {
namespace {

using detail::is_name_character, detail::join;

constexpr std::size_t longest_expression = 65536;
constexpr int deepest_nesting = 50;

struct Spelling {
  std::string_view token;
  Operator op;
  int level;  ///< Higher levels bind more tightly.
};

constexpr int comparison_level = 0;
constexpr int unary_level = 7;
constexpr auto spellings = std::to_array<Spelling>({
    {"==", Operator::equal, 0},        {"!=", Operator::unequal, 0}, {"<", Operator::less, 0},
    {"<=", Operator::at_most, 0},      {">", Operator::greater, 0},  {">=", Operator::at_least, 0},
    {"in", Operator::in, 0},           {"not", Operator::not_in, 0}, {"|", Operator::bit_or, 1},
    {"^", Operator::bit_xor, 2},       {"&", Operator::bit_and, 3},  {"<<", Operator::shift_left, 4},
    {">>", Operator::shift_right, 4},  {"+", Operator::add, 5},      {"-", Operator::subtract, 5},
    {"*", Operator::multiply, 6},      {"/", Operator::divide, 6},   {"%", Operator::modulo, 6},
    {"//", Operator::floor_divide, 6},
});

constexpr auto long_symbols =
    std::to_array<std::string_view>({"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});
constexpr auto keywords = std::to_array<std::string_view>(
    {"and", "or", "not", "in", "is", "if", "else", "for", "lambda", "import", "None", "True", "False"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool begins_number(std::string_view text) {
  return !text.empty() && (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1])));
}

/// The length of the token that `text` begins with.
std::size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  std::size_t length = 1;
  const auto extend_while = [&](const auto& belongs) {
    while (length < text.size() && belongs(text[length])) ++length;
    return length;
  };
  if (begins_number(text)) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    return extend_while([&](char c) {
      const bool in_exponent = !is_hex && (text[length - 1] == 'e' || text[length - 1] == 'E');
      return is_name_character(c) || c == '.' || (in_exponent && (c == '+' || c == '-'));
    });
  }
  if (is_name_character(text[0])) return extend_while(is_name_character);
  if (text[0] == '\'' || text[0] == '"') return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  if (std::ranges::count(long_symbols, text.substr(0, 2)) != 0) return 2;
  return extend_while([](char c) { return (c & 0xc0) == 0x80; });  // The rest of a character in UTF-8.
}

Value number_in(std::string_view token, std::size_t at) {
  std::string digits = detail::in_lower_case(token);
  std::erase(digits, '_');
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 10;
  if (base == 10 && digits.find_first_of(".e") != std::string::npos) {
    std::istringstream stream(digits);
    if (double real = 0; stream >> real && stream.eof()) return Value::of_real(real);
  } else {
    std::int64_t integer = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, integer, base);
    if (error == std::errc::result_out_of_range)
      throw Fault{at, "this does not fit in a signed integer of 64 bits; use smaller numbers"};
    const bool looks_octal = base == 10 && digits[0] == '0' && integer != 0;
    if (error == std::errc() && stop == end && !looks_octal) return Value::of_int(integer);
  }
  throw Fault{at, in_quotes(std::string(token)) + " is not a finite number as Python writes one"};
}

Node node_of(Node::Kind kind, std::size_t at, Node operand) {
  Node node{kind, at};
  node.operands.push_back(std::move(operand));
  return node;
}

void add_operand(Node& node, Operator op, std::size_t op_at, Node operand) {
  operand.op = op;
  operand.op_at = op_at;
  node.operands.push_back(std::move(operand));
}

Node without_wrapper(Node node) {
  return node.operands.size() == 1 ? std::move(node.operands[0]) : std::move(node);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { advance(); }

  /// Python takes a tuple without parentheses here.
  Node whole() {
    if (token_.empty()) refuse_token("a value");
    return enclosed(0, "");
  }

 private:
  void advance() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_ + token_.size()), text_.size());
    token_ = text_.substr(at_, token_length(text_.substr(at_)));
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse_token(token.empty() ? "an operator or the end" : join("'", token, "'"));
  }

  [[noreturn]] void refuse_token(const std::string& expected) const {
    if (token_.empty()) throw Fault{at_, "it ends where " + expected + " should follow"};
    const bool is_from_c = token_ == "&&" || token_ == "||" || token_ == "!";
    throw Fault{at_, join(in_quotes(std::string(token_)), " is not supported here; ",
                          is_from_c ? "Python writes and, or and not" : "expected " + expected)};
  }

  void deepen() {
    if (++depth_ > deepest_nesting)
      throw Fault{at_, join("it is nested more than ", deepest_nesting, " deep, which is the limit")};
  }

  /// Every recursion of the grammar passes through here.
  Node nested(Node (Parser::*rule)()) {
    deepen();
    Node node = (this->*rule)();
    --depth_;
    return node;
  }

  Node conditional() {
    Node value = disjunction();
    const std::size_t at = at_;
    if (!accept("if")) return value;
    Node node = node_of(Node::Kind::conditional, at, std::move(value));
    node.operands.push_back(disjunction());
    expect("else");
    node.operands.push_back(nested(&Parser::conditional));
    return node;
  }

  Node run_of(Node::Kind kind, std::string_view word, Node (Parser::*rule)()) {
    Node node{kind, at_};
    do {
      node.operands.push_back((this->*rule)());
    } while (accept(word));
    return without_wrapper(std::move(node));
  }

  Node disjunction() { return run_of(Node::Kind::any_of, "or", &Parser::conjunction); }
  Node conjunction() { return run_of(Node::Kind::all_of, "and", &Parser::negation); }

  Node negation() {
    const std::size_t at = at_;
    return accept("not") ? node_of(Node::Kind::negation, at, nested(&Parser::negation))
                         : binary(comparison_level);
  }

  /// Operators of `lowest` and higher levels.
  Node binary(int lowest) {
    Node node{Node::Kind::operations, at_};
    node.operands.push_back(unary());
    for (int level = unary_level;;) {
      const auto spelling = std::ranges::find(spellings, token_, &Spelling::token);
      if (spelling == spellings.end() || spelling->level < lowest) return without_wrapper(std::move(node));
      const std::size_t at = at_;
      if (spelling->level == comparison_level && level != comparison_level)
        node = node_of(Node::Kind::comparisons, at, without_wrapper(std::move(node)));
      level = spelling->level;
      advance();
      if (spelling->op == Operator::not_in) expect("in");
      add_operand(node, spelling->op, at, binary(level + 1));
    }
  }

  Node unary() {
    const std::size_t at = at_;
    if (accept("~")) return node_of(Node::Kind::inversion, at, nested(&Parser::unary));
    if (token_ != "-" && token_ != "+") return power();
    const Value sign = Value::of_int(token_ == "-" ? -1 : 1);
    advance();
    Node node = node_of(Node::Kind::sign, at, nested(&Parser::unary));
    node.value = sign;
    return node;
  }

  Node power() {
    Node node{Node::Kind::operations, at_};
    node.operands.push_back(atom());
    for (std::size_t at = at_; accept("["); at = at_) {
      add_operand(node, Operator::subscript, at, nested(&Parser::conditional));
      expect("]");
    }
    if (const std::size_t at = at_; accept("**"))
      add_operand(node, Operator::power, at, nested(&Parser::unary));
    return without_wrapper(std::move(node));
  }

  Node atom() {
    const std::size_t at = at_;
    if (accept("(")) return enclosed(at, ")");
    if (accept("[")) return enclosed(at, "]");
    if (std::optional<Value> value = literal()) {
      advance();
      return {.at = at, .value = std::move(*value)};
    }
    std::string name = identifier("a value");
    if (name == "math" && accept(".")) name += '.' + identifier("a name");
    if (name == "math.pi") return {.at = at, .value = Value::of_real(std::numbers::pi)};
    if (accept("(")) return call(at, name);
    return {.kind = Node::Kind::name, .at = at, .name = std::move(name)};
  }

  [[nodiscard]] std::optional<Value> literal() const {
    if (token_ == "True" || token_ == "False") return Value::of_bool(token_ == "True");
    if (begins_number(token_)) return number_in(token_, at_);
    if (!token_.starts_with('\'') && !token_.starts_with('"')) return std::nullopt;
    if (token_.find('\\') != std::string_view::npos) throw Fault{at_, "a string may not hold a backslash"};
    if (token_.size() < 2 || token_.back() != token_.front()) throw Fault{at_, "this string is never closed"};
    return Value::of_text(std::string(token_.substr(1, token_.size() - 2)));
  }

  std::string identifier(const char* expected) {
    if (!detail::is_identifier(token_) || std::ranges::count(keywords, token_) != 0) refuse_token(expected);
    std::string name(token_);
    advance();
    return name;
  }

  Node call(std::size_t at, const std::string& name) {
    const auto function = std::ranges::find(functions(), name, &Function::name);
    if (function == functions().end()) {
      std::string known;
      for (const Function& one : functions()) known += join(known.empty() ? "" : ", ", one.name);
      throw Fault{at, join("the function ", in_quotes(name), " is not supported; those that are: ", known)};
    }
    Node node{.kind = Node::Kind::call, .at = at, .function = &*function};
    items(node, ")");
    const std::size_t count = node.operands.size();
    if (count < function->fewest_arguments || count > function->most_arguments)
      throw Fault{at, join(name, " is not supported with ", count, count == 1 ? " argument" : " arguments")};
    return node;
  }

  /// A list, a tuple, or an expression in parentheses.
  Node enclosed(std::size_t at, std::string_view closer) {
    const bool is_list = closer == "]";
    Node node{
        Node::Kind::sequence, at, {}, Value::of_items({}, is_list ? Value::Kind::list : Value::Kind::tuple)};
    const Items found = items(node, closer);
    const bool is_bare = found == Items::comprehension || (found == Items::one && !is_list);
    return is_bare ? std::move(node.operands[0]) : std::move(node);
  }

  enum class Items : std::uint8_t { list, one, comprehension };

  /// Adds the operands up to `closer`. A comprehension is one operand.
  Items items(Node& node, std::string_view closer) {
    while (!accept(closer)) {
      node.operands.push_back(nested(&Parser::conditional));
      if (accept(",")) continue;
      const bool is_alone = node.operands.size() == 1, loops = is_alone && token_ == "for" && !closer.empty();
      if (loops) node.operands[0] = comprehension(std::move(node.operands[0]));
      expect(closer);
      return loops ? Items::comprehension : is_alone ? Items::one : Items::list;
    }
    return Items::list;
  }

  Node comprehension(Node item) {
    Node node = node_of(Node::Kind::comprehension, at_, std::move(item));
    const int depth = depth_;
    while (token_ == "for" || token_ == "if") {
      deepen();  // Each clause is evaluated inside the one before.
      if (accept("if")) {
        node.operands.push_back(disjunction());
        continue;
      }
      advance();
      std::string name = identifier("a name");
      expect("in");
      const std::size_t at = at_;
      node.operands.emplace_back(node_of(Node::Kind::loop, at, disjunction())).name = std::move(name);
    }
    depth_ = depth;
    return node;
  }

  std::string_view text_;
  std::string_view token_;  // Empty at the end.
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Node parse(std::string_view text) {
  if (text.size() > longest_expression)
    throw Fault{longest_expression,
                join("it is longer than ", longest_expression, " bytes, which is the limit")};
  return Parser(text).whole();
}

}  // namespace kiln::cli::python
