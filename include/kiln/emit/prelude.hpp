// What a program needs ahead of its functions: pragmas, types, the users' own OpenCL C and Kiln's helpers.
#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/emit/type_names.hpp>
#include <kiln/ir/function.hpp>

namespace kiln::detail {

class Prelude {
 public:
  Names globals;
  TypeNames types;
  Features features;
  List<Node> sites;  ///< The checks and subjects that were written, counted from 1.

  constexpr explicit Prelude(const Target& target) : types(target, globals), target_(target) {}

  [[nodiscard]] constexpr const Target& target() const { return target_; }

  constexpr void use(const Type& type) {
    if (type.scalar == Scalar::f64) features.fp64 = true;
    if (type.scalar == Scalar::f16 && target_.fp16) features.fp16 = true;
    if (type.scalar == Scalar::image) features.images = true;
    if (type.scalar == Scalar::image && type.lanes == 3 && !type.read_only) features.volume_writes = true;
    if (type.pointer) types.define_pointee(type);
    if (type.scalar != Scalar::struct_) return;
    for (Id i = 0; i < type.structure->count; ++i) use(type.structure->fields[i].type);
    types.define(*type.structure);
  }

  constexpr void use_external(const Function& function) {
    if (needs_subgroups(function.name)) features.subgroups = true;
    if (*function.source == '\0') {
      if (same_text(function.name, "sub_group_shuffle")) features.subgroup_shuffles = true;
      if (same_text(function.name, "sub_group_ballot")) features.subgroup_ballots = true;
    }
    for (const char* known : sources_) {
      if (same_text(known, function.source)) return;
    }
    if (*function.source != '\0') sources_.push(function.source);
  }

  /// Writes the name of the function that converts between the bits of a short float and a wider number.
  constexpr void use_conversion(Text& out, const Type& from, const Type& to) {
    if (is_short_float(from.scalar)) {
      use_helper(out, {from.scalar == Scalar::f16 ? HelperKind::from_half : HelperKind::from_bfloat16, to});
    } else {
      use_helper(out, {to.scalar == Scalar::f16 ? HelperKind::to_half : HelperKind::to_bfloat16, from});
    }
  }

  /// Writes the name of the function that reports a zero divisor, and replaces it.
  constexpr void use_nonzero(Text& out, const Type& type) { use_helper(out, {HelperKind::nonzero, type}); }

  /// Without optimization, PoCL 7 cannot load a program whose external functions ask for a work-item's id, or
  /// call one that does. Callees are written first, so every function from then on is `static`.
  constexpr void note_helper_reads_id() { helper_reads_id_ = true; }
  [[nodiscard]] constexpr const char* helper_linkage() const {
    return helper_reads_id_ || target_.checked ? "static " : "";
  }

  /// The name of the table or sampler that `contents` describes, which is 0 for the caller to set if it is
  /// new. A device need offer only 8 of the one and 16 of the other, so equal ones are shared.
  constexpr Id& constant_name(const Text& contents) {
    for (Id i = 0; i < constants_.size; ++i) {
      if (constant_contents_.view(constants_[i].start).starts_with(contents.view()))
        return constants_[i].name;
    }
    const Id index = constants_.push({constant_contents_.chars.size});
    constant_contents_ << contents;
    return constants_[index].name;
  }

  /// The number by which a report refers to a check or a subject.
  constexpr Id add_site(const Node& node) { return sites.push(node) + 1; }

  constexpr void write(Text& out) const {
    const auto enable = [&](bool is_used, const char* extension) {
      if (is_used) out << "#pragma OPENCL EXTENSION " << extension << " : enable\n";
    };
    enable(features.fp16, "cl_khr_fp16");
    enable(features.fp64, "cl_khr_fp64");
    enable(features.int64_atomics, "cl_khr_int64_base_atomics");
    enable(features.int64_atomics, "cl_khr_int64_extended_atomics");
    // Intel's drivers may have the functions without the extension, and would warn of the pragma.
    if (features.subgroups) out << "#ifdef cl_khr_subgroups\n";
    enable(features.subgroups, "cl_khr_subgroups");
    if (features.subgroups) out << "#endif\n";
    enable(features.volume_writes, "cl_khr_3d_image_writes");
    if (target_.math == Math::strict) out << "#pragma OPENCL FP_CONTRACT OFF\n";
    if (out.chars.size != 0) out << '\n';
    if (features.subgroup_shuffles) out << intel_shuffle;
    if (features.subgroup_size != 0) out << ids_from_subgroups;
    out << types.definitions;
    for (const char* source : sources_) out << source << "\n\n";
    if (sites.size != 0) out << "static " << check_function;
    for (const Helper& helper : helpers_) write_definition(out, helper);
  }

 private:
  enum class HelperKind : std::uint8_t { from_half, to_half, from_bfloat16, to_bfloat16, nonzero };

  struct Helper {
    HelperKind kind = HelperKind::from_half;
    Type type;
  };

  struct Shared {
    Id start = 0;
    Id name = 0;
  };

  static constexpr const char* intel_shuffle =
      "#ifndef cl_khr_subgroup_shuffle\n"
      "#define sub_group_shuffle intel_sub_group_shuffle\n"
      "#endif\n\n";

  // No specification says which work-items make up a subgroup, even if its size is required. So they are
  // numbered by their subgroups and lanes, which changes nothing on a driver that takes them in order.
  static constexpr const char* ids_from_subgroups =
      "static size_t kiln_local_id(uint dimension) {\n"
      "  uint index = get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();\n"
      "  if (dimension > 0) index /= (uint)get_local_size(0);\n"
      "  if (dimension > 1) index /= (uint)get_local_size(1);\n"
      "  return index % (uint)get_local_size(dimension);\n"
      "}\n\n"
      "static size_t kiln_global_id(uint dimension) {\n"
      "  return get_global_id(dimension) - get_local_id(dimension) + kiln_local_id(dimension);\n"
      "}\n\n"
      "#undef get_local_id\n"
      "#undef get_global_id\n"
      "#define get_local_id kiln_local_id\n"
      "#define get_global_id kiln_global_id\n\n";

  // Fills in a FaultReport, if it is the first to try.
  static constexpr const char* check_function =
      "bool kiln_check(bool ok, global long* report, uint subject, long index, long count, uint site) {\n"
      "  if (!ok && atomic_cmpxchg((global uint*)report, 0U, site) == 0) {\n"
      "    ((global uint*)report)[1] = subject;\n"
      "    report[1] = index;\n"
      "    report[2] = count;\n"
      "    report[3] = get_global_id(0);\n"
      "    report[4] = get_global_id(1);\n"
      "    report[5] = get_global_id(2);\n"
      "  }\n"
      "  return ok;\n"
      "}\n\n";

  constexpr void use_helper(Text& out, const Helper& wanted) {
    write_name(out, wanted);
    for (const Helper& known : helpers_) {
      if (known.kind == wanted.kind && known.type == wanted.type) return;
    }
    helpers_.push(wanted);
  }

  constexpr void write_name(Text& out, const Helper& helper) const {
    constexpr const char* prefixes[] = {"kiln_half_to_", "kiln_half_from_", "kiln_bfloat16_to_",
                                        "kiln_bfloat16_from_", "kiln_nonzero_"};
    types.write(out << prefixes[static_cast<unsigned>(helper.kind)], helper.type);
  }

  constexpr void write_definition(Text& out, const Helper& helper) const {
    const Type bits{Scalar::u16, helper.type.lanes};
    Text lanes;
    if (bits.lanes > 1) lanes.number(bits.lanes);
    const bool widens = helper.kind == HelperKind::from_half || helper.kind == HelperKind::from_bfloat16;
    if (helper.kind == HelperKind::nonzero) out << helper_linkage();
    types.write(out, !widens && helper.kind != HelperKind::nonzero ? bits : helper.type);
    write_name(out << ' ', helper);
    types.write(out << '(', widens ? bits : helper.type);
    if (helper.kind == HelperKind::from_half) {
      out << " bits) {\n  return vload_half" << lanes << "(0, (private const half*)&bits);\n";
    } else if (helper.kind == HelperKind::to_half) {
      out << " value) {\n  ushort" << lanes << " bits;\n  vstore_half" << lanes;
      out << "_rte(value, 0, (private half*)&bits);\n  return bits;\n";
    } else if (helper.kind == HelperKind::from_bfloat16) {
      out << " bits) {\n  return as_float" << lanes << "(convert_uint" << lanes << "(bits) << 16);\n";
    } else if (helper.kind == HelperKind::to_bfloat16) {
      write_rounding(out << " value) {\n", helper.type, lanes);
    } else {
      types.write(out << " divisor, global long* report, uint site) {\n  const ", helper.type);
      out << " zero = 0, one = 1;\n  return kiln_check("
          << (bits.lanes > 1 ? "all(divisor != zero)" : "divisor != zero");
      out << ", report, 0, 0, 0, site) ? divisor : one;\n";
    }
    out << "}\n\n";
  }

  // Rounds `value` to a `bfloat16`. A wider number first becomes the `float` beside it whose last bit is set,
  // which rounds as the number itself does.
  constexpr void write_rounding(Text& out, const Type& type, const Text& lanes) const {
    out << "  uint" << lanes << " bits = as_uint" << lanes << "(convert_float" << lanes << "(value));\n";
    if (type.scalar != Scalar::f32) {
      const char* const magnitude = is_floating(type.scalar) ? "fabs" : "abs";
      types.write(out << "  const ", type);
      types.write(out << " back = convert_", type);
      // Mesa would take an integer's way there and back for exact. An odd `float` stays as it is either way.
      const bool is_whole = !is_floating(type.scalar);
      out << (is_whole ? "_sat" : "") << "(as_float" << lanes
          << (is_whole ? "(bits & ~1U));\n" : "(bits));\n");
      out << "  bits = select(bits, bits - 1U, convert_int" << lanes << '(' << magnitude << "(back) > "
          << magnitude << "(value)));\n";
      out << "  bits = select(bits, bits | 1U, convert_int" << lanes << "(back != value));\n";
    }
    out << "  bits = select(bits + 0x7fffU + (bits >> 16 & 1U), bits | 0x400000U, (bits & 0x7fffffffU) > "
           "0x7f800000U);\n";
    out << "  return convert_ushort" << lanes << "(bits >> 16);\n";
  }

  const Target& target_;
  List<Helper> helpers_;
  List<Shared> constants_;
  Text constant_contents_;
  List<const char*> sources_;
  bool helper_reads_id_ = false;
};

}  // namespace kiln::detail
