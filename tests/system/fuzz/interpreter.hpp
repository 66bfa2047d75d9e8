#pragma once

#include <kiln/lang/lang.hpp>

#include "box.hpp"
#include "program.hpp"
#include "types.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace fuzz {

using Action = std::function<void()>;
using Thunk = std::function<Box()>;
using Function = std::function<Box(Box)>;

inline constexpr auto shift_left = [](const auto& a, const auto& b) { return a << b; };
inline constexpr auto shift_right = [](const auto& a, const auto& b) { return a >> b; };

template <class T>
inline constexpr auto cast_to = [](const auto& x) { return kiln::cast<T>(x); };

/// Runs a program as C++: on plain values if `Side` is `Host`, and on Kiln's if it is `Device`.
template <class Side>
class Interpreter {
 public:
  explicit Interpreter(Side& side) : side_(side) {}

  /// Runs the statements of a block or a sequence, and returns the value of the latter.
  Box run(const Node& block) {
    std::vector<Box> scope;
    for (const Tree& node : block.operands) {
      if (side_.is_leaving()) break;
      if (node->op < Op::block) return copy(*node);
      if (node->op >= Op::declare && node->op <= Op::declare_reference) {
        slots_[node->bits] = scope.emplace_back(declare(node->op, (*node)[0])).borrow();
      } else {
        execute(*node);
      }
    }
    return {};
  }

 private:
  template <class T>
  using Value = typename Side::template Value<T>;

  template <class T>
  static Value<T>& as(const Box& box) {
    return box.get<Value<T>>();
  }

  template <class T>
  using Promoted = std::conditional_t<std::integral<T> && sizeof(T) < sizeof(int), int, T>;

  template <class T>
  using Truth = std::conditional_t<type_of<T>.lanes == 1, bool, Four<bool>>;

  Box copy(const Node& node) {
    Box box = evaluate(node);
    if (box.is_owned()) return box;
    Everything::visit(node.type, [&]<class T>(Tag<T>) { box = Box(new auto(as<T>(box))); });
    return box;
  }

  Box declare(Op how, const Node& value) {
    if (how == Op::declare) return copy(value);
    Box box = evaluate(value);
    if (how == Op::declare_reference) return box;
    Box result;
    if (how == Op::declare_move) {
      Everything::visit(value.type, [&]<class T>(Tag<T>) { result = Box(new auto(std::move(as<T>(box)))); });
    } else {
      Objects::visit(value.type, [&]<class T>(Tag<T>) {
        result =
            Box(how == Op::declare_var ? new auto(side_.var(as<T>(box))) : new auto(Side::named(as<T>(box))));
      });
    }
    return result;
  }

  void execute(const Node& node) {
    const auto body = [&](std::size_t index) { return Action([this, &node, index] { run(node[index]); }); };
    switch (node.op) {
      case Op::block:
        run(node);
        return;
      case Op::if_:
        return side_.branch(as<bool>(evaluate(node[0])), body(1),
                            node.operands.size() > 2 ? body(2) : Action());
      case Op::while_:
        return side_.repeat([&] { return evaluate(node[0]); }, body(1));
      case Op::range:
        return range(node);
      case Op::break_:
      case Op::continue_:
        return side_.leave(node.op);
      case Op::return_:
        if (node.operands.empty()) {
          return side_.leave(node.op);
        }
        return Results::visit(node[0].type, [&]<class T>(Tag<T>) { side_.give(as<T>(evaluate(node[0]))); });
      default:
        return write(node);
    }
  }

  void range(const Node& node) {
    const Box begin = evaluate(node[0]), end = evaluate(node[1]), step = evaluate(node[2]);
    const std::function<void(Box)> body = [&](Box counter) {
      slots_[node.bits] = std::move(counter);
      run(node[3]);
    };
    Counters::visit(node[0].type, [&]<class T>(Tag<T>) {
      if (node[2].op == Op::constant) {
        side_.range(as<T>(begin), as<T>(end), static_cast<int>(node[2].bits), body);
      } else {
        side_.range(as<T>(begin), as<T>(end), as<int>(step), body);
      }
    });
  }

  void write(const Node& node) {
    const Box value = evaluate(node[1]), target = evaluate(node[0]);
    const Type& type = node[1].type;
    switch (node.op) {
      case Op::assign:
        return Everything::visit(type, [&]<class T>(Tag<T>) { as<T>(target) = as<T>(value); });
      case Op::swap:
        return Objects::visit(type, [&]<class T>(Tag<T>) { std::swap(as<T>(target), as<T>(value)); });
      case Op::assign_swizzle:
        return Vectors::visit(type,
                              [&]<class T>(Tag<T>) { Side::assign_swizzle(as<T>(target), as<T>(value)); });
      case Op::vstore:
        return Vectors::visit(type,
                              [&]<class T>(Tag<T>) { Side::vstore(as<T>(value), as<Ptr<Lane<T>>>(target)); });
      default:
        return Storables::visit(type, [&]<class T>(Tag<T>) {
          if constexpr (!std::same_as<T, bool>)
            update<T>(static_cast<Op>(node.bits), as<T>(target), as<T>(value));
        });
    }
  }

  template <class T>
  static void update(Op op, Value<T>& a, const Value<T>& b) {
    if constexpr (std::same_as<Value<T>, T>) {
      a = Side::template map<T>(cast_to<Lane<T>>, as<Promoted<T>>(arithmetic<T>(op, a, b)));
    } else {
      if (op == Op::add) a += b;
      if (op == Op::subtract) a -= b;
      if (op == Op::multiply) a *= b;
      if (op == Op::divide) a /= b;
      if constexpr (std::integral<Lane<T>>) {
        if (op == Op::bit_xor) a ^= b;
        if (op == Op::shift_right) a >>= b;
      }
    }
  }

  template <class Result, class Operation, class... X>
  static Box map(const Operation& function, const X&... operands) {
    return Box(new auto(Side::template map<Result>(function, operands...)));
  }

  template <class T>
  static Box unary(Op op, const Value<T>& x) {
    if (op == Op::logical_not) return map<Truth<T>>(std::logical_not(), x);
    if constexpr (!std::same_as<Lane<T>, bool>) {
      if (op == Op::negate) return map<Promoted<T>>(std::negate(), x);
      if (op == Op::abs) return map<T>(Side::abs, x);
      if constexpr (std::integral<Lane<T>>) return map<Promoted<T>>(std::bit_not(), x);
    }
    return {};
  }

  template <class T>
  static Box arithmetic(Op op, const Value<T>& a, const Value<T>& b) {
    using R = Promoted<T>;
    if constexpr (std::integral<Lane<T>>) {
      if (op == Op::bit_and) return map<R>(std::bit_and(), a, b);
      if (op == Op::bit_or) return map<R>(std::bit_or(), a, b);
      if (op == Op::bit_xor) return map<R>(std::bit_xor(), a, b);
    }
    if constexpr (!std::same_as<Lane<T>, bool>) {
      if (op == Op::add) return map<R>(std::plus(), a, b);
      if (op == Op::subtract) return map<R>(std::minus(), a, b);
      if (op == Op::multiply) return map<R>(std::multiplies(), a, b);
      if (op == Op::divide) return map<R>(std::divides(), a, Side::divisor(b));
      if constexpr (std::integral<Lane<T>>) {
        if (op == Op::remainder) return map<R>(std::modulus(), a, Side::divisor(b));
        if (op == Op::shift_left) return map<R>(shift_left, a, Side::template shift_count<R>(b));
        if (op == Op::shift_right) return map<R>(shift_right, a, Side::template shift_count<R>(b));
        return map<T>(Side::min, a, b);
      }
    }
    return {};
  }

  template <class T>
  static Box compare(Op op, const Value<T>& a, const Value<T>& b) {
    if constexpr (!std::same_as<T, Four<bool>>) {
      if (op == Op::less) return map<Truth<T>>(std::less(), a, b);
      if (op == Op::less_equal) return map<Truth<T>>(std::less_equal(), a, b);
    }
    return op == Op::equal ? map<Truth<T>>(std::equal_to(), a, b) : map<Truth<T>>(std::not_equal_to(), a, b);
  }

  template <class From, class To>
  static Box convert(Op op, const Value<From>& x) {
    if constexpr (are_bit_cast(type_of<From>, type_of<To>)) {
      if (op == Op::bit_cast) return Box(new auto(Side::template bit_cast<To>(x)));
    }
    return map<To>(cast_to<Lane<To>>, x);
  }

  template <class T>
  static Box constant(std::uint64_t bits) {
    static_assert(std::endian::native == std::endian::little);
    T value{};
    std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
    return Box(new Value<T>(value));
  }

  // The host must not evaluate an operand that is not chosen, so these leave that to the side.
  Box choose(const Node& node) {
    const auto operand = [&](std::size_t index) {
      return Thunk([this, &node, index] { return evaluate(node[index]); });
    };
    const Box first = evaluate(node[0]);
    const bool is_mask = node[0].type.lanes > 1;
    Box result;
    if (node.op == Op::lazy_select) {
      Values::visit(node.type, [&]<class T>(Tag<T>) {
        result = Side::template lazy_select<T>(as<bool>(first), operand(1), operand(2));
      });
    } else if (node.op == Op::select && !is_mask) {
      Everything::visit(node.type, [&]<class T>(Tag<T>) {
        result = Side::template select<T>(as<bool>(first), operand(1), operand(2));
      });
    } else if (node.op == Op::select) {
      const Box a = evaluate(node[1]), b = evaluate(node[2]);
      const auto select = [](const auto&... x) { return kiln::select(x...); };
      VectorsAndMask::visit(node.type, [&]<class T>(Tag<T>) {
        result = map<T>(select, as<Four<bool>>(first), as<T>(a), as<T>(b));
      });
    } else if (is_mask) {
      const Box second = evaluate(node[1]);
      const auto &a = as<Four<bool>>(first), &b = as<Four<bool>>(second);
      result = node.op == Op::logical_and ? map<Four<bool>>(std::logical_and(), a, b)
                                          : map<Four<bool>>(std::logical_or(), a, b);
    } else {
      result = Side::logic(node.op, as<bool>(first), operand(1));
    }
    return result;
  }

  Box call(const Node& node) {
    const Box argument = evaluate(node[0]);
    const Function body = [&](Box parameter) {
      slots_[node.bits] = std::move(parameter);
      return run(node[1]);
    };
    Box result;
    if (node[0].type.pointer) {
      Arrays::visit(node[0].type, [&]<class P>(Tag<P>) {
        result = side_.template call<typename P::Element>(as<P>(argument), body);
      });
    } else {
      Results::visit(node.type,
                     [&]<class T>(Tag<T>) { result = side_.template call<T>(as<T>(argument), body); });
    }
    return result;
  }

  Box evaluate(const Node& node) {
    if (node.op == Op::variable) return slots_.at(node.bits).borrow();
    if (node.op == Op::sequence) return run(node);
    if (node.op == Op::call) return call(node);
    if (node.op >= Op::logical_and && node.op <= Op::lazy_select) return choose(node);
    std::vector<Box> x;
    x.reserve(node.operands.size());
    for (const Tree& operand : node.operands) x.push_back(evaluate(*operand));
    if (x.empty()) return leaf(node);
    if (node[0].type.pointer) return dereference(node, x);
    if (node.op == Op::part) return part(node, x);
    if (node.type.structure != nullptr) return assemble(node.type, x);
    return node.op >= Op::any ? rearrange(node, x) : compute(node, x);
  }

  Box leaf(const Node& node) {
    Box result;
    if (node.op == Op::constant) {
      Scalars::visit(node.type, [&]<class T>(Tag<T>) { result = constant<T>(node.bits); });
    } else if (node.op == Op::array) {
      Arrays::visit(node.type, [&]<class P>(Tag<P>) { result = Box(new auto(side_.template array<P>())); });
    } else {
      InMemory::Pointers::visit(node.type, [&]<class P>(Tag<P>) {
        result = Box(new auto(side_.template memory<typename P::Element>(node.bits, region_of(node.type))));
      });
    }
    return result;
  }

  static Box compute(const Node& node, const std::vector<Box>& x) {
    Box result;
    Values::visit(node[0].type, [&]<class T>(Tag<T>) {
      if (node.op <= Op::abs) {
        result = unary<T>(node.op, as<T>(x[0]));
      } else if (node.op <= Op::min) {
        result = arithmetic<T>(node.op, as<T>(x[0]), as<T>(x[1]));
      } else if (node.op <= Op::not_equal) {
        result = compare<T>(node.op, as<T>(x[0]), as<T>(x[1]));
      } else {
        using Targets = std::conditional_t<type_of<T>.lanes == 1, Scalars, VectorsAndMask>;
        Targets::visit(node.type, [&]<class To>(Tag<To>) { result = convert<T, To>(node.op, as<T>(x[0])); });
      }
    });
    return result;
  }

  static Box rearrange(const Node& node, const std::vector<Box>& x) {
    if (node.op == Op::any) return Box(new auto(Side::any(as<Four<bool>>(x[0]))));
    Box result;
    if (node.op == Op::construct) {
      VectorsAndMask::visit(node.type, [&]<class T>(Tag<T>) {
        const auto at = [&](std::size_t index) -> auto& { return as<Lane<T>>(x[index]); };
        result = Box(x.size() == 1 ? new Value<T>(at(0)) : new Value<T>(at(0), at(1), at(2), at(3)));
      });
      return result;
    }
    Vectors::visit(node[0].type, [&]<class T>(Tag<T>) {
      Value<T>& vector = as<T>(x[0]);
      if (node.op == Op::swizzle) {
        result = Box(node.bits == 0 ? new auto(Side::template swizzle<3, 2, 1, 0>(vector))
                                    : new auto(Side::template swizzle<1, 1, 0, 3>(vector)));
      } else {
        auto& lane = x.size() == 1 ? vector[node.bits] : vector[as<std::uint32_t>(x[1])];
        result = x[0].is_owned() ? Box(new auto(lane)) : Box::borrow(lane);
      }
    });
    return result;
  }

  static Box assemble(const Type& type, const std::vector<Box>& x) {
    if (type == type_of<Inner>)
      return Box(new Value<Inner>{as<std::int32_t>(x[0]), as<Four<std::uint8_t>>(x[1])});
    if (type == type_of<Pair>) return Box(new Value<Pair>(std::array{as<Inner>(x[0]), as<Inner>(x[1])}));
    return Box(new Value<Outer>{as<Inner>(x[0]), as<Pair>(x[1]), as<std::uint64_t>(x[2])});
  }

  static Box part(const Node& node, const std::vector<Box>& x) {
    const auto take = [&](auto& chosen) {
      return x[0].is_owned() ? Box(new auto(chosen)) : Box::borrow(chosen);
    };
    if (node[0].type == type_of<Pair>) return take(as<Pair>(x[0])[as<std::uint32_t>(x[1])]);
    if (node[0].type == type_of<Inner>)
      return node.bits == 0 ? take(as<Inner>(x[0]).number) : take(as<Inner>(x[0]).bytes);
    Value<Outer>& outer = as<Outer>(x[0]);
    if (node.bits == 0) return take(outer.inner);
    return node.bits == 1 ? take(outer.pair) : take(outer.wide);
  }

  static Box dereference(const Node& node, const std::vector<Box>& x) {
    Box result;
    if (node.op == Op::vload) {
      VectorLanes::Pointers::visit(
          node[0].type, [&]<class P>(Tag<P>) { result = Box(new auto(Side::vload(as<P>(x[0])))); });
      return result;
    }
    const auto& index = as<std::uint32_t>(x[1]);
    Pointers::visit(node[0].type, [&]<class P>(Tag<P>) {
      result = node.op == Op::element ? Box::borrow(as<P>(x[0])[index]) : Box(new auto(as<P>(x[0]) + index));
    });
    return result;
  }

  Side& side_;
  std::map<std::uint64_t, Box> slots_;
};

}  // namespace fuzz
