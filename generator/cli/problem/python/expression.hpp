// A Python expression from a problem file, which is interpreted and can reach nothing but its names.
#pragma once

#include <kiln/ir/function_ref.hpp>

#include <map>
#include <optional>

#include "cli/problem/python/value.hpp"

namespace kiln::cli::python {

/// What a name stands for.
struct Binding {
  /// A constant's value. For a variable, the list of all its values, which `min`, `max`, `len` and a
  /// subscript get in place of its present one, as in Kernel Tuner's sizes.
  Value value{};
  std::optional<std::size_t> variable{};  ///< The number under which an evaluation asks for its value.
};

using Names = std::map<std::string, Binding>;
using Variables = FunctionRef<Value(std::size_t variable)>;

/// The steps that one evaluation may take.
inline constexpr std::uint64_t evaluation_steps = 1 << 20;

struct Node;

/// Immutable, and cheap to copy. Each of its errors is a `ValueError` that names the place and the column.
class Expression {
 public:
  Expression(std::string text, std::string place, const Names& names);

  /// The variables that it may read, each once.
  [[nodiscard]] const std::vector<std::size_t>& variables() const { return variables_; }
  [[nodiscard]] const std::string& place() const { return place_; }

  [[nodiscard]] Value evaluate(Variables variables, Steps& steps) const;
  [[nodiscard]] Value evaluate(Variables variables) const;
  /// For one that has no variables.
  [[nodiscard]] Value evaluate() const;

 private:
  [[noreturn]] void refuse(std::size_t at, const std::string& cause) const;

  std::string text_;
  std::string place_;
  std::shared_ptr<const Node> root_;
  std::vector<std::size_t> variables_;
};

}  // namespace kiln::cli::python
