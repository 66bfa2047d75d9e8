// A value in a user's JSON file, which knows its place there and names it in every complaint.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <initializer_list>
#include <string_view>

#include "cli/problem/python/expression.hpp"

namespace kiln::cli {

/// It may be absent, as is a null. Whatever needs a value throws an `Error` if that is absent or of another
/// kind.
class Field {
 public:
  using Words = std::initializer_list<std::string_view>;

  /// The whole of a file. Throws an `Error` that names the line if it is not JSON.
  static Field parse(std::string_view text);

  explicit operator bool() const { return value_ != nullptr; }
  /// Such as "KernelSpecification.Arguments[2].Size".
  [[nodiscard]] const std::string& place() const { return place_; }
  [[noreturn]] void refuse(const std::string& cause) const;

  /// Absent if this is.
  Field operator[](const std::string& key) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  /// Refuses any other key, unless it is evidently a comment.
  void allow_only(Words keys) const;
  /// None if this is absent.
  [[nodiscard]] std::vector<Field> items() const;

  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  /// The one of `words` that it is, in any letter case; the first if it is absent.
  [[nodiscard]] std::string_view one_of(Words words) const;
  /// A number, boolean or string, or a list of those.
  [[nodiscard]] python::Value value() const;
  /// From a string, or a number that stands for itself.
  [[nodiscard]] python::Expression expression(const python::Names& names) const;

 private:
  using Document = std::shared_ptr<const nlohmann::ordered_json>;
  Field(Document value, std::string place);
  void require(bool is_right, const char* kind) const;

  Document value_;  // It keeps the whole file alive.
  std::string place_;
};

/// Calls `use`, and puts a place before the message of any `ValueError`.
decltype(auto) at_place(const std::string& place, const auto& use) {
  try {
    return use();
  } catch (const python::ValueError& error) {
    throw Error(place + ": " + error.what());
  }
}

}  // namespace kiln::cli
