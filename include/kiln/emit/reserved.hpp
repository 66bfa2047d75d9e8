#pragma once

#include <cstddef>
#include <string_view>

namespace kiln::detail {

// Each list is words between spaces.
inline constexpr std::string_view reserved_words =
    " auto break case const continue default do else enum extern for goto if inline register restrict "
    "return signed sizeof static struct switch typedef typeof union unsigned void volatile while asm true "
    "false main kernel global local constant private generic read_only write_only read_write uniform pipe "
    "complex imaginary vec_step size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t queue_t clk_event_t "
    "ndrange_t reserve_id_t image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t "
    "image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t "
    "image2d_array_msaa_depth_t "
    "image2d_depth_t image3d_t defined NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF CHAR_BIT kernel_exec "
    "barrier mem_fence read_mem_fence write_mem_fence prefetch printf wait_group_events "
    "async_work_group_copy async_work_group_strided_copy get_work_dim get_global_size get_global_id "
    "get_local_size get_local_id get_num_groups get_group_id get_global_offset get_fence to_global "
    "to_local to_private shuffle shuffle2 select bitselect any all acos acosh acospi asin asinh asinpi "
    "atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc erf exp exp2 exp10 expm1 fabs "
    "fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p "
    "logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo rint rootn round rsqrt sin "
    "sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc abs abs_diff add_sat hadd rhadd clamp clz ctz "
    "mad_hi mad_sat max min mul_hi rotate sub_sat upsample popcount mad24 mul24 degrees mix radians step "
    "smoothstep sign cross dot distance length normalize fast_distance fast_length fast_normalize isequal "
    "isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan isnormal "
    "isordered isunordered signbit ";

inline constexpr std::string_view reserved_types =
    " bool char uchar short ushort int uint long ulong half float double quad ulonglong ";

inline constexpr std::string_view approximate_functions =
    " cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan ";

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
  if (is_type_name(name) || is_listed(reserved_words, name) || is_listed(reserved_prefixes, name, true))
    return true;
  const std::size_t split = name.find('_');
  if (split == std::string_view::npos) return false;
  const std::string_view head = name.substr(0, split);
  const std::string_view tail = name.substr(split + 1);
  if (head == "native" || head == "half") return is_listed(approximate_functions, tail);
  if (head == "atomic" || head == "atom") return is_listed(atomic_functions, tail);
  if (head == "convert" || head == "as") return is_type_name(tail.substr(0, tail.find('_')));
  return (tail == "MIN" || tail == "MAX") && is_listed(limit_macros, head);
}

}  // namespace kiln::detail
