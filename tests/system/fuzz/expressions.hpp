#pragma once

#include "program.hpp"
#include "random.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace fuzz {

// Operands go in braces throughout, since only those fix the order of random choices.

Tree make(Op op, const Type& type, std::vector<Tree> operands = {}, std::uint64_t bits = 0);
Tree constant(const Type& type, double value);
Tree cast(const Type& type, const Tree& x);
/// An operation on two operands of one type.
Tree binary(Op op, std::vector<Tree> operands);

inline constexpr Type boolean{Scalar::boolean};
inline constexpr Type int32{Scalar::i32};
inline constexpr Type uint32{Scalar::u32};

/// What a program may do with a name.
enum class Role : std::uint8_t {
  value,     // read it
  variable,  // also write it
  array,     // reach `array_size` elements; other pointers reach half as many
  index,     // use it as it is to subscript an array, since a guard has checked it
  divisor,   // divide by it, likewise
  guard,     // use it as the condition of its `Guard`
};

struct Guard;

struct Name {
  Tree node;
  Role role;
  std::shared_ptr<const Guard> guard = nullptr;
};

/// A condition, and a name that is safe to use only where the condition is `holds`.
struct Guard {
  Tree declaration;  ///< Null if the name is already declared.
  Tree condition;
  Name safe;
  bool holds;
};

/// Makes expressions that have no undefined behaviour, whatever the data.
class Expressions {
 public:
  /// What an expression can hold.
  struct Effects {
    std::function<Tree()> statement;  ///< One that does not leave its block.
    std::function<Tree(const Type& result)> function_body;
  };

  Expressions(Random& random, bool has_double, Effects effects);

  /// The names in scope, innermost last.
  std::vector<Name> names;

  /// The few types that this program mostly uses, so that its values meet.
  [[nodiscard]] const std::vector<Type>& palette() const { return palette_; }

  /// An expression of about `size` operations.
  Tree value(const Type& type, int size);
  /// Something to assign to.
  Tree place(const Type& type);
  Tree pointer(const Type& type, int size);
  /// A value from 0 to `mask`.
  Tree bounded(const Type& type, int mask, int size);
  /// A value whose sum or product with any other such value does not overflow.
  Tree tame(const Tree& x);
  Guard guard(int size);
  /// A variable in a slot of its own.
  Tree fresh(const Type& type) { return make(Op::variable, type, {}, ++slots_); }

 private:
  static constexpr int kinds = 12;

  int split(int& size);
  Type related(const Type& type);
  Tree find(const Type& type, std::initializer_list<Role> roles);
  Tree leaf(const Type& type);
  Tree load(const Type& type, int size);
  Tree lane(const Tree& vector, int size);
  Tree part(const Type& type, const std::function<Tree(const Type&)>& whole);
  Tree record(const Type& type, int size);
  Tree arithmetic(const Type& type, int size);
  Tree division(const Type& type, int size);
  Tree logic(const Type& type, int size);
  Tree choice(const Type& type, int size);
  Guard old_or_new_guard(int size);
  Tree guarded(const Type& type, int size);
  Tree arm(const Type& type, int size);
  Tree conversion(const Type& type, int size);
  Tree rearrangement(const Type& type, int size);
  Tree sequence(const Type& type, int size);
  Tree call(const Type& type, int size);
  Tree with(const Tree& x, const std::function<Tree(const Tree&)>& use);

  Random& random_;
  Effects effects_;
  std::vector<Type> types_;
  std::vector<Type> palette_;
  int favourite_;  // A kind of expression that this program nests more often than chance would.
  bool has_records_;
  std::uint64_t slots_ = 0;
  int arms_ = 0;  // Inside a later operand of `&&`, `||` or `select`, where a statement would always run.
};

}  // namespace fuzz
