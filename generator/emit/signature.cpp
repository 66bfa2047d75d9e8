// Compares the parameter types that a user declares with those that a compiler finds in the source.
#include "emit/signature.hpp"

#include <algorithm>
#include <cstdint>

#include <kiln/ir/error.hpp>
#include <kiln/ir/identifier.hpp>

#include "io/text.hpp"

namespace kiln::detail {
namespace {

/// The last word of a type, without the star of a pointer.
std::string_view element_word(std::string_view type) {
  type = type.substr(0, type.find_last_not_of("* ") + 1);
  return type.substr(type.rfind(' ') + 1);
}

/// "float" for "float4"; empty for a name that is no scalar or vector of OpenCL C.
std::string_view scalar_of(std::string_view name) {
  const std::string_view scalar = name.substr(0, name.find_last_not_of("0123456789") + 1);
  constexpr std::string_view known[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
  constexpr std::string_view lanes[] = {"", "2", "3", "4", "8", "16"};
  return std::ranges::count(known, scalar) != 0 && std::ranges::count(lanes, name.substr(scalar.size())) != 0
             ? scalar
             : "";
}

bool is_struct(const SignatureSlot& slot) {
  return slot.bytes != 0 && scalar_of(element_word(slot.type)).empty();
}

bool is_image(std::string_view name) {
  return (name.starts_with("image1d_") || name.starts_with("image2d_") || name.starts_with("image3d_")) &&
         name.ends_with("_t");
}

class ParameterCheck {
 public:
  ParameterCheck(const SignatureSlot& declared, const CompiledParameter& compiled)
      : declared_(declared),
        compiled_(compiled),
        kind_(declared.kind),
        element_(compiled.type.substr(0, compiled.type.find_last_not_of("* ") + 1)),
        is_pointer_(compiled.type.ends_with('*')),
        is_image_(is_image(element_word(element_))) {}

  /// Whether both are values, or images, or pointers into the same memory.
  [[nodiscard]] bool has_same_kind() const {
    if (is_image_) return declared_.type == source_type();
    if (!is_pointer_) return kind_ == "value" && element_ != "sampler_t";
    return kind_ == compiled_.space || (kind_ == "buffer" && compiled_.space != "local");
  }

  /// The tuner and the checks of a launch rely on a const array staying as it is.
  [[nodiscard]] bool may_write_const() const {
    return declared_.type.starts_with("global const ") && kind_ == "global" && !compiled_.is_const;
  }

  /// A constant expression that holds if the elements agree; empty if the names alone show that they do.
  /// A pointer may group the declared numbers into any vectors, and a struct is known only by its size.
  [[nodiscard]] std::string condition() const {
    const std::string_view wanted = element_word(declared_.type), scalar = scalar_of(wanted);
    if (is_image_ || element_ == "void") return {};
    if (scalar.empty()) return join("sizeof(", element_, ") == ", declared_.bytes);
    if (is_pointer_ ? scalar_of(element_) == scalar : element_ == wanted) return {};
    if (!scalar_of(element_).empty()) return "0";
    std::vector<std::string> types{std::string(is_pointer_ ? scalar : wanted)};
    if (types[0] == "char") types.emplace_back("signed char");
    for (const int lanes : {2, 3, 4, 8, 16}) {
      if (is_pointer_) types.push_back(join(scalar, " __attribute__((ext_vector_type(", lanes, ")))"));
    }
    // Every compiler of OpenCL C in use derives from Clang, and has this built-in.
    for (std::string& type : types) type = join("__builtin_types_compatible_p(", element_, ", ", type, ")");
    return join_each(types, " || ");
  }

  [[nodiscard]] std::string source_type() const {
    if (is_image_) return join(compiled_.is_const ? "read_only " : "write_only ", element_word(element_));
    if (!is_pointer_) return element_;
    const bool says_const = compiled_.is_const && compiled_.space != "constant";
    return join(compiled_.space, says_const ? " const " : " ", element_, "*");
  }

 private:
  const SignatureSlot& declared_;
  const CompiledParameter& compiled_;
  std::string_view kind_;
  std::string element_;
  bool is_pointer_;
  bool is_image_;
};

}  // namespace

std::vector<std::size_t> first_slots(const Generated& generated) {
  std::vector<std::size_t> firsts;
  std::size_t slot = 0;
  for (const DeclaredParameter& parameter : generated.parameters) {
    firsts.push_back(slot++);
    if (parameter.kind == DeclaredParameter::Kind::span) slot += 2;
    if (parameter.kind != DeclaredParameter::Kind::view) continue;
    slot += 1 + static_cast<std::size_t>(std::ranges::count(parameter.extents, PTRDIFF_MIN) +
                                         std::ranges::count(parameter.strides, PTRDIFF_MIN));
  }
  return firsts;
}

std::string signature_key(const Generated& generated) {
  std::vector<std::string> types;
  types.reserve(generated.signature.size());
  for (const SignatureSlot& slot : generated.signature)
    types.push_back(join(slot.kind, " ", slot.type, " ", slot.bytes));
  return join(generated.entry, "(", join_each(types, ", "), ")");
}

void check_signature(const Generated& generated, const std::vector<CompiledParameter>& compiled,
                     FunctionRef<bool(const std::string&)> compiles) {
  const std::vector<SignatureSlot>& slots = generated.signature;
  const auto refuse = [&](std::size_t i, const auto&... parts) {
    const std::string& name = i < compiled.size() ? compiled[i].name : slots[i].name;
    throw UsageError(join("kernel '", generated.entry, "': '", name, "' (argument ", i + 1, ") ", parts...));
  };
  const auto refuse_type = [&](std::size_t i) {
    refuse(i, "is '", ParameterCheck(slots[i], compiled[i]).source_type(),
           "' in the source, but is declared as '", slots[i].type, "'",
           is_struct(slots[i]) ? join(", whose struct has ", slots[i].bytes, " bytes") : "",
           "; declare the source's type",
           generated.parameters.size() == slots.size() || generated.parameters.empty()
               ? ""
               : ", and a bare pointer as Global<T>, since a Span or a View is several arguments");
  };

  std::vector<std::pair<std::size_t, std::string>> assertions;
  std::string all;
  for (std::size_t i = 0; i < std::min(slots.size(), compiled.size()); ++i) {
    const ParameterCheck check(slots[i], compiled[i]);
    const std::string condition = check.condition();
    if (!check.has_same_kind() || condition == "0") refuse_type(i);
    if (check.may_write_const()) {
      refuse(i, "is declared with const elements, but the source's '", check.source_type(),
             "' lets the kernel write; add const in the source, or declare it without");
    }
    if (condition.empty()) continue;
    // A later macro may have taken the name of a typedef.
    const std::string_view name = element_word(compiled[i].type);
    assertions.emplace_back(i, join(is_identifier(name) ? join("#undef ", name, "\n") : "",
                                    "typedef char kiln_argument_", i + 1, "[(", condition, ") ? 1 : -1];\n"));
    all += assertions.back().second;
  }
  if (slots.size() != compiled.size()) {
    refuse(std::min(slots.size(), compiled.size()),
           slots.size() < compiled.size() ? "is not declared" : "is not in the source", ": the source has ",
           compiled.size(), " parameters, and the declaration ", slots.size(), "; declare one type for each");
  }
  if (all.empty() || compiles(all)) return;
  for (const auto& [i, assertion] : assertions) {
    if (i == assertions.back().first || !compiles(assertion)) refuse_type(i);
  }
}

void refuse_entry(const Generated& generated, std::string_view others) {
  throw UsageError(join(
      "the source has no kernel '", generated.entry, "'",
      others.empty() ? ", nor any other; check the conditions around it" : join("; name one of ", others)));
}

}  // namespace kiln::detail
