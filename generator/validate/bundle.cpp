// Writes a `Bundle`'s sources, header, manifest and launchers.
#include <kiln/validate/bundle.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include <kiln/ir/identifier.hpp>
#include <kiln/ir/sm_90a.hpp>

#include "emit/driver_options.hpp"
#include "emit/source_files.hpp"
#include "io/files.hpp"
#include "validate/clang_signature.hpp"
#include "validate/launchers/c_text.hpp"
#include "validate/launchers/launchers.hpp"

namespace kiln {
namespace {

using detail::c_string;

constexpr int manifest_version = 1;

void check_c_name(std::string_view name) {
  if (!detail::is_identifier(name)) {
    throw UsageError(
        "'" + std::string(name) +
        "' becomes a name in C and of a file: use only letters, digits and underscores, and no digit first");
  }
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

std::string c_header(std::string_view bundle, const std::vector<detail::BundledKernel>& kernels) {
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
  for (const auto& kernel : kernels)
    write_c_definition(out, bundle, kernel.name, kernel.variants[0].generated);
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

void Bundle::add_generated(std::string_view name, detail::Generated generated, const Target& target,
                           const std::source_location& where) {
  detail::BundledKernel kernel;
  kernel.name = name;
  detail::BundledVariant& only = kernel.variants.emplace_back();
  only.generated = std::move(generated);
  only.target = target;
  add_variants(std::move(kernel), where);
}

void Bundle::add_variants(detail::BundledKernel kernel, const std::source_location& where) {
  const std::string& name = kernel.name;
  check_c_name(name);
  const auto at = [](const std::string& file, unsigned line) {
    return detail::join(file, ":", line, ": error: ");
  };
  const std::string here = at(where.file_name(), where.line());
  if (std::ranges::count(kernels_, name, &detail::BundledKernel::name) != 0) {
    throw UsageError(here + "the bundle has a kernel named '" + name +
                     "' already: give this one a name with add(name, kernel)");
  }
  for (detail::BundledVariant& variant : kernel.variants) {
    detail::Generated& generated = variant.generated;
    if (generated.text.find(detail::matrix::sm_90a_mark) != std::string::npos) {
      throw UsageError(
          here + "kernel '" + name +
          "' has instructions of sm_90a, which only a Queue can build: give a target without sm_90a");
    }
    if (const Validation verdict = detail::validate_generated(generated); !verdict.ok()) {
      const Diagnostic& first =
          *std::ranges::find(verdict.diagnostics, Severity::error, &Diagnostic::severity);
      throw UsageError((first.cpp_file.empty() ? here : at(first.cpp_file, first.cpp_line)) + "kernel '" +
                       name + "' is not valid OpenCL C:\n" + verdict.to_string());
    }
    try {
      if (generated.is_handwritten) generated.local_size = detail::check_with_clang(generated);
    } catch (const UsageError& error) {
      throw UsageError(here + error.what());
    }
  }
  kernels_.push_back(std::move(kernel));
}

void Bundle::write_dependencies(const std::string& file, const std::string& target) const {
  const auto escaped = [](const std::filesystem::path& path) {
    std::string text;
    for (const char8_t c : path.generic_u8string())
      (text += c == '$' ? "$" : c == ' ' || c == '#' ? "\\" : "") += static_cast<char>(c);
    return text;
  };
  std::string rule = escaped(std::filesystem::absolute(detail::path_of(target))) + ":";
  for (const detail::BundledKernel& kernel : kernels_) {
    for (const detail::BundledVariant& variant : kernel.variants) {
      if (!variant.generated.source_files) continue;
      for (const std::string& path : variant.generated.source_files->paths)
        rule += " " + escaped(detail::path_of(path));
    }
  }
  detail::replace_file(detail::path_of(file), rule + '\n', detail::Survives::process);
}

void Bundle::write(const std::string& folder, std::string_view bundle_name,
                   std::span<const Intermediate> forms) const {
  check_c_name(bundle_name);
  // Everything is made before anything is written, and the header, which a build tracks, is written last.
  std::vector<std::pair<std::string, std::string>> files;
  auto entries = nlohmann::ordered_json::array();
  for (const detail::BundledKernel& kernel : kernels_) {
    const detail::Generated& generated = kernel.variants[0].generated;
    files.emplace_back(kernel.name + ".cl", generated.text);
    for (const Intermediate form : forms)
      files.emplace_back(kernel.name + form_extensions.at(static_cast<std::size_t>(form)),
                         detail::translate_generated(generated, form));
    entries.push_back(manifest_entry(kernel.name, generated));
  }
  const nlohmann::ordered_json manifest{
      {"format", "kiln-kernels"}, {"version", manifest_version}, {"kernels", entries}};
  files.emplace_back(std::string(bundle_name) + ".json", manifest.dump(2) + '\n');
  detail::LauncherFiles launchers = detail::write_launchers(bundle_name, kernels_);
  files.emplace_back(std::string(bundle_name) + "_launch.h", std::move(launchers.header));
  files.emplace_back(std::string(bundle_name) + "_launch.c", std::move(launchers.source));
  files.emplace_back(std::string(bundle_name) + ".h", c_header(bundle_name, kernels_));

  const std::filesystem::path root = detail::path_of(folder);
  std::error_code reported_below;
  std::filesystem::create_directories(root, reported_below);
  detail::sweep_drafts(root);
  std::map<std::string, std::string> by_lower_case;
  for (const auto& [name, bytes] : files) {
    const std::string& twin = by_lower_case.emplace(detail::in_lower_case(name), name).first->second;
    if (twin != name && std::filesystem::equivalent(root / twin, root / name, reported_below)) {
      throw UsageError(detail::join("'", twin, "' and '", name, "' are one file in ", folder,
                                    ", which ignores case; rename one kernel with add(name, kernel)"));
    }
    detail::replace_file(root / name, bytes, detail::Survives::process);
  }
}

}  // namespace kiln
