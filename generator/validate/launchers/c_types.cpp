// Defines C structs with explicit padding, so that every compiler gives them the kernel's layout.
#include "validate/launchers/c_types.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <kiln/emit/spelling.hpp>

#include "io/text.hpp"

namespace kiln::detail {
namespace {

/// The most that a C compiler may align a type to.
std::size_t c_alignment(const Type& type) {
  if (type.scalar != Scalar::struct_) return size_of(type);
  std::size_t alignment = 1;
  for (const Field& field : std::span(type.structure->fields, type.structure->count))
    alignment = std::max(alignment, c_alignment(field.type));
  return alignment;
}

std::string stem_of(const Type& type) {
  if (type.scalar != Scalar::struct_)
    return join(scalar_names[static_cast<unsigned>(type.scalar)], type.lanes > 1 ? join(type.lanes) : "");
  const StructType& structure = *type.structure;
  return structure.length == 0 ? structure.name
                               : join(stem_of(structure.fields[0].type), "_array", structure.length);
}

}  // namespace

std::string CTypes::name_of(const Type& type) {
  if (type.scalar == Scalar::boolean) return "cl_uchar";
  if (type.scalar == Scalar::f16 && type.lanes == 1) return prefix_ + "half";
  if (type.scalar == Scalar::bf16)
    return type.lanes == 1 ? prefix_ + "bfloat16" : join("cl_ushort", int{type.lanes});
  if (type.scalar != Scalar::struct_) return "cl_" + stem_of(type);
  if (!names_.contains(type.structure)) {
    names_[type.structure] = globals_.take(prefix_ + stem_of(type));
    const std::string definition = define(*type.structure);
    definitions_ += definition;
  }
  return names_[type.structure];
}

std::string CTypes::declaration(Type type, std::string name) {
  for (; type.scalar == Scalar::struct_ && type.structure->length != 0; type = type.structure->fields[0].type)
    name += join("[", type.structure->length, "]");
  return join("  ", name_of(type), " ", name, ";\n");
}

std::string CTypes::define(const StructType& structure) {
  const Type whole{.scalar = Scalar::struct_, .structure = &structure};
  std::vector<Field> fields(structure.fields, structure.fields + structure.count);
  if (structure.length != 0) fields[0].type = whole;
  std::ranges::sort(fields, {}, &Field::offset);
  // In C++, a field must not hide a type that the struct uses.
  CNames members;
  for (const Field& field : fields) members.reserve(declaration(field.type, ""));

  std::string body;
  std::size_t end = 0;
  bool is_packed = structure.size % c_alignment(whole) != 0;
  const auto pad = [&](std::size_t offset) {
    if (offset > end)
      body += join("  cl_uchar ", members.take(join("padding_at_", end)), "[", offset - end, "];\n");
  };
  for (const Field& field : fields) {
    pad(field.offset);
    body += declaration(field.type, members.take(field.name));
    end = field.offset + size_of(field.type);
    is_packed = is_packed || field.offset % c_alignment(field.type) != 0;
  }
  pad(structure.size);

  const std::string& name = names_[&structure];
  return join("\n", is_packed ? "#pragma pack(push, 1)\n" : "", "typedef struct ", name, " {\n", body, "} ",
              name, ";\n", is_packed ? "#pragma pack(pop)\n" : "", "typedef char ",
              globals_.take(name + "_has_its_size"), "[sizeof(", name, ") == ", structure.size,
              " ? 1 : -1];\n");
}

}  // namespace kiln::detail
