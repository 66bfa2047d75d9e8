// Writes a `Bundle`'s sources, header and manifest.
#include <kiln/validate/bundle.hpp>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include <kiln/emit/literal.hpp>
#include <kiln/ir/identifier.hpp>

#include "emit/driver_options.hpp"
#include "io/files.hpp"

namespace kiln {
namespace {

constexpr int manifest_version = 1;

void check_c_name(std::string_view name) {
  if (!detail::is_identifier(name)) {
    throw UsageError(
        "'" + std::string(name) +
        "' becomes a name in C and of a file: use only letters, digits and underscores, and no digit first");
  }
}

std::string c_string(const std::string& text) {
  detail::Text literal;
  detail::write_string(literal, text.c_str());
  return std::string(literal.view());
}

std::string build_options_of(const detail::Generated& kernel) {
  std::string options = detail::language_option(kernel.features);
  if (kernel.fast_math) options.append(options.empty() ? "" : " ").append(detail::fast_math_option);
  return options;
}

void write_c_definition(std::ostream& out, std::string_view bundle, const std::string& name,
                        const detail::Generated& kernel) {
  out << "\n/* Arguments:";
  for (std::size_t i = 0; i < kernel.signature.size(); ++i) {
    out << "\n   " << i << ": " << kernel.signature[i].type << ' ' << kernel.signature[i].name;
  }
  out << " */\nstatic const struct " << bundle << ' ' << bundle << '_' << name << " = {\n    "
      << c_string(kernel.entry) << ',';
  std::istringstream lines(kernel.text);
  for (std::string line; std::getline(lines, line);) out << "\n    " << c_string(line + '\n');
  const auto [x, y, z] = kernel.local_size;
  out << ",\n    " << c_string(build_options_of(kernel)) << ",\n    " << kernel.signature.size() << ",\n    {"
      << x << ", " << y << ", " << z << "},\n    " << kernel.local_bytes << "};\n";
}

std::string c_header(std::string_view bundle, const std::vector<std::string>& names,
                     const std::vector<detail::Generated>& kernels) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "/* Made by Kiln. */\n#ifndef KILN_BUNDLE_" << bundle << "\n#define KILN_BUNDLE_" << bundle
      << "\n\n#include <stddef.h>\n\n"
      << "struct " << bundle << R"( {
  const char* entry;         /* for clCreateKernel */
  const char* source;        /* for clCreateProgramWithSource */
  const char* build_options; /* for clBuildProgram */
  unsigned argument_count;
  size_t local_size[3];      /* what a launch must use, or zeros if it may choose */
  size_t local_bytes;        /* of the local arrays that the kernel declares */
};
)";
  for (std::size_t i = 0; i < names.size(); ++i) write_c_definition(out, bundle, names[i], kernels[i]);
  out << "\n#endif\n";
  return out.str();
}

nlohmann::ordered_json manifest_entry(const std::string& name, const detail::Generated& kernel) {
  auto arguments = nlohmann::ordered_json::array();
  for (const detail::SignatureSlot& slot : kernel.signature) {
    arguments.push_back(
        {{"name", slot.name}, {"type", slot.type}, {"kind", slot.kind}, {"bytes", slot.bytes}});
  }
  auto features = nlohmann::ordered_json::array();
  const detail::Features& used = kernel.features;
  for (const auto& [feature, is_used] : {std::pair{"fp16", used.fp16},
                                         {"fp64", used.fp64},
                                         {"int64_atomics", used.int64_atomics},
                                         {"images", used.images},
                                         {"volume_writes", used.volume_writes},
                                         {"subgroups", used.subgroups},
                                         {"subgroup_shuffles", used.subgroup_shuffles},
                                         {"subgroup_ballots", used.subgroup_ballots},
                                         {"subgroup_sizes", used.subgroup_size != 0},
                                         {"ptx", used.ptx}}) {
    if (is_used) features.push_back(feature);
  }
  return {{"name", name},
          {"entry", kernel.entry},
          {"file", name + ".cl"},
          {"build_options", build_options_of(kernel)},
          {"local_size", kernel.local_size[0] != 0 ? nlohmann::ordered_json(kernel.local_size) : nullptr},
          {"local_bytes", kernel.local_bytes},
          {"features", features},
          {"reports_faults", kernel.reports},
          {"arguments", arguments}};
}

// In the order of `Intermediate`.
constexpr std::array form_extensions{".ll", ".bc", ".spv"};

}  // namespace

void Bundle::add_generated(std::string_view name, detail::Generated generated,
                           const std::source_location& where) {
  check_c_name(name);
  const auto at = [](const std::string& file, unsigned line) {
    return detail::join(file, ":", line, ": error: ");
  };
  const std::string here = at(where.file_name(), where.line());
  if (std::ranges::find(names_, name) != names_.end()) {
    throw UsageError(here + "the bundle has a kernel named '" + std::string(name) +
                     "' already: give this one a name with add(name, kernel)");
  }
  if (const Validation verdict = detail::validate_generated(generated); !verdict.ok()) {
    const Diagnostic& first = *std::ranges::find(verdict.diagnostics, Severity::error, &Diagnostic::severity);
    throw UsageError((first.cpp_file.empty() ? here : at(first.cpp_file, first.cpp_line)) + "kernel '" +
                     std::string(name) + "' is not valid OpenCL C:\n" + verdict.to_string());
  }
  names_.emplace_back(name);
  kernels_.push_back(std::move(generated));
}

void Bundle::write(const std::string& folder, std::string_view bundle_name,
                   std::span<const Intermediate> forms) const {
  check_c_name(bundle_name);
  // Everything is made before anything is written, and the header, which a build tracks, is written last.
  std::vector<std::pair<std::string, std::string>> files;
  auto entries = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < names_.size(); ++i) {
    files.emplace_back(names_[i] + ".cl", kernels_[i].text);
    for (const Intermediate form : forms)
      files.emplace_back(names_[i] + form_extensions.at(static_cast<std::size_t>(form)),
                         detail::translate_generated(kernels_[i], form));
    entries.push_back(manifest_entry(names_[i], kernels_[i]));
  }
  const nlohmann::ordered_json manifest{
      {"format", "kiln-kernels"}, {"version", manifest_version}, {"kernels", entries}};
  files.emplace_back(std::string(bundle_name) + ".json", manifest.dump(2) + '\n');
  files.emplace_back(std::string(bundle_name) + ".h", c_header(bundle_name, names_, kernels_));

  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  detail::sweep_drafts(folder);
  for (const auto& [name, bytes] : files)
    detail::replace_file(std::filesystem::path(folder) / name, bytes, detail::Survives::process);
}

}  // namespace kiln
