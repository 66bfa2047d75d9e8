// Inline PTX, for NVIDIA's devices.
#pragma once

#include <string_view>

#include <kiln/lang/builder.hpp>

namespace kiln {
namespace detail {

template <class T, bool IsRead>
struct PtxResult {
  Val<T>& value;
};

/// The order in which operands must come: 0 for `ptx_out`, 1 for `ptx_inout` and 2 for an input.
template <class X>
inline constexpr int ptx_rank = 2;

template <class T, bool IsRead>
inline constexpr int ptx_rank<PtxResult<T, IsRead>> = IsRead ? 1 : 0;

template <class T>
concept PtxRegister = Number<T> && sizeof(T) >= 2 && !ShortFloat<T>;

template <class X>
constexpr Id ptx_operand(Recorder& recorder, const X& x) {
  if constexpr (ptx_rank<X> < 2) {
    return Access::of(x.value)->refer(recorder);
  } else {
    static_assert(
        PtxRegister<Plain<X>>,
        "kiln: a PTX operand is a pointer or a scalar of 16, 32 or 64 bits; pack others with bit_cast");
    return Access::of(as<Plain<X>>(x))->read(recorder);
  }
}

// An address in local memory is an offset of 32 bits.
template <class T, Space In>
constexpr Id ptx_operand(Recorder& recorder, const Pointer<T, In>& pointer) {
  using Address = std::conditional_t<In == Space::local, std::uint32_t, std::uint64_t>;
  return ptx_operand(recorder, as<Address>(bit_cast<std::uint64_t>(pointer)));
}

template <class... X>
constexpr Id record_ptx(Builder& k, Node node, std::string_view text, const X&... operands) {
  Recorder& recorder = Access::recorder(k);
  if (k.target().ptx == 0) refuse("this target has no inline PTX: use it only where k.target().ptx != 0");
  node.text = recorder.module().keep(text);
  return recorder.add(node, {ptx_operand(recorder, operands)...});
}

}  // namespace detail

/// Marks an operand that `ptx` writes.
template <detail::PtxRegister T>
constexpr auto ptx_out(Val<T>& value) {
  return detail::PtxResult<T, false>{value};
}

/// Marks an operand that `ptx` reads and writes.
template <detail::PtxRegister T>
constexpr auto ptx_inout(Val<T>& value) {
  return detail::PtxResult<T, true>{value};
}

/// Inline PTX whose only effect is its result, `%0`. The inputs are `%1` onwards.
template <detail::PtxRegister Result, class... X>
  requires((detail::ptx_rank<X> == 2) && ...)
constexpr Val<Result> ptx(Builder& k, std::string_view text, const X&... inputs) {
  const detail::Id id =
      detail::record_ptx(k, {detail::Op::pure_assembly, detail::type_of<Result>}, text, inputs...);
  return {detail::Raw{}, detail::Access::recorder(k), id};
}

/// Inline PTX that runs where it stands. Its operands are `%0` onwards: `ptx_out`s, `ptx_inout`s, then
/// inputs. It is taken to touch memory if it has a pointer among its operands, or no result.
template <class... X>
constexpr void ptx(Builder& k, std::string_view text, const X&... operands) {
  constexpr bool is_ordered = [] {
    [[maybe_unused]] int last = 0;
    return ((std::exchange(last, detail::ptx_rank<X>) <= detail::ptx_rank<X>) && ...);
  }();
  static_assert(is_ordered, "kiln: list the operands of ptx in this order: ptx_out, ptx_inout, inputs");
  constexpr std::uint64_t written = (0U + ... + (detail::ptx_rank<X> == 0 ? 1U : 0U));
  constexpr std::uint16_t results = (0U + ... + (detail::ptx_rank<X> < 2 ? 1U : 0U));
  constexpr bool touches_memory = results == 0 || ((detail::ptx_rank<X> == 2 && !detail::Operand<X>) || ...);
  const std::uint64_t bits = written << 1 | (touches_memory ? 1U : 0U);
  detail::record_ptx(k, {.op = detail::Op::assembly, .bits = bits, .targets = results}, text, operands...);
}

}  // namespace kiln
