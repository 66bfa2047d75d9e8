#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <kiln/ir/graph.hpp>
#include <kiln/ir/origin.hpp>
#include <kiln/ir/target.hpp>

namespace kiln::detail {

/// Everything that recording a kernel produces.
class Module {
 public:
  Target target;
  const char* name = nullptr;
  std::array<std::size_t, 3> local_size{};
  Graph graph;
  List<Origin> origins;

  constexpr explicit Module(const Target& device) : target(device) { origins.push({}); }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  constexpr ~Module() {
    for (const char* text : texts_) delete[] text;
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
