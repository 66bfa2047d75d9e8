// Turns what Kiln knows of each kernel into initializers of the structs in support.inc.
#include "validate/launchers/tables.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>

#include "emit/signature.hpp"
#include "io/text.hpp"
#include "validate/launchers/c_text.hpp"

namespace kiln::detail {
namespace {

using ParameterKind = DeclaredParameter::Kind;
using Rows = std::vector<std::string>;

constexpr std::ptrdiff_t given_at_launch = PTRDIFF_MIN;
// Each of the 6 queries may add a step for each dimension.
static_assert(LaunchNeeds::step_limit + 18 <= 48, "raise max_steps in support.inc");

/// A designated initializer, without the fields that are zero.
class Initializer {
 public:
  Initializer& set(std::string_view field, const std::string& value) {
    if (!value.empty() && value != "0") fields_.push_back(join(".", field, " = ", value));
    return *this;
  }
  Initializer& set(std::string_view field, std::uint64_t value) {
    return set(field, join(value, std::in_range<int>(value) ? "" : "u"));
  }
  [[nodiscard]] std::string line() const { return join("{", join_each(fields_, ", "), "}"); }
  [[nodiscard]] std::string lines() const { return join("{", join_each(fields_, ",\n     "), "}"); }

 private:
  Rows fields_;
};

/// What each slot of a view after its offset holds: the operation that reads it, and its dimension.
std::vector<std::pair<const char*, std::size_t>> dynamic_slots(const DeclaredParameter& parameter) {
  std::vector<std::pair<const char*, std::size_t>> slots;
  for (std::size_t d = 0; d < parameter.extents.size(); ++d) {
    if (parameter.extents[d] == given_at_launch) slots.emplace_back("extent_op", d);
    if (parameter.strides[d] == given_at_launch) slots.emplace_back("stride_op", d);
  }
  return slots;
}

/// The parameter that fills a slot, and which of its own slots that is.
std::pair<std::size_t, std::size_t> parameter_at(const Generated& generated, std::size_t slot) {
  const std::vector<std::size_t> firsts = first_slots(generated);
  const auto index = static_cast<std::size_t>(std::ranges::upper_bound(firsts, slot) - firsts.begin()) - 1;
  return {index, slot - firsts[index]};
}

std::string step_row(const Generated& generated, const LaunchNeeds::Step& step) {
  constexpr std::array queries{"global_id_op",   "local_id_op",   "group_id_op",
                               "global_size_op", "local_size_op", "num_groups_op"};
  const std::map<Op, const char*> arithmetic{{Op::cast, "cast_op"},
                                             {Op::add, "add_op"},
                                             {Op::subtract, "subtract_op"},
                                             {Op::multiply, "multiply_op"}};
  Initializer row;
  if (step.op == Op::constant) {
    row.set("op", "constant_op").set("number", step.bits);
  } else if (step.op == Op::work_item) {
    row.set("op", queries.at(step.bits / 4)).set("dimension", step.bits % 4);
  } else if (step.op == Op::parameter) {
    const auto [index, slot] = parameter_at(generated, step.bits);
    const DeclaredParameter& parameter = generated.parameters[index];
    if (parameter.kind == ParameterKind::view) {
      const auto [op, dimension] = dynamic_slots(parameter).at(slot - 2);
      row.set("op", op).set("dimension", dimension);
    } else {
      row.set("op", parameter.kind == ParameterKind::span ? "size_op" : "value_op");
    }
    row.set("argument", index);
  } else {
    row.set("op", arithmetic.at(step.op)).set("left", step.left).set("right", step.right);
  }
  return row.set("bytes", bytes_of(step.scalar)).set("is_signed", is_signed_integer(step.scalar)).line();
}

std::string features_text(const Generated& generated) {
  const Features& used = generated.features;
  Rows names;
  for (const auto& [name, is_used] : {std::pair{"has_fp16", used.fp16},
                                      {"has_fp64", used.fp64},
                                      {"has_int64", generated.text.find("long") != std::string::npos},
                                      {"has_int64_atomics", used.int64_atomics},
                                      {"has_images", used.images},
                                      {"has_volume_writes", used.volume_writes},
                                      {"has_subgroups", used.subgroups},
                                      {"has_shuffles", used.subgroup_shuffles},
                                      {"has_ballots", used.subgroup_ballots},
                                      {"has_subgroup_sizes", used.subgroup_size != 0},
                                      {"has_ptx", used.ptx}}) {
    if (is_used) names.emplace_back(name);
  }
  return join_each(names, " | ");
}

/// A literal for each line, or for each piece of a long one, since C promises only 4095 characters.
Rows source_rows(const std::string& text) {
  constexpr std::size_t longest = 1000;
  Rows rows;
  for (std::size_t start = 0, length = 0; start < text.size(); start += length) {
    length = std::min(std::min(text.find('\n', start), text.size()) - start + 1, longest);
    rows.push_back(c_string(text.substr(start, length)));
  }
  return rows;
}

class TableWriter {
 public:
  TableWriter(std::string prefix, std::string capitals)
      : prefix_(std::move(prefix)), capitals_(std::move(capitals)) {}

  std::string write(std::span<const BundledKernel> kernels) {
    std::string rows;
    for (const BundledKernel& kernel : kernels) {
      text_ += "\n" + c_comment("The kernel " + kernel.name + ".");
      Rows variants, records;
      for (const BundledVariant& variant : kernel.variants) variants.push_back(variant_row(variant));
      for (const BundledRecord& record : kernel.records) records.push_back(record_row(record));
      Initializer row;
      row.set("name", c_string(kernel.name));
      set_table(row, "variant", variants);
      set_table(row, "record", records);
      rows += join("    ", kernel.rank == 0 ? row.line() : row.set("rank", kernel.rank).lines(), ",\n");
    }
    return join(text_, "\nstatic const struct kernel kernels[] = {\n", rows, "    {.name = NULL}};\n");
  }

 private:
  /// Defines `before NAME after`, unless the same is defined already, and returns the name.
  std::string define(std::string_view before, const std::string& noun, const std::string& after) {
    std::string& name = names_[join(noun, after)];
    if (name.empty()) {
      name = join(noun, "_", counts_[noun]++);
      text_ += join("\nstatic ", before, " ", name, after, "\n");
    }
    return name;
  }

  std::string array(std::string_view type, const std::string& noun, const Rows& rows) {
    return rows.empty() ? "" : define(type, noun, join("[] = {\n    ", join_each(rows, ",\n    "), "};"));
  }

  void set_table(Initializer& row, const std::string& noun, const Rows& rows) {
    row.set(noun + "s", array("const struct " + noun, noun + "s", rows)).set(noun + "_count", rows.size());
  }

  std::string parameter_row(const Generated& generated, const DeclaredParameter& parameter,
                            std::size_t slot) {
    const Type& type = parameter.type;
    constexpr std::array kinds{"value", "", "span", "view", "image"};
    const bool is_pointer = parameter.kind == ParameterKind::pointer;
    const bool is_image = parameter.kind == ParameterKind::image;
    Rows fixed;
    const auto spell = [](std::ptrdiff_t n) { return n == given_at_launch ? "CL_LONG_MIN" : join(n); };
    for (std::size_t d = 0; d < parameter.extents.size(); ++d)
      fixed.push_back(join(spell(parameter.extents[d]), ", ", spell(parameter.strides[d])));
    Initializer row;
    row.set("kind", join(is_pointer ? generated.signature[slot].kind
                                    : kinds.at(static_cast<std::size_t>(parameter.kind)),
                         "_kind"))
        .set("bytes", generated.signature[slot].bytes)
        .set("writable",
             parameter.kind != ParameterKind::value && !type.read_only && type.space != Space::constant)
        .set("alignment", alignment_at(generated, slot))
        .set("rank", is_image ? type.lanes : parameter.extents.size())
        .set("fixed", array("const cl_long", "layout", fixed));
    if (is_image)
      row.set("channels", type.scalar == Scalar::f32 ? "'f'" : type.scalar == Scalar::i32 ? "'i'" : "'u'");
    return row.line();
  }

  /// A narrow query becomes one more step, whose bound is what its type holds.
  void set_needs(Initializer& variant, const Generated& generated) {
    Rows steps, bounds;
    for (const LaunchNeeds::Step& step : generated.needs.steps) steps.push_back(step_row(generated, step));
    std::map<std::uint64_t, std::uint64_t> narrowest;
    for (const LaunchNeeds::NarrowQuery& query : generated.needs.queries) {
      std::uint64_t& most =
          narrowest.try_emplace(static_cast<unsigned>(query.item) * 4 + query.dimension, query.most)
              .first->second;
      most = std::min(most, query.most);
    }
    for (const auto& [query, most] : narrowest) {
      bounds.push_back(Initializer()
                           .set("step", steps.size())
                           .set("length", most + 1)
                           .set("error", capitals_ + "ERROR_LIMIT")
                           .line());
      steps.push_back(step_row(generated, {.op = Op::work_item, .scalar = Scalar::u64, .bits = query}));
    }
    for (const LaunchNeeds::Subscript& subscript : generated.needs.subscripts) {
      bounds.push_back(
          Initializer()
              .set("step", subscript.step)
              .set("argument", subscript.length == 0 ? parameter_at(generated, subscript.parameter).first : 0)
              .set("length", subscript.length)
              .set("error", capitals_ + "ERROR_BOUNDS")
              .line());
    }
    set_table(variant, "step", steps);
    set_table(variant, "bound", bounds);
  }

  std::string grid_function(const BundledVariant& variant) {
    if (variant.grid.empty()) return "";
    std::string body = join("  *grid = ", prefix_, "grid_", variant.grid.size(), "d(",
                            join_each(variant.grid, ", "), ");\n");
    for (std::size_t d = 0; d < variant.grid.size() && variant.local_size[0] != 0; ++d)
      body += join("  grid->local[", d, "] = ", variant.local_size.at(d), ";\n");
    const char* const between = ") && (";
    const std::string all = join_each(variant.conditions, between);
    body += join("  return ",
                 all.empty() ? "1" : join("(", all, variant.conditions.size() == 1 ? ") != 0" : ")"), ";\n");
    return define("int", "formula", join("(const size_t* shape, ", prefix_, "grid* grid) {\n", body, "}"));
  }

  std::string variant_row(const BundledVariant& variant) {
    constexpr std::array maths{"", "strict_math", "fast_math"};
    const Generated& generated = variant.generated;
    const std::vector<std::size_t> firsts = first_slots(generated);
    const Rows source = source_rows(generated.text);
    Rows parameters;
    for (std::size_t i = 0; i < firsts.size(); ++i)
      parameters.push_back(parameter_row(generated, generated.parameters[i], firsts[i]));
    std::size_t argument_bytes = 0;
    for (const SignatureSlot& slot : generated.signature)
      argument_bytes += std::string_view(slot.kind) == "value" ? slot.bytes : sizeof(std::uint64_t);
    auto local_size = generated.local_size;
    for (std::size_t& side : local_size) side = std::max<std::size_t>(side, 1);

    Initializer row;
    row.set("configuration", variant.configuration.empty() ? "" : c_string(variant.configuration))
        .set("entry", c_string(generated.entry))
        .set("lines", array("const char*", "source", source))
        .set("line_count", source.size())
        .set("features", features_text(generated))
        .set("subgroup_size", static_cast<std::uint64_t>(generated.features.subgroup_size))
        .set("math", maths.at(static_cast<std::size_t>(variant.target.math)))
        .set("local_size", generated.local_size[0] != 0 ? join("{", join_each(local_size, ", "), "}") : "")
        .set("local_bytes", generated.local_bytes)
        .set("argument_bytes", argument_bytes)
        .set("restricts_inputs", generated.needs.restricts_inputs)
        .set("takes_sizes", !generated.measured.empty())
        .set("reports", generated.reports);
    set_table(row, "parameter", parameters);
    set_needs(row, generated);
    return row.set("grid_at", grid_function(variant)).lines();
  }

  static std::string record_row(const BundledRecord& record) {
    constexpr std::array kinds{"other_kind", "cpu_kind", "gpu_kind", "accelerator_kind"};
    constexpr std::array vendors{"other_vendor", "amd_vendor", "intel_vendor", "nvidia_vendor"};
    constexpr std::array matches{"exact_match", "nearest_shape", "other_driver", "related_device",
                                 "no_match"};
    return Initializer()
        .set("variant", record.variant)
        .set("shape", join("{", join_each(record.shape, "u, "), "u}"))
        .set("platform", c_string(record.platform))
        .set("device", c_string(record.device))
        .set("driver", c_string(record.driver))
        .set("kind", kinds.at(static_cast<std::size_t>(record.target.kind)))
        .set("vendor", vendors.at(static_cast<std::size_t>(record.target.vendor)))
        .set("compute_capability", static_cast<std::uint64_t>(record.target.ptx))
        .set("has_other_options", record.has_other_options)
        .set("refused", matches.at(static_cast<std::size_t>(record.trusted)))
        .lines();
  }

  std::string prefix_;
  std::string capitals_;
  std::string text_;
  std::map<std::string, std::string> names_;
  std::map<std::string, int> counts_;
};

}  // namespace

std::size_t alignment_at(const Generated& generated, std::size_t slot) {
  std::size_t bytes = 0;
  for (const LaunchNeeds::Alignment& alignment : generated.needs.alignments) {
    if (alignment.parameter == slot) bytes = std::max(bytes, alignment.bytes);
  }
  return bytes;
}

std::string launcher_tables(std::span<const BundledKernel> kernels, const std::string& prefix,
                            const std::string& capitals) {
  return TableWriter(prefix, capitals).write(kernels);
}

}  // namespace kiln::detail
