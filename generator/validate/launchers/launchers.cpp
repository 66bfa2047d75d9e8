// Writes each kernel's typed function, and joins them with the tables and the fixed parts of the files.
#include "validate/launchers/launchers.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "emit/signature.hpp"
#include "io/text.hpp"
#include "validate/launchers/c_text.hpp"
#include "validate/launchers/c_types.hpp"
#include "validate/launchers/tables.hpp"

namespace kiln::detail {
namespace {

// The fixed parts come in pieces, since MSVC takes no literal of more than 16 KB.
constexpr std::string_view fixed_header[] = {
#include "validate/launchers/header.inc"
};
constexpr std::string_view fixed_support[] = {
#include "validate/launchers/support.inc"
};
constexpr std::string_view fixed_device[] = {
#include "validate/launchers/device.inc"
};
constexpr std::string_view fixed_launch[] = {
#include "validate/launchers/launch.inc"
};
constexpr std::string_view fixed_choice[] = {R"c(
static const char* chosen_configuration(bundle_launcher* self, size_t k, const size_t* shape) {
  const char* configuration = NULL;
  bundle_grid grid;
  if (self == NULL) return NULL;
  lock_mutex(&self->states[k].mutex);
  if (choose(self, k, shape, &grid) == CL_SUCCESS)
    configuration = kernels[k].variants[self->states[k].chosen].configuration;
  unlock_mutex(&self->states[k].mutex);
  return configuration;
}
)c"};

constexpr std::size_t most_view_dimensions = 8;

/// `head(parts...)`, in lines that fit.
std::string c_list(const std::string& head, const std::vector<std::string>& parts, std::string_view tail) {
  constexpr std::size_t width = 108;
  std::string text, line = head;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string part = join(parts[i], i + 1 < parts.size() ? "," : tail);
    if (i != 0 && line.size() + part.size() >= width) {
      text += line + '\n';
      line = std::string(head.size() < width / 2 ? head.size() : 4, ' ');
    } else if (i != 0) {
      line += ' ';
    }
    line += part;
  }
  return text + line;
}

std::string view_sizes_text(std::span<const std::ptrdiff_t> sizes) {
  std::vector<std::string> parts;
  for (const std::ptrdiff_t size : sizes) parts.push_back(size == PTRDIFF_MIN ? "any" : join(size));
  return join("{", join_each(parts, ", "), "}");
}

/// What one kernel's function is made of.
struct CFunction {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  std::string conversions;
  std::string comment;
};

class LauncherWriter {
 public:
  explicit LauncherWriter(std::string_view bundle) : prefix_(join(bundle, "_")), capitals_(prefix_) {
    for (char& c : capitals_) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }

  LauncherFiles write(std::span<const BundledKernel> kernels) {
    const bool has_tuned = std::ranges::any_of(kernels, [](const auto& kernel) { return kernel.rank != 0; });
    const std::string header = named(fixed_header);
    const std::string source =
        join(named(fixed_support), launcher_tables(kernels, prefix_, capitals_), named(fixed_device),
             named(fixed_launch), has_tuned ? named(fixed_choice) : "");
    reserve_globals(header, source, kernels);
    for (std::size_t k = 0; k < kernels.size(); ++k) write_kernel(kernels[k], k);
    return {
        join(header, types_.definitions(), "\n",
             c_comment("Each function below checks its arguments and queues a launch. The last three "
                       "parameters are those of clEnqueueNDRangeKernel, and may be 0 and null. The event is "
                       "set only on success."),
             declarations_, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n"),
        source + definitions_};
  }

 private:
  using Kind = DeclaredParameter::Kind;

  /// A fixed part, with the bundle's name in it.
  [[nodiscard]] std::string named(std::span<const std::string_view> pieces) const {
    constexpr std::size_t length = std::string_view("bundle_").size();
    std::string text;
    for (std::string_view rest : pieces) {
      while (!rest.empty()) {
        const bool is_name = rest.starts_with("bundle_"), is_constant = rest.starts_with("BUNDLE_");
        text += is_name || is_constant ? std::string_view(is_name ? prefix_ : capitals_) : rest.substr(0, 1);
        rest.remove_prefix(is_name || is_constant ? length : 1);
      }
    }
    return text;
  }

  /// Reserves the launcher's own names. The lines of the kernels' sources have their parameters', and are
  /// left out.
  void reserve_globals(const std::string& header, const std::string& source,
                       std::span<const BundledKernel> kernels) {
    globals_.reserve(header);
    for (const std::string_view line : split_lines(source)) {
      if (line.find('"') == std::string_view::npos) globals_.reserve(line);
    }
    for (const char* name : {"launch", "kernels", "launcher", "queue", "grid", "shape", "event", "arguments"})
      globals_.take(name);
    for (const BundledKernel& kernel : kernels) {
      globals_.reserve(join(prefix_, "launch_", kernel.name, " ", prefix_, "choice_", kernel.name));
    }
    for (const BundledKernel& kernel : kernels) {
      for (const DeclaredParameter& parameter : kernel.variants[0].generated.parameters)
        types_.name_of(parameter.type);
    }
  }

  // Vectors and structs go by address, since how they are passed by value depends on the compiler's options.
  void add_value(CFunction& function, const Type& type, const std::string& name, CNames& names) {
    const bool is_large = type.lanes > 1 || type.scalar == Scalar::struct_;
    std::string address = is_large ? name : "&" + name;
    if (type.scalar == Scalar::boolean) {
      const std::string byte = names.take(name + "_byte");
      function.parameters.push_back("int " + name);
      function.conversions += join("  const cl_uchar ", byte, " = ", name, " != 0;\n");
      function.comment += join("\n", name, ": true unless it is 0.");
      address = "&" + byte;
    } else {
      function.parameters.push_back(
          join(is_large ? "const " : "", types_.name_of(type), is_large ? "* " : " ", name));
    }
    function.arguments.push_back(join("{.value = ", address, "}"));
  }

  void add_memory(CFunction& function, const DeclaredParameter& parameter, const std::string& name,
                  std::size_t alignment) {
    const Type& type = parameter.type;
    const std::string element =
        types_.name_of({.scalar = type.scalar,
                        .lanes = parameter.kind == Kind::image ? std::uint8_t{4} : type.lanes,
                        .structure = type.structure});
    const char* const access = type.read_only || type.space == Space::constant ? ", only read" : "";
    std::string c_type = "cl_mem", about = join("a buffer of ", element, access);
    if (parameter.kind == Kind::image) {
      about = join("a ", type.lanes, "-D image, ", type.read_only ? "read" : "written", " as ", element);
    } else if (parameter.kind != Kind::pointer) {
      c_type = prefix_ + (parameter.kind == Kind::span ? "span" : "view");
      about = join("elements of ", element, access);
    } else if (type.space == Space::local) {
      c_type = "size_t";
      about = join("how many ", element, " of local memory each group gets");
    }
    if (parameter.kind == Kind::view)
      about += join(", with the extents ", view_sizes_text(parameter.extents), " and the strides ",
                    view_sizes_text(parameter.strides));
    if (alignment != 0) about += join(", from a multiple of ", alignment, " bytes");
    function.parameters.push_back(join(c_type, " ", name));
    function.arguments.push_back(join("{.value = &", name, "}"));
    function.comment += join("\n", name, ": ", about, ".");
  }

  static std::string summary_of(const BundledKernel& kernel) {
    const Generated& generated = kernel.variants[0].generated;
    std::string summary = join("Launches ", kernel.name);
    if (kernel.rank != 0) {
      summary += join(" in the best variant on record for the device and the shape, or else as ",
                      kernel.variants[0].configuration);
    } else if (generated.local_size[0] != 0) {
      summary += join(" in groups of ", join_each(generated.local_size, " x "));
    }
    return summary + (generated.reports ? ", and waits for it to report any fault." : ".");
  }

  void write_kernel(const BundledKernel& kernel, std::size_t k) {
    const Generated& generated = kernel.variants[0].generated;
    const bool is_tuned = kernel.rank != 0;
    const std::string launcher = prefix_ + "launcher* launcher",
                      shape = join("const size_t shape[", kernel.rank, "]");
    CFunction function{{launcher, "cl_command_queue queue", is_tuned ? shape : prefix_ + "grid grid"},
                       {},
                       {},
                       summary_of(kernel)};
    CNames names = globals_;
    const std::vector<std::size_t> firsts = first_slots(generated);
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      const DeclaredParameter& parameter = generated.parameters[i];
      const std::string& given = generated.signature[firsts[i]].name;
      if (parameter.extents.size() > most_view_dimensions) {
        throw UsageError(join("kernel '", kernel.name, "': the view '", given, "' has ",
                              parameter.extents.size(), " dimensions, but a host can pass at most ",
                              most_view_dimensions, "; merge some"));
      }
      if (parameter.kind == Kind::value) {
        add_value(function, parameter.type, names.take(given), names);
      } else {
        add_memory(function, parameter, names.take(given), alignment_at(generated, firsts[i]));
      }
    }
    for (const std::string& note : kernel.notes) function.comment += "\n" + note;
    function.parameters.insert(function.parameters.end(),
                               {"cl_uint wait_count", "const cl_event* wait_list", "cl_event* event"});

    const std::string head =
        c_list(join("cl_int ", prefix_, "launch_", kernel.name, "("), function.parameters, ")");
    declarations_ += join("\n", c_comment(function.comment), head, ";\n");
    definitions_ +=
        join("\n", head, " {\n", function.conversions,
             firsts.empty() ? "" : c_list("  struct argument arguments[] = {", function.arguments, "};\n"),
             c_list("  return launch(",
                    {"launcher", join(k), "queue", is_tuned ? "shape" : "NULL",
                     is_tuned ? prefix_ + "grid_1d(0)" : "grid", firsts.empty() ? "NULL" : "arguments",
                     "wait_count", "wait_list", "event"},
                    ");\n}\n"));
    if (!is_tuned) return;
    const std::string choice =
        c_list(join("const char* ", prefix_, "choice_", kernel.name, "("), {launcher, shape}, ")");
    declarations_ += join("\n",
                          c_comment("Builds the variant that runs at this shape, and gives its "
                                    "configuration, or null if none can run."),
                          choice, ";\n");
    definitions_ += join("\n", choice, " {\n  return chosen_configuration(launcher, ", k, ", shape);\n}\n");
  }

  std::string prefix_;
  std::string capitals_;
  CNames globals_;
  CTypes types_{prefix_, globals_};
  std::string declarations_;
  std::string definitions_;
};

}  // namespace

LauncherFiles write_launchers(std::string_view bundle, std::span<const BundledKernel> kernels) {
  return LauncherWriter(bundle).write(kernels);
}

}  // namespace kiln::detail
