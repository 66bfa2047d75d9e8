// What quantized data needs: vectors from a struct's array field, and dot products of bytes.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/struct.hpp>

namespace kiln {
namespace detail {

template <class T>
concept Byte = std::same_as<T, std::int8_t> || std::same_as<T, std::uint8_t>;

}  // namespace detail

/// `N` items of an array from `first` on, as a vector. From a field in memory, as in
/// `vload<4>(blocks[i].weights, j)`, that is one load.
template <int N, detail::Number T, std::size_t Size, detail::Offset X = int>
  requires(N <= Size && !std::same_as<T, bool>)
constexpr Val<Vec<T, N>> vload(const Val<std::array<T, Size>>& items, const X& first = 0,
                               detail::Where where = detail::Where::current()) {
  using namespace detail;
  Recorder& recorder = Value::need_recorder({Access::of(items)});
  const auto item = [&](int i) -> const Val<T>& { return items[Index(first + i, where)]; };
  // Checked mode tests each item, and a packed struct need not align them.
  const Graph& graph = recorder.graph();
  const Id root = graph.root(Access::of(item(N - 1))->refer(recorder));
  if (recorder.is_checked() || !graph.in_memory(root) || graph[root].type.structure->alignment < sizeof(T)) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return Val<Vec<T, N>>{item(I)...};
    }(std::make_integer_sequence<int, N>());
  }
  Type pointer = graph[graph.operand(root, 0)].type;
  pointer.scalar = scalar_of<T>();
  pointer.structure = nullptr;
  const Value address(recorder, recorder.add({Op::address, pointer}, {Access::of(item(0))->refer(recorder)}));
  return make_place<Vec<T, N>>({Op::packed}, {&address});
}

/// `sum` plus the four products of signed or unsigned bytes, which is one instruction on most GPUs. Make the
/// vectors from 32 bits with `bit_cast`.
template <detail::Byte A, detail::Byte B>
constexpr Val<int> packed_dot(Builder& k, const Val<Vec<A, 4>>& a, const Val<Vec<B, 4>>& b,
                              const Val<int>& sum = 0) {
  if (k.target().ptx >= 61) {
    constexpr const char* instructions[2][2] = {
        {"dp4a.u32.u32 %0, %1, %2, %3;", "dp4a.u32.s32 %0, %1, %2, %3;"},
        {"dp4a.s32.u32 %0, %1, %2, %3;", "dp4a.s32.s32 %0, %1, %2, %3;"}};
    return ptx<int>(k, instructions[std::is_signed_v<A> ? 1 : 0][std::is_signed_v<B> ? 1 : 0],
                    bit_cast<int>(a), bit_cast<int>(b), sum);
  }
  const auto products = cast<int>(a) * cast<int>(b);
  return sum + products[0] + products[1] + products[2] + products[3];
}

}  // namespace kiln
