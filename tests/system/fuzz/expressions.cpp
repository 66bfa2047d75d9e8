#include "expressions.hpp"

#include "types.hpp"

#include <algorithm>
#include <utility>

namespace fuzz {

using kiln::detail::bytes_of;
using kiln::detail::is_floating;
using kiln::detail::is_integer;
using kiln::detail::is_mask;
using kiln::detail::is_signed_integer;

Tree make(Op op, const Type& type, std::vector<Tree> operands, std::uint64_t bits) {
  return std::make_shared<const Node>(Node{op, type, std::move(operands), bits});
}

Tree constant(const Type& type, double value) {
  const Tree scalar = make(Op::constant, {type.scalar}, {}, bits_of(value, type.scalar));
  return type.lanes == 1 ? scalar : make(Op::construct, type, {scalar});
}

Tree cast(const Type& type, const Tree& x) { return x->type == type ? x : make(Op::cast, type, {x}); }

Tree binary(Op op, std::vector<Tree> operands) {
  const Type type = operands[0]->type;
  if (op >= Op::less) return make(op, {Scalar::boolean, type.lanes}, std::move(operands));
  return make(op, op == Op::min ? type : promoted(type), std::move(operands));
}

Expressions::Expressions(Random& random, bool has_double, Effects effects)
    : random_(random),
      effects_(std::move(effects)),
      types_(Values::list()),
      favourite_(random.below(kinds)),
      has_records_(random.one_in(3)) {
  if (!has_double) std::erase(types_, Type{Scalar::f64});
  palette_ = {random.pick(types_), random.pick(types_), random.pick({boolean, int32, uint32})};
  if (has_records_) {
    const Type record = random.pick(Records::list());
    palette_ = {palette_[0], record, random.pick(parts_of(record)), int32};
  }
}

// Uneven shares make long chains.
int Expressions::split(int& size) {
  const int share = random_.pick({0, size, random_.below(size + 1)});
  size -= share;
  return share;
}

// A type with as many lanes as `type`.
Type Expressions::related(const Type& type) {
  for (;;) {
    const Type other = random_.pick(random_.one_in(4) ? types_ : palette_);
    if (other.lanes == type.lanes && other.structure == nullptr) return other;
  }
}

Tree Expressions::find(const Type& type, std::initializer_list<Role> roles) {
  std::vector<Tree> found;
  for (const Name& name : names) {
    if (name.node->type == type && std::ranges::count(roles, name.role) != 0) found.push_back(name.node);
  }
  if (found.empty()) return nullptr;
  return random_.one_in(3) ? found.back() : random_.pick(found);
}

Tree Expressions::value(const Type& type, int size) {
  if (type.pointer) return pointer(type, size);
  if (Tree piece = part(type, [&](const Type& whole) { return value(whole, std::max(size - 1, 0)); }))
    return piece;
  if (size-- <= 0) return leaf(type);
  const int kind = random_.one_in(3) ? favourite_ : random_.below(kinds);
  if (type.structure != nullptr && kind > 4) return record(type, size);
  switch (kind) {
    case 0:
      return load(type, size);
    case 1:
      return choice(type, size);
    case 2:
    case 3:
      return guarded(type, size);
    case 4:
      return sequence(type, size);
    case 5:
      return conversion(type, size);
    case 6:
      return rearrangement(type, size);
    default:
      return type.scalar == Scalar::boolean ? logic(type, size) : arithmetic(type, size);
  }
}

Tree Expressions::leaf(const Type& type) {
  const int kind = random_.below(8);
  if (kind < 2 || (kind < 5 && find(uint32, {Role::index}))) return load(type, 0);
  if (Tree name = find(type, {Role::value, Role::variable}); name && kind < 7) return name;
  if (kind < 6) return load(type, 0);
  if (type.structure != nullptr) return record(type, 0);
  if (type.lanes > 1) return make(Op::construct, type, {leaf({type.scalar})});
  return make(Op::constant, type, {}, random_.number(type.scalar));
}

Tree Expressions::bounded(const Type& type, int mask, int size) {
  if (size == 0 && !random_.one_in(4)) return constant(type, random_.below(mask + 1));
  return binary(Op::bit_and, {value(type, size), constant(type, mask)});
}

Tree Expressions::pointer(const Type& type, int size) {
  if (size > 0 && random_.one_in(3)) {
    const Tree condition = value(boolean, split(--size));
    return make(Op::select, type, {condition, arm(type, split(size)), arm(type, size)});
  }
  if (Tree name = find(type, {Role::value, Role::variable}); name && !random_.one_in(3)) return name;
  Tree array = find(type, {Role::array});
  if (!array) array = make(Op::memory, type, {}, random_.below(2));
  return random_.one_in(4) ? make(Op::advance, type, {array, bounded(uint32, 3, size)}) : array;
}

Tree Expressions::load(const Type& type, int size) {
  if (is_mask(type)) return cast(type, load({Scalar::i32, lanes}, size));
  Type from = pointer_to(type, random_.pick({Space::local, Space::private_}));
  if (!find(from, {Role::array}) || random_.one_in(4)) from.space = Space::global;
  if (const Tree index = find(uint32, {Role::index}); index && !random_.one_in(4)) {
    const Tree array = find(from, {Role::array});
    return make(Op::element, type, {array ? array : make(Op::memory, from), index});
  }
  return make(Op::element, type, {pointer(from, split(size)), bounded(uint32, 3, size)});
}

Tree Expressions::lane(const Tree& vector, int size) {
  const Type type{vector->type.scalar};
  if (random_.one_in(2)) return make(Op::lane, type, {vector}, random_.below(lanes));
  return make(Op::lane, type, {vector, bounded(uint32, lanes - 1, size)});
}

// Sometimes, a field or an item of the record that `whole` makes.
Tree Expressions::part(const Type& type, const std::function<Tree(const Type&)>& whole) {
  if (!has_records_ || random_.one_in(3)) return nullptr;
  const Type record = random_.pick(Records::list());
  const std::vector<Type> parts = parts_of(record);
  const auto field = std::ranges::find(parts, type);
  if (field == parts.end()) return nullptr;
  if (record == type_of<Pair>) return make(Op::part, type, {whole(record), bounded(uint32, 1, 0)});
  return make(Op::part, type, {whole(record)}, static_cast<std::uint64_t>(field - parts.begin()));
}

Tree Expressions::record(const Type& type, int size) {
  std::vector<Tree> parts;
  for (const Type& each : parts_of(type)) parts.push_back(size == 0 ? leaf(each) : value(each, split(size)));
  return make(Op::construct, type, std::move(parts));
}

Tree Expressions::place(const Type& type) {
  if (Tree piece = part(type, [&](const Type& whole) { return place(whole); })) return piece;
  const Type vector{type.scalar, lanes};
  const bool has_lanes =
      type == Type{type.scalar} && type != boolean && std::ranges::count(palette_, vector) != 0;
  if (has_lanes && random_.one_in(2)) return lane(place(vector), 1);
  Tree name = find(type, {Role::variable});
  if (type.pointer || is_mask(type) || (name && !random_.one_in(3))) return name;
  return load(type, random_.below(2));
}

Tree Expressions::tame(const Tree& x) {
  const Type type = x->type;
  // Two 16-bit unsigned numbers are multiplied as `int`.
  if (type.scalar == Scalar::u16) return cast(type, binary(Op::shift_right, {x, constant(type, 1)}));
  if (!is_signed_integer(type.scalar) || bytes_of(type.scalar) < 4) return x;
  if (type.lanes == 1 && random_.one_in(2)) return cast(type, cast({Scalar::i16}, x));
  return binary(Op::remainder, {x, constant(type, 1000)});
}

Tree Expressions::arithmetic(const Type& type, int size) {
  const bool is_real = is_floating(type.scalar);
  if (random_.one_in(6)) {
    const Op op = random_.pick({Op::negate, Op::negate, Op::abs, is_real ? Op::negate : Op::bit_not});
    const Tree x = value(type, size);
    return cast(type, make(op, op == Op::abs ? type : promoted(type), {op == Op::bit_not ? x : tame(x)}));
  }
  if (!is_real && random_.one_in(4)) return cast(type, division(type, size));
  const Tree a = value(type, split(size)), b = value(type, size);
  if (is_real) return binary(random_.pick({Op::add, Op::subtract, Op::multiply, Op::divide}), {a, b});
  const Op op = random_.pick({Op::add, Op::add, Op::subtract, Op::subtract, Op::multiply, Op::shift_left,
                              Op::shift_right, Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_xor, Op::min});
  return cast(type, op <= Op::multiply ? binary(op, {tame(a), tame(b)}) : binary(op, {a, b}));
}

Tree Expressions::division(const Type& type, int size) {
  const Op op = random_.pick({Op::divide, Op::remainder});
  if (const Tree checked = find(type, {Role::divisor})) return binary(op, {tame(value(type, size)), checked});
  const Tree divisor = value(type, split(size));
  if (random_.one_in(2)) {
    return binary(op,
                  {tame(value(type, size)), cast(type, binary(Op::bit_or, {divisor, constant(type, 1)}))});
  }
  return with(divisor, [&](const Tree& x) {
    const Tree quotient = binary(op, {tame(arm(type, size)), x});
    return make(Op::select, quotient->type,
                {binary(Op::not_equal, {x, constant(type, 0)}), quotient, arm(quotient->type, 0)});
  });
}

Tree Expressions::logic(const Type& type, int size) {
  switch (random_.below(8)) {
    case 0:
      return make(Op::logical_not, type, {value(related(type), size)});
    case 1:
    case 2: {
      const Op op = random_.pick({Op::logical_and, Op::logical_or});
      return binary(op, {value(type, split(size)), arm(type, size)});
    }
    case 3: {
      const Op op = random_.pick({Op::bit_and, Op::bit_or, Op::bit_xor});
      return cast(type, binary(op, {value(type, split(size)), value(type, size)}));
    }
    default: {
      const Type compared = related(type);
      Op op = random_.pick({Op::equal, Op::not_equal});
      if (!is_mask(compared) && !random_.one_in(3)) op = random_.pick({Op::less, Op::less_equal});
      return binary(op, {value(compared, split(size)), value(compared, size)});
    }
  }
}

Tree Expressions::arm(const Type& type, int size) {
  ++arms_;
  Tree result = value(type, size);
  --arms_;
  return result;
}

Tree Expressions::choice(const Type& type, int size) {
  const Tree condition = value(random_.one_in(3) ? boolean : Type{Scalar::boolean, type.lanes}, split(size));
  if (arms_ == 0 && condition->type == boolean && type.structure == nullptr && random_.one_in(3)) {
    return make(Op::lazy_select, type, {condition, value(type, split(size)), value(type, size)});
  }
  return make(Op::select, type, {condition, arm(type, split(size)), arm(type, size)});
}

Guard Expressions::guard(int size) {
  Type type = random_.pick(palette_);
  const bool is_index = !is_integer(type.scalar) || type.lanes > 1 || random_.one_in(2);
  if (is_index) type = uint32;
  const Tree checked = fresh(type);
  Tree initial = value(type, split(size));
  // Half of all indices are valid, and the others are far enough off to fault.
  if (is_index) initial = binary(Op::bit_and, {initial, constant(type, 0xf0000000U + array_size - 1)});
  const bool holds = random_.one_in(2);
  const Tree limit = constant(type, is_index ? array_size : 0);
  Tree condition = binary(holds ? Op::not_equal : Op::equal, {checked, limit});
  if (is_index)
    condition = holds ? binary(Op::less, {checked, limit}) : binary(Op::less_equal, {limit, checked});
  const Name safe{checked, is_index ? Role::index : Role::divisor};
  if (random_.one_in(3)) {
    names.push_back(safe);
    condition = binary(holds ? Op::logical_and : Op::logical_or, {condition, arm(boolean, size)});
    names.pop_back();
  }
  return {make(Op::declare, {}, {initial}, checked->bits), condition, safe, holds};
}

Guard Expressions::old_or_new_guard(int size) {
  std::vector<Guard> known;
  for (const Name& name : names) {
    if (name.role == Role::guard) known.push_back(*name.guard);
  }
  return known.empty() || random_.one_in(3) ? guard(size) : random_.pick(known);
}

Tree Expressions::guarded(const Type& type, int size) {
  const Guard check = old_or_new_guard(split(size) / 2);
  names.push_back(check.safe);
  const Tree risky = arm(type, split(size));
  names.pop_back();
  Tree result;
  if (type == boolean && !random_.one_in(3)) {
    result = binary(check.holds ? Op::logical_and : Op::logical_or, {check.condition, risky});
  } else {
    const Tree other = arm(type, size);
    result =
        make(Op::select, type, {check.condition, check.holds ? risky : other, check.holds ? other : risky});
  }
  return check.declaration ? make(Op::sequence, type, {check.declaration, result}) : result;
}

// Gives `x` a name for `use`, which may use it many times.
Tree Expressions::with(const Tree& x, const std::function<Tree(const Tree&)>& use) {
  const Tree name = fresh(x->type);
  names.push_back({name, Role::value});
  const Tree result = use(name);
  names.pop_back();
  const Op how = random_.one_in(5) ? Op::declare_named : Op::declare;
  return make(Op::sequence, result->type, {make(how, {}, {x}, name->bits), result});
}

// A function sees global memory and its parameter, which may be the caller's array, and may write to both.
Tree Expressions::call(const Type& type, int size) {
  const Tree array = find(pointer_to(type, random_.pick({Space::local, Space::private_})), {Role::array});
  const Tree argument = array ? array : value(type, size), parameter = fresh(argument->type);
  std::vector<Name> outer = std::exchange(names, {{parameter, array ? Role::array : Role::variable}});
  const Tree body = effects_.function_body(type);
  names = std::move(outer);
  return make(Op::call, type, {argument, body}, parameter->bits);
}

Tree Expressions::sequence(const Type& type, int size) {
  if (arms_ == 0 && Results::has(type) && random_.one_in(3)) return call(type, size);
  if (arms_ == 0 && random_.one_in(3))
    return make(Op::sequence, type, {effects_.statement(), value(type, size)});
  const Type shared = random_.one_in(3) ? random_.pick(palette_) : type;
  return with(value(shared, split(size)), [&](const Tree& name) {
    if (name->type != type || type.scalar == Scalar::boolean || type.structure != nullptr)
      return value(type, size);
    const Op op = is_floating(type.scalar) ? Op::add : Op::bit_xor;
    return cast(type, binary(op, {value(type, size), name}));
  });
}

Tree Expressions::conversion(const Type& type, int size) {
  const Type from = related(type);
  const Op op = are_bit_cast(from, type) && !random_.one_in(3) ? Op::bit_cast : Op::cast;
  Tree x = value(from, size);
  if (is_floating(from.scalar) && is_integer(type.scalar)) {
    // A NaN's bits are not specified, and a number must fit the integer.
    x = with(x, [&](const Tree& name) {
      const Tree low = constant(from, is_signed_integer(type.scalar) ? -128 : 0);
      const Tree fits = binary(Op::logical_and, {binary(Op::less_equal, {low, name}),
                                                 binary(Op::less, {name, constant(from, 128)})});
      const Tree is_safe = op == Op::cast ? fits : binary(Op::equal, {name, name});
      return make(Op::select, from, {is_safe, name, constant(from, 1)});
    });
  }
  return make(op, type, {x});
}

Tree Expressions::rearrangement(const Type& type, int size) {
  const Type scalar{type.scalar}, vector{type.scalar, lanes};
  if (type == scalar) {
    if (std::ranges::count(types_, vector) == 0 || random_.one_in(2)) return conversion(type, size);
    if (type == boolean) return make(Op::any, type, {value(vector, size)});
    const Tree whole = value(vector, split(size));
    return lane(whole, size);
  }
  switch (random_.below(is_mask(type) ? 2 : 4)) {
    case 0:
      return make(Op::construct, type, {value(scalar, size)});
    case 1:
      return make(Op::construct, type,
                  {leaf(scalar), value(scalar, split(size)), value(scalar, size), leaf(scalar)});
    case 2:
      return make(Op::vload, type, {pointer(pointer_to(scalar, Space::global), size)});
    default: {
      const Tree whole = value(type, size);
      return make(Op::swizzle, type, {whole}, random_.below(2));
    }
  }
}

}  // namespace fuzz
