// Spells the types of kernels' parameters for a C host.
#pragma once

#include <map>
#include <string>
#include <utility>

#include <kiln/ir/type.hpp>

#include "validate/launchers/c_text.hpp"

namespace kiln::detail {

class CTypes {
 public:
  /// The names of structs begin with `prefix`, and are taken from `globals`.
  CTypes(std::string prefix, CNames& globals) : prefix_(std::move(prefix)), globals_(globals) {}

  /// A value's type, or for a pointer the type that it points to. A struct is defined if it is new.
  std::string name_of(const Type& type);

  /// The structs so far, each after those that it holds, with the layouts that they have in C++.
  [[nodiscard]] const std::string& definitions() const { return definitions_; }

 private:
  std::string define(const StructType& structure);
  std::string declaration(Type type, std::string name);

  std::string prefix_;
  CNames& globals_;
  std::map<const StructType*, std::string> names_;
  std::string definitions_;
};

}  // namespace kiln::detail
