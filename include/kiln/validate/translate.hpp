// Translates kernels to LLVM IR and SPIR-V.
#pragma once

#include <cstdint>
#include <string>

#include <kiln/validate/validate.hpp>

namespace kiln {

/// What `translate` can make.
enum class Intermediate : std::uint8_t {
  llvm_text,     ///< LLVM IR, as in a `.ll` file.
  llvm_bitcode,  ///< LLVM IR, as in a `.bc` file.
  spirv,         ///< A SPIR-V module. It needs llvm-spirv, a Clang of the same version, and spirv-val.
};

namespace detail {
std::string translate_generated(const Generated& generated, Intermediate form);
}

/// The bytes of `kernel` for the 64-bit SPIR target, or as LLVM for NVPTX if it holds inline PTX. SPIR-V is
/// checked with `spirv-val`. Needs no device. Throws `UsageError` if Clang finds an error in the source, and
/// `ToolError` if a tool cannot do its part.
template <detail::Generates K>
[[nodiscard]] std::string translate(const K& kernel, Intermediate form, const Target& target = {}) {
  return detail::translate_generated(kernel.generate(target), form);
}

}  // namespace kiln
