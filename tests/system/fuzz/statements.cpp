#include "statements.hpp"

#include "expressions.hpp"
#include "types.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace fuzz {
namespace {

class Statements {
 public:
  Statements(std::uint64_t seed, bool has_double)
      : random_(seed),
        make_(random_, has_double,
              {[this] { return write(); }, [this](const Type& result) { return function_body(result); }}) {}

  Tree program() {
    budget_ = 3 + random_.below(20);
    List list;
    for (const Type& type : make_.palette()) {
      if (!kiln::detail::is_mask(type)) {
        const Type pointer = pointer_to(type, Space::global);
        declare(list, Op::declare, make(Op::memory, pointer, {}, random_.below(2)), Role::array);
      }
      declare(list, Op::declare, make_.value(type, 0), Role::variable);
      if (Arrays::has(pointer_to(type, Space::private_)) && random_.one_in(3)) array(list, type);
    }
    while (budget_ > 0) statement(list);
    return close(std::move(list), 0);
  }

 private:
  using List = std::vector<Tree>;

  int size() { return random_.one_in(25) ? 40 : random_.below(5); }

  // One of the program's types, or a lane of it.
  Type any_type() {
    const Type type = random_.pick(make_.palette());
    return type.lanes > 1 && random_.one_in(3) ? Type{type.scalar} : type;
  }

  Tree declare(List& list, Op how, const Tree& value, Role role) {
    Tree name = make_.fresh(value->type);
    list.push_back(make(how, {}, {value}, name->bits));
    make_.names.push_back({name, role});
    return name;
  }

  // Stores `value` where no other statement does, until the region is full.
  Tree observe(Tree value) {
    if (value->type.pointer) {
      value = make(Op::element, pointee(value->type), {value, constant(uint32, 1)});
    }
    if (kiln::detail::is_mask(value->type)) value = cast({Scalar::u8, lanes}, value);
    const Type type = value->type;
    const std::size_t index = array_size + results_[region_of(type)]++ % (region_size - array_size);
    const Tree memory = make(Op::memory, pointer_to(type, Space::global));
    return make(Op::assign, {},
                {make(Op::element, type, {memory, constant(uint32, static_cast<double>(index))}), value});
  }

  // Ends a block. Some of its values stay unobserved, to be dead or to be used only once.
  Tree close(List list, std::size_t outer_names) {
    for (; make_.names.size() > outer_names; make_.names.pop_back()) {
      const Name& name = make_.names.back();
      if (name.role <= Role::variable && !random_.one_in(4)) list.push_back(observe(name.node));
    }
    return make(Op::block, {}, std::move(list));
  }

  Tree block(const std::vector<Name>& own_names = {}, List list = {}) {
    const std::size_t outer_names = make_.names.size();
    make_.names.insert(make_.names.end(), own_names.begin(), own_names.end());
    ++depth_;
    for (int count = 1 + random_.below(4); count != 0; --count) statement(list);
    --depth_;
    if (random_.one_in(20)) list.push_back(exit());
    return close(std::move(list), outer_names);
  }

  Tree loop_body(const std::vector<Name>& own_names, List list = {}) {
    ++loops_;
    Tree body = block(own_names, std::move(list));
    --loops_;
    return body;
  }

  Tree function_body(const Type& result) {
    const int outer_loops = std::exchange(loops_, 0);
    const Type outer_result = std::exchange(result_, result);
    List list;
    for (int count = budget_ > 0 ? random_.below(4) : 0; count != 0; --count) statement(list);
    list.push_back(make_.value(result, random_.below(3)));
    loops_ = outer_loops;
    result_ = outer_result;
    return make(Op::sequence, result, std::move(list));
  }

  Tree exit() {
    if (loops_ != 0 && !random_.one_in(8)) return make(random_.pick({Op::break_, Op::continue_}), {});
    return result_ == Type{} ? make(Op::return_, {}) : make(Op::return_, {}, {make_.value(result_, 1)});
  }

  void statement(List& list) {
    const int kind = random_.below(--budget_ > 0 && depth_ < 4 ? 20 : 13);
    if (kind < 8) {
      list.push_back(kind == 0 ? observe(expression(any_type())) : write());
    } else if (kind < 13) {
      declaration(list);
    } else if (kind < 17) {
      branch(list);
    } else if (kind < 19) {
      range(list);
    } else {
      repeat(list);
    }
  }

  Tree expression(const Type& type) { return make_.value(type, size()); }

  void declaration(List& list) {
    const Type type = any_type();
    const int kind = kiln::detail::is_mask(type) ? 2 + random_.below(8) : random_.below(10);
    if (kind == 0) {
      array(list, type);
    } else if (kind == 3) {
      shared_guard(list);
    } else if (const Tree place = kind == 2 ? make_.place(type) : nullptr) {
      declare(list, Op::declare_reference, place, Role::variable);
    } else {
      variable(list, kind == 1 ? pointer_to(type, Space::global) : type);
    }
  }

  void variable(List& list, const Type& type) {
    Op how = random_.pick({Op::declare, Op::declare, Op::declare_move});
    if (!type.pointer && random_.one_in(3)) how = random_.pick({Op::declare_named, Op::declare_var});
    const Tree initial = expression(type);
    declare(list, how, initial, random_.pick({Role::value, Role::variable}));
  }

  // A condition that is computed once, and guards expressions in later statements and deeper blocks.
  void shared_guard(List& list) {
    Guard guard = make_.guard(random_.below(3));
    list.push_back(std::exchange(guard.declaration, nullptr));
    guard.condition = declare(list, Op::declare, guard.condition, Role::value);
    make_.names.push_back({guard.condition, Role::guard, std::make_shared<const Guard>(guard)});
  }

  void array(List& list, const Type& wanted) {
    std::vector<Type> types = Arrays::list();
    const auto is_other = [&](const Type& type) { return pointer_to(wanted, type.space) != type; };
    if (!std::ranges::all_of(types, is_other)) std::erase_if(types, is_other);
    if (result_ != Type{}) {  // Only a kernel declares local memory.
      for (Type& each : types) {
        if (each.space == Space::local) each = pointer_to(int32, Space::private_);
      }
    }
    const Type type = random_.pick(types), element = pointee(type);
    const Tree name = make_.fresh(type), counter = make_.fresh(uint32);
    const Tree fill =
        make(Op::assign, {}, {make(Op::element, element, {name, counter}), make_.value(element, 1)});
    list.push_back(make(Op::declare, {}, {make(Op::array, type)}, name->bits));
    list.push_back(make(
        Op::range, {},
        {constant(uint32, 0), constant(uint32, array_size), constant(int32, 1), make(Op::block, {}, {fill})},
        counter->bits));
    make_.names.push_back({name, Role::array});
    declare(list, Op::declare, make_.pointer(type, 1), Role::variable);
  }

  Tree write() {
    Type type = any_type();
    if (const Name name = make_.names.empty() ? Name{} : random_.pick(make_.names);
        name.role == Role::variable) {
      type = name.node->type;
    }
    const Tree target = make_.place(type);
    if (!target) return observe(make_.value(type, 1));
    const int kind = type.pointer || type.scalar == Scalar::boolean ? 9 : random_.below(10);
    if (kind == 0) return make(Op::swap, {}, {target, make_.place(type)});
    if (type.structure != nullptr) return make(Op::assign, {}, {target, expression(type)});
    if (kind == 1 && type.lanes > 1) return make(Op::assign_swizzle, {}, {target, expression(type)});
    if (kind == 2 && type.lanes > 1) {
      return make(Op::vstore, {},
                  {make_.pointer(pointer_to({type.scalar}, Space::global), 1), expression(type)});
    }
    return kind < 6 ? update(target) : make(Op::assign, {}, {target, expression(type)});
  }

  Tree update(const Tree& target) {
    const Type type = target->type;
    Op op = random_.pick({Op::add, Op::subtract, Op::multiply, Op::divide});
    Tree value = expression(type);
    if (kiln::detail::is_integer(type.scalar)) {
      const bool overflows = type.scalar == Scalar::i32 || type.scalar == Scalar::i64;
      if (op == Op::divide) {
        const Tree small = cast(type, binary(Op::bit_and, {value, constant(type, 7)}));
        value = cast(type, binary(Op::add, {small, constant(type, 1)}));
      } else if (overflows || random_.one_in(4)) {
        op = random_.pick({Op::bit_xor, Op::bit_xor, Op::shift_right});
      } else {
        value = make_.tame(value);
      }
    }
    return make(Op::update, {}, {target, value}, static_cast<std::uint64_t>(op));
  }

  void branch(List& list) {
    List operands;
    if (random_.one_in(3)) {
      const Guard guard = make_.guard(random_.below(3));
      list.push_back(guard.declaration);
      if (guard.holds) {
        operands = {guard.condition, block({guard.safe})};
      } else {
        list.push_back(make(Op::if_, {}, {guard.condition, make(Op::block, {}, {exit()})}));
        make_.names.push_back(guard.safe);
        return;
      }
    } else {
      operands = {expression(boolean),
                  loops_ != 0 && random_.one_in(3) ? make(Op::block, {}, {exit()}) : block()};
    }
    if (random_.one_in(2)) operands.push_back(block());
    list.push_back(make(Op::if_, {}, std::move(operands)));
  }

  void range(List& list) {
    const Type type = random_.pick(Counters::list());
    const bool is_signed = kiln::detail::is_signed_integer(type.scalar);
    const int stride = random_.pick({1, 1, 2, 3, -1, is_signed ? -2 : -1});
    Tree step = constant(int32, stride);
    if (random_.one_in(3)) {
      const Type held = random_.pick({int32, uint32, Type{Scalar::i8}});
      step = cast(int32, make(Op::select, held,
                              {make_.value(boolean, 1), constant(held, stride), constant(held, 1)}));
      step = declare(list, Op::declare, step, Role::value);
    }
    const Tree first = make_.bounded(type, stride > 0 ? 1 : 7, random_.below(2));
    const Tree begin = declare(list, Op::declare, first, Role::value);
    // The body may write to the bound, which must not change the number of iterations.
    const Tree last = make_.bounded(type, stride > 0 ? 7 : 1, random_.below(2));
    const Tree end = declare(list, Op::declare, last, Role::variable);
    const Tree counter = make_.fresh(type);
    const Role role = random_.pick({Role::value, Role::variable});
    list.push_back(make(Op::range, {}, {begin, end, step, loop_body({{counter, role}})}, counter->bits));
  }

  void repeat(List& list) {
    const Tree fuel = declare(list, Op::declare, make_.bounded(int32, 3, random_.below(2)), Role::value);
    const Tree burn =
        make(Op::update, {}, {fuel, constant(int32, 1)}, static_cast<std::uint64_t>(Op::subtract));
    Tree condition = binary(Op::less_equal, {constant(int32, 0), fuel});
    if (random_.one_in(2)) condition = binary(Op::logical_and, {expression(boolean), condition});
    if (random_.one_in(3)) {
      list.push_back(make(Op::while_, {}, {make(Op::sequence, boolean, {burn, condition}), loop_body({})}));
    } else {
      list.push_back(make(Op::while_, {}, {condition, loop_body({}, {burn})}));
    }
  }

  Random random_;
  Expressions make_;
  std::array<std::size_t, region_count> results_{};
  Type result_;  // Of the function being made; none in the kernel.
  int budget_ = 0;
  int depth_ = 0;
  int loops_ = 0;
};

}  // namespace

Tree generate_program(std::uint64_t seed, bool has_double) { return Statements(seed, has_double).program(); }

}  // namespace fuzz
