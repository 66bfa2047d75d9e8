// Hints for a device's caches.
#pragma once

#include <kiln/lang/builder.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/functions/external.hpp>

namespace kiln {
namespace detail {

// PoCL compiles for the processor itself, and there ignores OpenCL's `prefetch`. Clang's own functions work.
inline constexpr const char* prefetch_source =
    "#if defined(__x86_64__) || defined(__aarch64__)\n"
    "#define kiln_prefetch(p) __builtin_prefetch((const void*)(size_t)(p), 0, 2)\n"
    "#else\n"
    "#define kiln_prefetch(p) prefetch(p, 1)\n"
    "#endif";

inline constexpr const char* streaming_source =
    "#ifdef __clang__\n"
    "#define kiln_store_streaming(x, p) __builtin_nontemporal_store(x, p)\n"
    "#else\n"
    "#define kiln_store_streaming(x, p) (*(p) = (x))\n"
    "#endif";

}  // namespace detail

/// Starts to bring the memory at `address` into a cache, where the driver can. It changes no result, and the
/// address need not lie in an array.
template <class T>
constexpr void prefetch(Builder& k, const Pointer<T, Space::global>& address) {
  External<void(Global<const std::uint8_t>)>("kiln_prefetch", detail::prefetch_source)(
      k, address.template reinterpret<std::uint8_t>());
}

/// `*address`, for an element that will not be read again soon. Where the driver can, the caches drop it
/// first, and so keep what is read often.
template <class T>
constexpr Val<std::remove_const_t<T>> load_streaming(Builder& k, const Pointer<T, Space::global>& address,
                                                     detail::Where where = detail::Where::current()) {
  if constexpr (detail::PtxRegister<std::remove_const_t<T>> && sizeof(T) >= 4) {
    if (k.target().ptx != 0 && !detail::Access::bounds(address)) {  // Only a subscript checks those.
      auto value = k.var(T{});
      ptx(k, sizeof(T) == 4 ? "ld.global.cs.b32 %0, [%1];" : "ld.global.cs.b64 %0, [%1];", ptx_out(value),
          address);
      return value;
    }
  }
  return address[detail::Index(0, where)];
}

/// Does `*address = value` for a number or a vector that will not be read soon. Where the driver can, the
/// store goes past the caches, which pays if it fills a line of them.
template <class T>
  requires(detail::Number<T> || detail::Vector<T>)
constexpr void store_streaming(Builder& k, const std::type_identity_t<Val<T>>& value,
                               const Pointer<T, Space::global>& address,
                               detail::Where where = detail::Where::current()) {
  if (k.target().checked || k.target().kind != DeviceKind::cpu || detail::ShortFloat<detail::Lane<T>>) {
    address[detail::Index(0, where)] = value;
  } else {
    External<void(Val<T>, Global<T>)>("kiln_store_streaming", detail::streaming_source)(k, value, address);
  }
}

}  // namespace kiln
