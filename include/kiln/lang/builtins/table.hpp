// Makes a function of each row of the table of built-ins.
#pragma once

#include <kiln/lang/builtins/rules.hpp>

// These are constrained templates, since function objects would clash with the C library's names.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define KILN_BUILTIN(name, Rule, form, ...) KILN_DETAIL_BUILTIN_##form(name, Rule, __VA_ARGS__)
#define KILN_DETAIL_BUILTIN_0(name, Rule, none)
#define KILN_DETAIL_BUILTIN_1(name, Rule, a)      \
  template <detail::Operands X>                   \
  constexpr auto name(const X& a) {               \
    return detail::apply<detail::Rule<#name>>(a); \
  }
#define KILN_DETAIL_BUILTIN_2(name, Rule, a, b)      \
  template <class X, detail::Operands<X> Y>          \
  constexpr auto name(const X& a, const Y& b) {      \
    return detail::apply<detail::Rule<#name>>(a, b); \
  }
#define KILN_DETAIL_BUILTIN_3(name, Rule, a, b, c)          \
  template <class X, class Y, detail::Operands<X, Y> Z>     \
  constexpr auto name(const X& a, const Y& b, const Z& c) { \
    return detail::apply<detail::Rule<#name>>(a, b, c);     \
  }
#define KILN_DETAIL_BUILTIN_MASK(name, Rule, a) \
  template <detail::Boolean T>                  \
  constexpr Val<bool> name(const Val<T>& a) {   \
    return detail::Rule<#name>::record(a);      \
  }
#define KILN_DETAIL_BUILTIN_OUT(name, Second, a, b)                   \
  template <detail::Floating T>                                       \
  constexpr Val<T> name(const Val<T>& a, Val<detail::Second<T>>* b) { \
    return detail::with_output<T>(#name, *b, a);                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace kiln {
#include <kiln/ir/builtins.def>
}  // namespace kiln
