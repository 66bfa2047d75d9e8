// Reads a user's JSON within limits, and checks the kind of each value.
#include "cli/problem/field.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <utility>

#include "io/text.hpp"

namespace kiln::cli {
namespace {

using detail::join;
using python::Value;

/// The parser copies nested values by recursion, and looks for each key among all before it. Of two
/// fields with one name, it would silently drop the first.
void require_modest_shape(std::string_view text) {
  constexpr std::size_t deepest = 64, most_keys = 1024;
  std::vector<std::set<std::string_view>> keys(1);  // So far, in each open list or object.
  std::string_view last_string;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      last_string =
          is_quoted ? last_string.substr(0, last_string.size() - (text.size() - at)) : text.substr(at + 1);
      is_quoted = !is_quoted;
    }
    if (c == '\\') ++at;
    if (is_quoted) continue;
    if (c == '[' || c == '{') keys.emplace_back();
    if ((c == ']' || c == '}') && keys.size() > 1) keys.pop_back();
    const auto refuse = [&](const auto&... cause) {
      throw Error(join("line ", std::ranges::count(text.substr(0, at), '\n') + 1, ": ", cause...));
    };
    if (c == ':' && !last_string.empty() && !keys.back().insert(std::exchange(last_string, {})).second)
      refuse("an object has this field twice; join them, or remove one");
    if (keys.size() > deepest + 1 || keys.back().size() > most_keys)
      refuse("JSON may be nested ", deepest, " deep, with ", most_keys,
             " keys in an object, which are the limits");
  }
}

}  // namespace

Field::Field(Document value, std::string place)
    : value_(value && !value->is_null() ? std::move(value) : nullptr), place_(std::move(place)) {}

Field Field::parse(std::string_view text) {
  if (detail::is_wide_text(text))
    throw Error("it is UTF-16 or another binary file; save it as JSON in UTF-8");
  require_modest_shape(text);
  try {
    return {std::make_shared<nlohmann::ordered_json>(nlohmann::ordered_json::parse(text)), ""};
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();  // It begins with a code in brackets.
    throw Error("it is not JSON: " + detail::shortened(cause.substr(cause.find(']') + 2), 300));
  }
}

void Field::refuse(const std::string& cause) const {
  throw Error(join(place_.empty() ? "it" : place_, " ", cause));
}

void Field::require(bool is_right, const char* kind) const {
  if (!is_right) refuse(join(value_ ? "must be " : "is missing; give ", kind));
}

Field Field::operator[](const std::string& key) const {
  require(!value_ || value_->is_object(), "an object");
  const bool has_key = value_ && value_->contains(key);
  return {has_key ? Document(value_, &value_->at(key)) : nullptr,
          place_.empty() ? key : join(place_, ".", key)};
}

std::vector<std::string> Field::keys() const {
  std::vector<std::string> keys;
  if (!value_) return keys;
  require(value_->is_object(), "an object");
  for (auto member = value_->begin(); member != value_->end(); ++member) keys.push_back(member.key());
  return keys;
}

void Field::allow_only(Words keys) const {
  for (const std::string& key : this->keys()) {
    const bool is_comment =
        key.starts_with('$') || key.starts_with('_') || key == "Comment" || key == "Description";
    if (is_comment || std::ranges::count(keys, key) != 0 || !(*this)[key]) continue;
    refuse(join("has the field ", python::in_quotes(key),
                ", which is not supported; remove it, or spell it as one of ",
                detail::join_each(keys, ", ")));
  }
}

std::vector<Field> Field::items() const {
  std::vector<Field> items;
  if (!value_) return items;
  require(is_list(), "a list");
  for (const auto& item : *value_)
    items.push_back({Document(value_, &item), join(place_, "[", items.size(), "]")});
  return items;
}

bool Field::is_text() const { return value_ && value_->is_string(); }
bool Field::is_number() const { return value_ && value_->is_number(); }
bool Field::is_list() const { return value_ && value_->is_array(); }

std::string Field::text() const {
  require(is_text(), "a string");
  std::string text = value_->get<std::string>();
  if (text.find('\0') != std::string::npos) refuse("holds a null character; remove it");
  return text;
}

double Field::number() const {
  require(is_number(), "a number");
  return value_->get<double>();
}

std::string_view Field::one_of(Words words) const {
  if (!value_) return *words.begin();
  for (const std::string_view word : words) {
    if (detail::in_lower_case(word) == detail::in_lower_case(text())) return word;
  }
  refuse(join("is ", python::in_quotes(text()), ", which is not supported; give ",
              words.size() > 1 ? "one of " : "", detail::join_each(words, ", ")));
}

Value Field::value() const {
  require(value_ && !value_->is_object(), "a number, a string or a list");
  if (is_list()) {
    std::vector<Value> values;
    for (const Field& item : items()) values.push_back(item.value());
    return Value::of_items(std::move(values));
  }
  if (is_text()) return Value::of_text(text());
  if (value_->is_boolean()) return Value::of_bool(value_->get<bool>());
  if (value_->is_number_float()) return Value::of_real(number());
  if (value_->is_number_unsigned() && value_->get<std::uint64_t>() > INT64_MAX)
    refuse("does not fit in a signed integer of 64 bits; use a smaller number");
  return Value::of_int(value_->get<std::int64_t>());
}

python::Expression Field::expression(const python::Names& names) const {
  require(value_ && value_->is_primitive(), "a number, or an expression in a string");
  return {is_text() ? text() : value().describe(), place_, names};
}

}  // namespace kiln::cli
