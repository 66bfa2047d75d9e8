// The types of a T1 problem's arguments, and the bytes that fill them.
#pragma once

#include <kiln/ir/type.hpp>

#include <filesystem>

#include "cli/problem/field.hpp"

namespace kiln::cli {

/// The type that T1 or OpenCL C calls `name`, such as "int32", "uint" or "float4".
std::optional<detail::Type> type_named(std::string_view name);
std::string name_in_opencl(const detail::Type& type);
/// Of a scalar, or of a vector of floating numbers; T1 has no others.
std::string name_in_t1(const detail::Type& type);

/// One element, with `value` in each lane. Throws a `ValueError` if the type cannot hold it.
std::string element_of(const detail::Type& type, const python::Value& value);

/// The `FillValue`, and what else says how an argument or a reference argument is filled.
struct Fill {
  Field field;
  std::filesystem::path folder;  ///< What a `DataSource` is relative to.
  python::Names constants;
  std::uint64_t seed = 0;  ///< Unless there is a `RandomSeed`.

  /// "Constant", "Random", "Generator" or "BinaryRaw".
  [[nodiscard]] std::string_view kind() const;
  /// How many whole elements the file of a "BinaryRaw" fill holds.
  [[nodiscard]] std::size_t size_of_file(const detail::Type& type) const;
  [[nodiscard]] std::string contents(const detail::Type& type, std::size_t size) const;
};

}  // namespace kiln::cli
