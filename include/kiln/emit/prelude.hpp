#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/emit/spelling.hpp>
#include <kiln/emit/text.hpp>

namespace kiln::detail {

/// What a program needs ahead of its code: pragmas, and conversions for a target that only stores `half`.
class Prelude {
 public:
  Features features;

  constexpr explicit Prelude(const Target& target) : target_(target) {}

  constexpr void use(const Type& type) {
    if (type.scalar == Scalar::f64) features.fp64 = true;
    if (type.scalar == Scalar::f16 && target_.fp16) features.fp16 = true;
  }

  /// Writes the name of the function that converts between the bits of a `half` and a wider float.
  constexpr void use_conversion(Text& out, const Type& from, const Type& to) {
    const Conversion wanted{from.scalar == Scalar::f16 ? to : from, from.scalar == Scalar::f16};
    write_name(out, wanted);
    for (const Conversion& known : conversions_) {
      if (known.wide == wanted.wide && known.widens == wanted.widens) return;
    }
    conversions_.push(wanted);
  }

  constexpr void write(Text& out) const {
    const auto enable = [&](bool is_used, const char* extension) {
      if (is_used) out << "#pragma OPENCL EXTENSION " << extension << " : enable\n";
    };
    enable(features.fp16, "cl_khr_fp16");
    enable(features.fp64, "cl_khr_fp64");
    enable(features.int64_atomics, "cl_khr_int64_base_atomics");
    enable(features.int64_atomics, "cl_khr_int64_extended_atomics");
    enable(features.subgroups, "cl_khr_subgroups");
    if (target_.math == Math::strict) out << "#pragma OPENCL FP_CONTRACT OFF\n";
    if (out.chars.size != 0) out << '\n';
    for (const Conversion& conversion : conversions_) write_definition(out, conversion);
  }

 private:
  struct Conversion {
    Type wide;
    bool widens = false;
  };

  constexpr void write_name(Text& out, const Conversion& conversion) const {
    out << (conversion.widens ? "kiln_half_to_" : "kiln_half_from_");
    write_type(out, conversion.wide, target_);
  }

  constexpr void write_definition(Text& out, const Conversion& conversion) const {
    const Type bits{Scalar::u16, conversion.wide.lanes};
    write_type(out, conversion.widens ? conversion.wide : bits, target_);
    write_name(out << ' ', conversion);
    write_type(out << '(', conversion.widens ? bits : conversion.wide, target_);
    if (conversion.widens) {
      out << " bits) {\n  return vload_half";
    } else {
      write_type(out << " value) {\n  ", bits, target_);
      out << " bits;\n  vstore_half";
    }
    if (bits.lanes > 1) out.number(bits.lanes);
    out << (conversion.widens ? "(0, (private const half*)&bits);\n}\n\n"
                              : "_rte(value, 0, (private half*)&bits);\n  return bits;\n}\n\n");
  }

  const Target& target_;
  List<Conversion> conversions_;
};

}  // namespace kiln::detail
