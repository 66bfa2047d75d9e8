#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <kiln/ir/function.hpp>
#include <kiln/ir/origin.hpp>
#include <kiln/ir/target.hpp>

namespace kiln::detail {

/// What a recording may still spend.
struct Allowance {
  std::size_t nodes = 0;
  std::size_t node_limit = std::is_constant_evaluated() ? 100'000 : 8'000'000;
  std::uintptr_t stack_start = 0;
  std::size_t stack_limit = std::size_t{4} << 20;
};

/// Everything that recording a program produces.
class Module {
 public:
  Target target;
  List<Function*> functions;  ///< Each after those that it calls.
  Id entry = 0;               ///< The kernel to launch.
  List<Origin> origins;
  Allowance allowance;

  constexpr explicit Module(const Target& device) : target(device) { origins.push({}); }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  constexpr ~Module() {
    for (const char* text : texts_) delete[] text;
    for (const Function* function : functions) delete function;
  }

  /// Takes a finished function, unless it has the same one already, and returns its index.
  [[gnu::noinline]] constexpr Id add(Function&& function) {
    for (Id index = 0; index < functions.size; ++index) {
      if (same_function(*functions[index], function)) return index;
    }
    return functions.push(new Function(static_cast<Function&&>(function)));
  }

  /// The function that an `invoke` or a `pure_invoke` calls.
  [[nodiscard]] constexpr const Function& callee(const Node& node) const {
    return *functions[callee_index(node)];
  }

  /// A NUL-terminated copy of `text` and `suffix` that lives as long as the module.
  [[gnu::noinline]] constexpr const char* keep(std::string_view text, std::string_view suffix = {}) {
    char* const copy = new char[text.size() + suffix.size() + 1];
    char* out = copy;
    for (const char c : text) *out++ = c;
    for (const char c : suffix) *out++ = c;
    *out = '\0';
    texts_.push(copy);
    return copy;
  }

 private:
  List<char*> texts_;
};

}  // namespace kiln::detail
