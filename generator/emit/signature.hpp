// A kernel's signature: where its parameters lie, and whether a hand-written source has the declared one.
#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/ir/function_ref.hpp>

namespace kiln::detail {

/// The slot at which each declared parameter begins.
std::vector<std::size_t> first_slots(const Generated& generated);

/// Text that only kernels with the same name and parameter types share.
std::string signature_key(const Generated& generated);

/// A parameter as a compiler reports it.
struct CompiledParameter {
  std::string name;
  std::string type;        ///< With no qualifiers, but with any "*". It may be the name of a typedef.
  std::string_view space;  ///< Where a pointer points.
  bool is_const = false;   ///< Of what it points to, or of an image.
};

/// Throws a `UsageError` that names the first argument whose declared type does not suit the source's.
/// `compiles` says whether the source compiles with a text after it, which alone can see through a typedef.
void check_signature(const Generated& generated, const std::vector<CompiledParameter>& compiled,
                     FunctionRef<bool(const std::string&)> compiles);

/// Throws the `UsageError` for a source that has only the kernels in `others`.
[[noreturn]] void refuse_entry(const Generated& generated, std::string_view others);

}  // namespace kiln::detail
