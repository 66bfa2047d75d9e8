// The names that OpenCL C and drivers' headers have a meaning for, and that users' names must avoid.
#pragma once

#include <cstddef>

#include <kiln/ir/builtins.hpp>

namespace kiln::detail {

// Each list is words between spaces. The built-ins that Kiln offers are in ir/builtins.def.
inline constexpr std::string_view reserved_words =
    " auto break case const continue default do else enum extern for goto if inline register restrict "
    "return signed sizeof static struct switch typedef typeof union unsigned void volatile while asm true "
    "false main kernel global local constant private generic read_only write_only read_write uniform pipe "
    "complex imaginary vec_step size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t queue_t clk_event_t "
    "ndrange_t reserve_id_t image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t "
    "image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t "
    "image2d_array_msaa_depth_t image2d_depth_t image3d_t defined NULL NAN INFINITY MAXFLOAT HUGE_VAL "
    "HUGE_VALF CHAR_BIT kernel_exec barrier mem_fence read_mem_fence write_mem_fence prefetch printf "
    "wait_group_events async_work_group_copy async_work_group_strided_copy get_work_dim get_global_size "
    "get_global_id get_local_size get_local_id get_num_groups get_group_id get_global_offset get_fence "
    "to_global to_local to_private select ctz ";
inline constexpr std::string_view reserved_types =
    " bool char uchar short ushort int uint long ulong half float double quad ulonglong ";
inline constexpr std::string_view atomic_functions =
    " add sub xchg inc dec cmpxchg min max and or xor init load store exchange flag int uint long ulong "
    "float double ";
inline constexpr std::string_view limit_macros = " CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG ";
inline constexpr std::string_view reserved_prefixes =
    " CL_ CLK_ cl_ clk_ FLT_ DBL_ HALF_ FP_ M_ ATOMIC_ POCL_ LLVM_ CLANG_ kiln_ vload vstore read_image "
    "write_image get_image_ sub_group_ work_group_ get_sub_group_ memory_order memory_scope atomic_fetch_ "
    "atomic_compare_ ";

/// Whether `list` has `name`, or with `as_prefix` a word that `name` starts with.
constexpr bool is_listed(std::string_view list, std::string_view name, bool as_prefix = false) {
  const char* const text = name.data();
  const std::size_t size = name.size();
  for (const char* word = list.data() + 1; *word != '\0'; ++word) {
    std::size_t same = 0;
    while (same < size && word[same] == text[same]) ++same;
    if (word[same] == ' ' && (as_prefix || same == size)) return true;
    while (*word != ' ') ++word;
  }
  return false;
}

/// Whether `name` is a scalar, vector or matrix type, such as `half`, `float4` or `double2x2`.
constexpr bool is_type_name(std::string_view name) {
  return is_listed(reserved_types, name.substr(0, name.find_last_not_of("0123456789x") + 1));
}

/// Whether OpenCL C, or a driver's header, already has a meaning for `name`.
constexpr bool is_reserved(std::string_view name) {
  if (name.size() == 1) return false;
  if (is_builtin(name) || is_type_name(name) || is_listed(reserved_words, name)) return true;
  if (is_listed(reserved_prefixes, name, true)) return true;
  const std::size_t split = name.find('_');
  if (split == std::string_view::npos) return false;
  const std::string_view head = name.substr(0, split);
  const std::string_view tail = name.substr(split + 1);
  if (head == "atomic" || head == "atom") return is_listed(atomic_functions, tail);
  if (head == "convert" || head == "as") return is_type_name(tail.substr(0, tail.find('_')));
  return (tail == "MIN" || tail == "MAX") && is_listed(limit_macros, head);
}

}  // namespace kiln::detail
