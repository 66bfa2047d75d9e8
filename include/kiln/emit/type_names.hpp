// Spells types, and defines the structs among them with the host's layout.
#pragma once

#include <kiln/emit/listing.hpp>
#include <kiln/emit/names.hpp>
#include <kiln/emit/spelling.hpp>

namespace kiln::detail {

class TypeNames {
 public:
  Text definitions;

  constexpr TypeNames(const Target& target, Names& globals) : target_(target), globals_(globals) {}

  /// Lets pointers to the types of these alias classes point to memory of any type. It comes first.
  constexpr void allow_aliasing(unsigned classes) {
    constexpr unsigned structs = alias_class({Scalar::struct_});
    if ((classes & (classes - 1)) != 0 || classes == structs) aliasing_ = classes;
  }

  /// Defines what a pointer of this type needs.
  constexpr void define_pointee(const Type& pointer) {
    const Type stored = representation(pointer, target_);
    const unsigned bit = 1U << static_cast<unsigned>(stored.scalar);
    if (!may_alias(pointer) || (defined_pointees_ & bit) != 0) return;
    defined_pointees_ |= bit;
    const char* const name = scalar_names[static_cast<unsigned>(stored.scalar)];
    definitions << "typedef " << name << " __attribute__((may_alias)) kiln_aliasing_" << name << ";\n\n";
  }

  /// Defines a struct, whose fields' types are defined already.
  constexpr void define(const StructType& structure) {
    if (find(structure) != structs_.size) return;
    Text body;
    const Id first_field = field_starts_.size;
    const bool is_natural = write_fields(body, structure);
    Text wanted;
    if (structure.length == 0) {
      wanted << structure.name;
    } else {
      write_element(wanted, structure.fields[0].type);
      (wanted << "_array").number(structure.length);
    }
    structs_.push({&structure, globals_.add_given((wanted << '\0').chars.data), first_field});
    Text name;
    globals_.write(name, structs_[structs_.size - 1].name);
    definitions << "typedef struct ";
    if ((aliasing_ & alias_class({Scalar::struct_})) != 0) definitions << "__attribute__((may_alias)) ";
    if (!is_natural) (definitions << "__attribute__((packed, aligned(").number(structure.alignment) << "))) ";
    definitions << "{\n" << body << "} " << name << ";\n";
    Listing check;
    check.text << "typedef char kiln_size_of_" << name << "[sizeof(" << name << ") == ";
    check.text.number(structure.size) << " ? 1 : -1];";
    check.end_line();
    definitions << check.text << '\n';
  }

  /// Writes a value's type, or for a pointer the type that it points to.
  constexpr void write_element(Text& out, const Type& type) const {
    if (type.scalar == Scalar::struct_) return globals_.write(out, structs_[find(*type.structure)].name);
    out << scalar_names[static_cast<unsigned>(representation(type, target_).scalar)];
    if (type.lanes > 1) out.number(type.lanes);
  }

  /// `is_plain` asks for a spelling that needs no definition of Kiln's own, for a manifest.
  constexpr void write(Text& out, const Type& type, bool is_plain = false) const {
    if (type.scalar == Scalar::image) {
      (out << (type.read_only ? "read_only image" : "write_only image")).number(type.lanes) << "d_t";
      return;
    }
    if (type.pointer) out << space_names[static_cast<unsigned>(type.space)] << ' ';
    if (type.read_only && type.space != Space::constant) out << "const ";
    if (!is_plain && may_alias(type)) out << "kiln_aliasing_";
    write_element(out, type);
    if (type.pointer) out << '*';
  }

  constexpr void write_field(Text& out, const StructType& structure, Id index) const {
    out << field_names_.chars.data + field_starts_[structs_[find(structure)].first_field + index];
  }

 private:
  struct Defined {
    const StructType* structure = nullptr;
    Id name = 0;
    Id first_field = 0;
  };

  [[nodiscard]] constexpr bool may_alias(const Type& type) const {
    return aliasing_ != 0 && type.pointer && type.scalar != Scalar::struct_ &&
           (aliasing_ & alias_class(type)) != 0;
  }

  [[nodiscard]] constexpr Id find(const StructType& structure) const {
    Id index = 0;
    while (index < structs_.size && !same_address(structs_[index].structure, &structure)) ++index;
    return index;
  }

  // Returns whether the device would place the fields there by itself, and align the whole as the host does.
  constexpr bool write_fields(Text& out, const StructType& structure) {
    Names names;
    std::size_t end = 0;
    std::size_t alignment = 1;
    bool is_aligned = true;
    const auto pad = [&](std::size_t offset) {
      if (offset > end) ((out << "  uchar kiln_pad").number(end) << '[').number(offset - end) << "];\n";
    };
    // Fields may have been listed in any order.
    List<Id> by_offset;
    for (Id i = 0; i < structure.count; ++i) {
      field_starts_.push(field_names_.chars.size);
      names.write(field_names_, names.add_given(structure.fields[i].name));
      field_names_ << '\0';
      Id at = by_offset.push(i);
      for (; at != 0 && structure.fields[by_offset[at - 1]].offset > structure.fields[i].offset; --at) {
        by_offset[at] = by_offset[at - 1];
      }
      by_offset[at] = i;
    }
    for (const Id i : by_offset) {
      const Field& field = structure.fields[i];
      Type stored = field.type;
      stored.pointer = true;
      pad(field.offset);
      write_element(out << "  ", stored);
      out << ' ' << field_names_.chars.data + field_starts_[field_starts_.size - structure.count + i];
      if (structure.length != 0) (out << '[').number(structure.length) << ']';
      out << ";\n";
      end = field.offset + size_of(stored) * (structure.length == 0 ? 1 : structure.length);
      const std::size_t wanted =
          stored.scalar == Scalar::struct_ ? stored.structure->alignment : size_of(stored);
      is_aligned = is_aligned && field.offset % wanted == 0;
      if (wanted > alignment) alignment = wanted;
    }
    pad(structure.size);
    return is_aligned && alignment == structure.alignment;
  }

  const Target& target_;
  Names& globals_;
  unsigned aliasing_ = 0;
  unsigned defined_pointees_ = 0;
  List<Defined> structs_;
  Text field_names_;
  List<Id> field_starts_;
};

}  // namespace kiln::detail
