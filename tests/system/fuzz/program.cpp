#include "program.hpp"

#include <kiln/emit/spelling.hpp>

#include <iterator>
#include <sstream>

namespace fuzz {

std::string to_string(const Node& node, int depth) {
  // clang-format off
  static constexpr const char* names[] = {
      "constant", "variable", "memory", "array", "-", "~", "!", "abs", "+", "-", "*", "/", "%", "<<", ">>", "&",
      "|", "^", "min", "<", "<=", "==", "!=", "&&", "||", "select", "lazy_select", "cast", "bit_cast", "any",
      "construct", "swizzle", "lane", "part", "element", "advance", "vload", "sequence", "call", "block",
      "declare", "declare_move", "declare_named", "declare_var", "declare_reference", "assign", "update", "swap",
      "assign_swizzle", "vstore", "if", "range", "while", "break", "continue", "return"};
  // clang-format on
  static_assert(std::size(names) == static_cast<std::size_t>(Op::return_) + 1);

  std::ostringstream out;
  if (node.op >= Op::block) out << '\n' << std::string(2 * static_cast<std::size_t>(depth), ' ');
  out << '(' << names[static_cast<std::size_t>(node.op)];
  if (node.type.structure != nullptr) {
    out << ":record" << (node.type.pointer ? "*" : "");
  } else if (node.type.scalar != Scalar::none) {
    out << ':' << kiln::detail::scalar_names[static_cast<std::size_t>(node.type.scalar)]
        << (node.type.lanes > 1 ? "4" : "") << (node.type.pointer ? "*" : "");
  }
  if (node.bits != 0 || node.op == Op::constant) out << " #" << std::hex << node.bits;
  for (const Tree& operand : node.operands) out << ' ' << to_string(*operand, depth + 1);
  out << ')';
  return out.str();
}

}  // namespace fuzz
