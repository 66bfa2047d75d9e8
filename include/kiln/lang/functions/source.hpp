// `source` and `source_v`, a kernel's OpenCL C.
#pragma once

#include <string>
#include <string_view>

#include <kiln/lang/functions/kernel.hpp>

namespace kiln {
namespace detail {

/// Text that outlives constant evaluation. If it does not fit, only its size does.
template <std::size_t Capacity>
struct StaticText {
  char text[Capacity + 1] = {};
  std::size_t size = 0;

  constexpr void append(const char* from, std::size_t count) {
    if (size + count <= Capacity) {
      for (std::size_t i = 0; i < count; ++i) text[size + i] = from[i];
    }
    size += count;
  }
};

template <std::size_t Capacity>
constexpr StaticText<Capacity> print_static(const Recordable auto& kernel, const Target& target) {
  Module module(target);
  kernel.record(module);
  const ProgramPrinter printer(module);
  StaticText<Capacity> printed_text;
  printed_text.append(printer.head.chars.data, printer.head.chars.size);
  printed_text.append(printer.code.text.chars.data, printer.code.text.chars.size);
  return printed_text;
}

// An array's size must be known before it is filled. A generous draft saves recording most kernels twice.
inline constexpr std::size_t draft_capacity = std::size_t{1} << 17;

// A local variable would be evaluated once more when the function below runs.
template <const auto& K, Target For>
inline constexpr auto draft_of = print_static<draft_capacity>(K, For);

template <const auto& K, Target For>
consteval auto print_exactly() {
  constexpr const auto& draft = draft_of<K, For>;
  if constexpr (draft.size > draft_capacity) {
    return print_static<draft.size>(K, For);
  } else {
    StaticText<draft.size> printed_text;
    printed_text.append(draft.text, draft.size);
    return printed_text;
  }
}

template <const auto& K, Target For>
inline constexpr auto printed_text = print_exactly<K, For>();

}  // namespace detail

/// A kernel's OpenCL C, written by the C++ compiler. It is NUL-terminated, and needs no library to be linked.
template <const auto& K, Target For = Target{}>
  requires detail::Recordable<std::remove_cvref_t<decltype(K)>>
inline constexpr std::string_view source_v{detail::printed_text<K, For>.text,
                                           detail::printed_text<K, For>.size};

/// A kernel's OpenCL C: the bytes of `source_v`, at run time. A mistake in the body is a `UsageError`.
std::string source(const detail::Generates auto& kernel, const Target& target = {}) {
  return kernel.generate(target).text;
}

}  // namespace kiln
