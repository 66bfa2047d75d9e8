// Copies from global to local memory that go on while a kernel computes, where the device can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kiln/emit/text.hpp>
#include <kiln/group/collective_scope.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/logic.hpp>

namespace kiln {
namespace detail::matrix {

using Chunk = Vec<std::uint32_t, 4>;

/// Checked mode cannot see into PTX, so it takes the portable path.
constexpr bool has_ampere_ptx(const Target& target) { return target.ptx >= 80 && !target.checked; }

}  // namespace detail::matrix

/// The number of elements that one `copy_async` moves: 16 bytes.
template <class T>
  requires(16 % sizeof(T) == 0)
inline constexpr int copy_width = static_cast<int>(16 / sizeof(T));

/// `count` uninitialized elements of local memory that start at a multiple of 16 bytes.
template <class T>
constexpr Local<T> aligned_local(Builder& k, int count) {
  const auto chunks = static_cast<std::size_t>((count + copy_width<T> - 1) / copy_width<T>);
  return k.local<detail::matrix::Chunk>(chunks).template reinterpret<T>();
}

/// Starts to copy `copy_width<T>` elements. Both addresses must be multiples of 16 bytes.
template <class T>
constexpr void copy_async(Builder& k, const Local<T>& to, const std::type_identity_t<Global<const T>>& from) {
  using namespace detail::matrix;
  if (has_ampere_ptx(k.target())) return ptx(k, "cp.async.cg.shared.global [%0], [%1], 16;", to, from);
  *to.template reinterpret<Chunk>() = *from.template reinterpret<Chunk>();
}

/// Starts the copy if `exists` holds. Otherwise it writes zeros, and `from` is not read. With a `count`, it
/// moves that many elements: 4, 8 or 16 bytes, of which both addresses are multiples.
template <class T>
constexpr void copy_async(Builder& k, const Local<T>& to, const std::type_identity_t<Global<const T>>& from,
                          const Val<bool>& exists, int count = copy_width<T>) {
  using namespace detail::matrix;
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  if (bytes != 4 && bytes != 8 && bytes != 16) detail::refuse("copy_async moves 4, 8 or 16 bytes at a time");
  if (has_ampere_ptx(k.target())) {
    detail::Text text;  // Only whole chunks can bypass the first cache.
    text << "{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async." << (bytes == 16 ? "cg" : "ca");
    (text << ".shared.global [%0], [%1], ").number(bytes) << ", p; }";
    return ptx(k, text.view(), to, from, select(exists, 1, 0));
  }
  const auto copy_as = [&]<class Bits>(const Val<Bits>& zero) {
    k.if_(exists, [&] { *to.template reinterpret<Bits>() = *from.template reinterpret<Bits>(); }).else_([&] {
      *to.template reinterpret<Bits>() = zero;
    });
  };
  if (bytes == 4) copy_as(Val<std::uint32_t>(0U));
  if (bytes == 8) copy_as(Val<Vec<std::uint32_t, 2>>(0U));
  if (bytes == 16) copy_as(Val<Chunk>(0U));
}

/// Makes a batch, perhaps empty, of the copies that this work-item has started since its last batch.
constexpr void commit_copies(Builder& k) {
  if (detail::matrix::has_ampere_ptx(k.target())) ptx(k, "cp.async.commit_group;");
}

/// Waits until all but each work-item's latest `pending` batches have arrived. It is a barrier.
constexpr void await_copies(Builder& k, int pending = 0, detail::Where where = detail::Where::current()) {
  const detail::collective::Scope scope(k, "await_copies", where);
  if (pending < 0) detail::refuse("await_copies takes the number of batches that may be pending: 0 or more");
  if (detail::matrix::has_ampere_ptx(k.target())) {
    detail::Text text;
    (text << "cp.async.wait_group ").number(static_cast<std::size_t>(pending)) << ';';
    ptx(k, text.view());
  }
  k.barrier();
}

}  // namespace kiln
