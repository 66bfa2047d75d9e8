// How OpenCL C spells operators, types and queries.
#pragma once

#include <kiln/ir/node.hpp>
#include <kiln/ir/target.hpp>

namespace kiln::detail {

/// How tightly an expression binds, as in C.
enum class Precedence : std::uint8_t {
  any,
  conditional,
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  comparison,
  shift,
  sum,
  product,
  unary,
  postfix,
};

struct Infix {
  const char* symbol;
  Precedence level;
};

// From `Op::add` to `Op::not_equal`.
inline constexpr Infix binary_operators[] = {
    {"+", Precedence::sum},        {"-", Precedence::sum},         {"*", Precedence::product},
    {"/", Precedence::product},    {"%", Precedence::product},     {"<<", Precedence::shift},
    {">>", Precedence::shift},     {"&", Precedence::bit_and},     {"|", Precedence::bit_or},
    {"^", Precedence::bit_xor},    {"<", Precedence::comparison},  {"<=", Precedence::comparison},
    {">", Precedence::comparison}, {">=", Precedence::comparison}, {"==", Precedence::comparison},
    {"!=", Precedence::comparison}};

constexpr Infix infix_of(Op op) {
  if (op == Op::logical_and) return {"&&", Precedence::logical_and};
  if (op == Op::logical_or) return {"||", Precedence::logical_or};
  return binary_operators[static_cast<unsigned>(op) - static_cast<unsigned>(Op::add)];
}

inline constexpr const char* scalar_names[] = {"void",   "bool",     "char",  "uchar", "short",
                                               "ushort", "int",      "uint",  "long",  "ulong",
                                               "half",   "bfloat16", "float", "double"};
inline constexpr const char* space_names[] = {"private", "global", "constant", "local"};
inline constexpr const char* edge_names[] = {"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"};
inline constexpr const char* work_item_functions[] = {"get_global_id",     "get_local_id",   "get_group_id",
                                                      "get_global_size",   "get_local_size", "get_num_groups",
                                                      "get_global_offset", "get_work_dim"};

constexpr char ptx_constraint(Scalar scalar) {
  if (is_floating(scalar)) return scalar == Scalar::f32 ? 'f' : 'd';
  return "hrl"[bytes_of(scalar) / 4];
}

/// The type that holds a value of `type`. A mask is a vector of `int`, and an emulated number its bits.
constexpr Type representation(Type type, const Target& target) {
  if (is_emulated(type.scalar, target.fp16)) type.scalar = Scalar::u16;
  if (is_mask(type)) type.scalar = Scalar::i32;
  if (type.scalar == Scalar::boolean && type.pointer) type.scalar = Scalar::u8;
  return type;
}

}  // namespace kiln::detail
