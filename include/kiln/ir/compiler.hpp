// All that Kiln takes from a compiler beyond standard C++20. The rest of Kiln names no compiler.
#pragma once

#include <cstddef>
#include <type_traits>

#if defined(min) || defined(max)
#error "kiln: min and max are macros, as <windows.h> makes them; define NOMINMAX before you include it"
#endif

// The tests define KILN_DETAIL_STANDARD_ONLY, to compile what other compilers get.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(KILN_DETAIL_STANDARD_ONLY)

#define KILN_DETAIL_NOINLINE [[gnu::noinline]]
#define KILN_DETAIL_COLD [[gnu::cold, gnu::noinline]]
/// A function of the standard library, without the header, which is slow to compile.
#define KILN_DETAIL_STD(function) __builtin_##function
#define KILN_DETAIL_ALLOW_SHADOWS \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define KILN_DETAIL_END_ALLOW _Pragma("GCC diagnostic pop")
/// Unlike the address of a local, this is on the real stack under a sanitizer too.
#define KILN_DETAIL_STACK_ADDRESS(local) __builtin_frame_address(0)

#else

#include <cmath>
#include <cstring>
#include <limits>
#include <memory>

#ifdef _MSC_VER
#define KILN_DETAIL_NOINLINE __declspec(noinline)
#define KILN_DETAIL_ALLOW_SHADOWS __pragma(warning(push)) __pragma(warning(disable : 4458))
#define KILN_DETAIL_END_ALLOW __pragma(warning(pop))
#else
#define KILN_DETAIL_NOINLINE
#define KILN_DETAIL_ALLOW_SHADOWS
#define KILN_DETAIL_END_ALLOW
#endif
#define KILN_DETAIL_COLD KILN_DETAIL_NOINLINE
#define KILN_DETAIL_STD(function) std::function
#define KILN_DETAIL_STACK_ADDRESS(local) (&(local))
#define KILN_DETAIL_NO_BUILTINS

#endif

/// The current function's name, with its template arguments.
#if defined(__GNUC__) || defined(__clang__)
#define KILN_DETAIL_SIGNATURE __PRETTY_FUNCTION__
#else
#define KILN_DETAIL_SIGNATURE __FUNCSIG__
#endif

/// A number that differs each time that it is expanded.
#define KILN_DETAIL_COUNTER __COUNTER__
#define KILN_DETAIL_RESTRICT __restrict

namespace kiln::detail {

/// `a == b`, for pointers that may be to inline variables. Under -fsanitize=undefined GCC allows for those
/// being null, and so can tell in a constant expression only that one equals itself.
constexpr bool same_address(const void* a, const void* b) {
#if defined(__GNUC__) && !defined(__clang__)
  if (std::is_constant_evaluated()) return __builtin_constant_p(a == b) && a == b;
#endif
  return a == b;
}

/// Multiplies `product` by `factor`, and says whether that overflowed, which leaves it without meaning.
template <class T>
constexpr bool multiply_overflows(T& product, std::type_identity_t<T> factor) {
#ifdef KILN_DETAIL_NO_BUILTINS
  using Unsigned = std::make_unsigned_t<T>;
  const T first = product;
  product = static_cast<T>(static_cast<Unsigned>(first) * static_cast<Unsigned>(factor));
  if (std::is_signed_v<T> && first == T(-1)) return factor == std::numeric_limits<T>::min();
  return first != 0 && product / first != factor;
#else
  return __builtin_mul_overflow(product, factor, &product);
#endif
}

}  // namespace kiln::detail
