// The local memory that collectives work in, and the size of the group that shares it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kiln/lang/builder.hpp>
#include <kiln/lang/memory/local_pool.hpp>

namespace kiln::detail::collective {

/// The number of work-items in a group.
constexpr int group_size(const Builder& k) {
  const auto size = k.required_local_size();
  if (size[0] == 0) {
    refuse("a collective needs the group's size while recording: call k.require_local_size(...) before it");
  }
  if (size[0] > 65536 || size[1] > 65536 || size[2] > 65536 || size[0] * size[1] * size[2] > 65536) {
    refuse("a collective works on groups of at most 65536 work-items: require a smaller local size");
  }
  return static_cast<int>(size[0] * size[1] * size[2]);
}

/// A work-item's place in its group, with dimension 0 running fastest.
constexpr Val<int> index_in_group(Builder& k) {
  const auto size = k.required_local_size();
  auto index = k.var(0);
  for (std::size_t dimension = 3; dimension-- > 0;) {
    if (size[dimension] == 1) continue;
    index = index * static_cast<int>(size[dimension]) + k.local_id<int>(static_cast<int>(dimension));
  }
  return named("item", index);
}

/// Whether a collective's own barriers keep one run's writes from the reads of the run before.
enum class Reuse : std::uint8_t { needs_barrier, is_safe };

/// `count` elements of local memory that no work-item is still reading. The whole group must call it.
template <class T>
constexpr Local<T> local_scratch(Builder& k, int count, Reuse reuse = Reuse::needs_barrier) {
  using Unit = std::conditional_t<alignof(T) <= 16, Vec<std::uint32_t, 4>, Vec<std::uint64_t, 16>>;
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  // An array of its own saves a collective a barrier, so small ones get one until an allowance is spent.
  constexpr const char* own_name = "partials";
  const std::size_t allowance = k.target().local_memory / 8;
  if (const LocalPool<T> own(k, own_name); bytes <= allowance / 2 && own.bytes() + bytes <= allowance) {
    if (own.repeats() && reuse == Reuse::needs_barrier) k.barrier();
    return k.local<T>(static_cast<std::size_t>(count), own_name);
  }
  const LocalPool<Unit> pool(k, "group_scratch");
  if (pool.repeats() || pool.has_shared()) k.barrier();
  const Local<Unit> units = pool.shared((bytes + sizeof(Unit) - 1) / sizeof(Unit));
  // Mesa 22, which has no subgroups, takes a constant index into these for a lane of the first unit, and
  // drops what depends on one beyond it. An offset of 0 that it cannot see prevents that.
  const bool may_be_mesa = k.target().ptx == 0 && !k.target().subgroups;
  return (may_be_mesa ? units + k.work_dim() / 4U : units).template reinterpret<T>();
}

}  // namespace kiln::detail::collective
