// Atomic operations on elements of global and local memory.
#pragma once

#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#define KILN_DETAIL_ATOMIC(name, operation, Concept)                              \
  template <detail::Concept T>                                                    \
  constexpr Val<T> name(Val<T>& element, detail::AtomicOperand<T> value,          \
                        detail::SideEffect&& effect = detail::Where::current()) { \
    return detail::atomic(effect, operation, element, value);                     \
  }

namespace kiln {
namespace detail {

template <class T>
concept AtomicNumber = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept AtomicInteger = AtomicNumber<T> && std::integral<T>;

template <class T>
using AtomicBits = std::conditional_t<std::integral<T>, T, UnsignedOfSize<sizeof(T)>>;

template <class T>
using AtomicOperand = const std::type_identity_t<Val<T>>&;

/// The address of an element of global or local memory, for atomic operations on it.
template <class T>
class AtomicTarget {
 public:
  constexpr AtomicTarget(Recorder& recorder, Id place) : recorder_(recorder) {
    const Graph& graph = recorder.graph();
    const Id root = graph.root(place);
    Type type = type_of<T>;
    type.pointer = true;
    if (graph.in_memory(root) && graph[place].op != Op::lanes)
      type.space = graph[graph.operand(root, 0)].type.space;
    if (type.space == Space::private_) {
      refuse(
          "an atomic operation needs an element of global or local memory, as in atomic_add(p[i], x), not a "
          "copy or a lane of one");
    }
    space_ = type.space;
    const Id address = recorder.add({Op::address, type}, {place});
    type.scalar = scalar_of<AtomicBits<T>>();
    address_ = recorder.add({Op::bit_cast, type}, {address});
  }

  /// Applies the operation `name`, and returns the bits that were there before.
  template <class... X>
  constexpr Val<AtomicBits<T>> apply(const char* name, const X&... values) const {
    const Node node{.op = Op::atomic, .type = type_of<AtomicBits<T>>, .text = name};
    return {
        Raw{}, recorder_,
        recorder_.add(
            node, {address_, Access::of(compute<AtomicBits<T>>(Op::bit_cast, values))->read(recorder_)...})};
  }

  /// OpenCL C 1.2 has no atomic load, so without PTX this adds nothing to the element's bits.
  [[nodiscard]] constexpr Val<AtomicBits<T>> load() const {
    if (!has_relaxed_access()) return apply("add", Val<AtomicBits<T>>(0));
    const char* const text =
        sizeof(T) == 8 ? "ld.relaxed.gpu.global.u64 %0, [%1];" : "ld.relaxed.gpu.global.u32 %0, [%1];";
    const Id seen = recorder_.add({Op::constant, type_of<AtomicBits<T>>});
    recorder_.add({.op = Op::assembly, .bits = 3, .text = text, .targets = 1}, {seen, address_bits()});
    return {Raw{}, recorder_, seen};
  }

  constexpr void store(const Val<T>& value) const {
    if (!has_relaxed_access()) return static_cast<void>(apply("xchg", value));
    const char* const text =
        sizeof(T) == 8 ? "st.relaxed.gpu.global.u64 [%0], %1;" : "st.relaxed.gpu.global.u32 [%0], %1;";
    recorder_.add({.op = Op::assembly, .bits = 1, .text = text},
                  {address_bits(), Access::of(bit_cast<AtomicBits<T>>(value))->read(recorder_)});
  }

  /// Replaces the element by `change` of it, trying until no other work-item came between.
  template <class Change>
  constexpr Val<T> retry(const Change& change) const {
    using Bits = AtomicBits<T>;
    Val<Bits> seen(Raw{}, recorder_, recorder_.add({Op::constant, type_of<Bits>}));
    record_block(recorder_, {Op::loop}, {}, [&] {
      const Val<Bits> assumed = seen;
      seen = apply("cmpxchg", assumed, change(bit_cast<T>(assumed)));
      recorder_.add({Op::loop_test}, {Access::of(seen != assumed)->read(recorder_)});
    });
    return bit_cast<T>(seen);
  }

  /// NVIDIA's own floating-point addition, which needs no loop.
  constexpr Val<T> add_natively(const Val<T>& value) const {
    constexpr const char* instructions[2][2] = {
        {"atom.global.add.f32 %0, [%1], %2;", "atom.global.add.f64 %0, [%1], %2;"},
        {"atom.shared.add.f32 %0, [%1], %2;", "atom.shared.add.f64 %0, [%1], %2;"}};
    const Node node{.op = Op::assembly,
                    .bits = 3,
                    .text = instructions[space_ == Space::local ? 1 : 0][sizeof(T) / 8],
                    .targets = 1};
    const Id old = recorder_.add({Op::constant, type_of<T>});
    recorder_.add(node, {old, address_bits(), Access::of(value)->read(recorder_)});
    return {Raw{}, recorder_, old};
  }

 private:
  [[nodiscard]] constexpr bool has_relaxed_access() const {
    return recorder_.module().target.ptx >= 70 && space_ == Space::global;
  }
  [[nodiscard]] constexpr Id address_bits() const {
    return recorder_.add({Op::bit_cast, {Scalar::u64}}, {address_});
  }

  Recorder& recorder_;
  Space space_ = Space::global;
  Id address_ = 0;
};

/// Runs `operation` on an element's `AtomicTarget`, unless checked mode finds the element out of bounds.
template <class T, class Operation>
constexpr Val<T> atomically(SideEffect& effect, Val<T>& element, const Operation& operation) {
  Recorder& recorder = Value::need_recorder({Access::of(element)});
  const Id place = Access::of(element)->refer(recorder);
  const auto run = [&] { return bit_cast<T>(operation(AtomicTarget<T>(recorder, place))); };
  const auto run_if_permitted = [&] {
    if (!recorder.is_checked()) return run();
    return branch(Val<bool>(Raw{}, recorder, recorder.in_bounds(place)), run, T{});
  };
  Val<T> old = run_if_permitted();
  effect.gives(*Access::of(old));
  return old;
}

template <class T, class... X>
constexpr Val<T> atomic(SideEffect& effect, const char* name, Val<T>& element, const X&... values) {
  return atomically(effect, element,
                    [&](const AtomicTarget<T>& target) { return target.apply(name, values...); });
}

template <class Rule, class T>
constexpr Val<T> atomic_or_retry(SideEffect& effect, const char* name, Val<T>& element, const Val<T>& value) {
  if constexpr (std::integral<T>) {
    return atomic(effect, name, element, value);
  } else {
    const Val<T> operand = value;  // It is read once, however often the loop runs.
    return atomically(effect, element, [&](const AtomicTarget<T>& target) {
      return target.retry([&](const Val<T>& old) { return Rule::record(old, operand); });
    });
  }
}

}  // namespace detail

/// Changes an element of global or local memory in one step, as in `atomic_add(p[i], x)`, and returns its old
/// value. The element has 32 bits, or 64 where `Target::int64_atomics` holds.
///@{
template <detail::AtomicNumber T>
constexpr Val<T> atomic_add(Val<T>& element, detail::AtomicOperand<T> value,
                            detail::SideEffect&& effect = detail::Where::current()) {
  if constexpr (std::floating_point<T>) {
    if (detail::Value::need_recorder({detail::Access::of(element)}).module().target.ptx >= 60) {
      return detail::atomically(effect, element,
                                [&](const auto& target) { return target.add_natively(value); });
    }
  }
  return detail::atomic_or_retry<detail::BinaryRule<detail::Op::add>>(effect, "add", element, value);
}
template <detail::AtomicNumber T>
constexpr Val<T> atomic_sub(Val<T>& element, detail::AtomicOperand<T> value,
                            detail::SideEffect&& effect = detail::Where::current()) {
  if constexpr (std::integral<T>) {
    return detail::atomic(effect, "sub", element, value);
  } else {
    return atomic_add(element, -value, std::move(effect));
  }
}
template <detail::AtomicNumber T>
constexpr Val<T> atomic_min(Val<T>& element, detail::AtomicOperand<T> value,
                            detail::SideEffect&& effect = detail::Where::current()) {
  return detail::atomic_or_retry<detail::MinRule<"min">>(effect, "min", element, value);
}
template <detail::AtomicNumber T>
constexpr Val<T> atomic_max(Val<T>& element, detail::AtomicOperand<T> value,
                            detail::SideEffect&& effect = detail::Where::current()) {
  return detail::atomic_or_retry<detail::MaxRule<"max">>(effect, "max", element, value);
}
KILN_DETAIL_ATOMIC(atomic_xchg, "xchg", AtomicNumber)
///@}

/// Reads an element in one step, and sees other work-items' atomic changes. It orders no other access.
template <detail::AtomicNumber T>
constexpr Val<T> atomic_load(Val<T>& element, detail::SideEffect&& effect = detail::Where::current()) {
  return detail::atomically(effect, element, [](const auto& target) { return target.load(); });
}

/// Writes an element in one step. It orders no other access.
template <detail::AtomicNumber T>
constexpr void atomic_store(Val<T>& element, detail::AtomicOperand<T> value,
                            detail::SideEffect&& effect = detail::Where::current()) {
  detail::atomically(effect, element, [&](const auto& target) {
    target.store(value);
    return Val<T>(0);
  });
}

/// Stores `value` if the element has the bits of `expected`, in one step, and returns its old value.
template <detail::AtomicNumber T>
constexpr Val<T> atomic_cmpxchg(Val<T>& element, detail::AtomicOperand<T> expected,
                                detail::AtomicOperand<T> value,
                                detail::SideEffect&& effect = detail::Where::current()) {
  return detail::atomic(effect, "cmpxchg", element, expected, value);
}

/// Changes an integer element of global or local memory in one step, and returns its old value.
///@{
template <detail::AtomicInteger T>
constexpr Val<T> atomic_inc(Val<T>& element, detail::SideEffect&& effect = detail::Where::current()) {
  return detail::atomic(effect, "inc", element);
}
template <detail::AtomicInteger T>
constexpr Val<T> atomic_dec(Val<T>& element, detail::SideEffect&& effect = detail::Where::current()) {
  return detail::atomic(effect, "dec", element);
}
KILN_DETAIL_ATOMIC(atomic_and, "and", AtomicInteger)
KILN_DETAIL_ATOMIC(atomic_or, "or", AtomicInteger)
KILN_DETAIL_ATOMIC(atomic_xor, "xor", AtomicInteger)
///@}

}  // namespace kiln
