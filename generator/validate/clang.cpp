// Finds Clang and its tools, and makes their command lines.
#include "validate/clang.hpp"

#include <system_error>

#include <kiln/validate/validate.hpp>

#include "emit/driver_options.hpp"
#include "os/this_process.hpp"

namespace kiln::detail {
namespace {

/// Features that the program does not declare are switched off, as on a device that lacks them.
std::string extension_option(const Features& features) {
  std::string option = "-cl-ext=+cl_khr_byte_addressable_store";
  const auto add = [&](bool enabled, const char* name) { option.append(enabled ? ",+" : ",-").append(name); };
  add(features.fp16, "cl_khr_fp16");
  add(features.fp64, "cl_khr_fp64");
  add(features.int64_atomics, "cl_khr_int64_base_atomics");
  add(features.int64_atomics, "cl_khr_int64_extended_atomics");
  add(features.subgroups, "cl_khr_subgroups");
  // Clang's generic target would otherwise declare the subgroup functions under Intel's name.
  add(false, "cl_intel_subgroups");
  return option;
}

std::vector<std::string> base_command(const std::string& program, const Features& features) {
  return {program, "-xcl", features.subgroups ? "-cl-std=CL2.0" : "-cl-std=CL1.2",
          features.ptx ? "--target=nvptx64-nvidia-nvcl" : "--target=spir64", "-Xclang",
          extension_option(features),

          // Without `double`, Clang 15 and 16 object to every `float` that is given to printf.
          features.fp64 ? "-Wformat" : "-Wno-format",
          "-Wno-constant-logical-operand",  // Kiln leaves comparisons of floating constants to the driver.
          "-ferror-limit=0", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics",
          "-Xclang",
          "-fno-diagnostics-use-presumed-location",  // `#line` must not move a diagnostic off its text.
          "-"};
}

[[noreturn]] void throw_tool_error(const std::string& program, const std::string& cause) {
  throw ToolError("validate: cannot run Clang as '" + program + "': " + cause +
                  "\nInstall Clang 15 or later, and set KILN_CLANG to its path.");
}

}  // namespace

ClangInput clang_input(const Generated& generated) {
  ClangInput input{generated.text, generated.is_handwritten ? usual_features : generated.features};
  input.features.subgroups = generated.features.subgroups;
  if (generated.fast_math) input.options.emplace_back(fast_math_option);
  return input;
}

std::string clang_program() { return os::environment_text("KILN_CLANG", KILN_DEFAULT_CLANG); }

os::ProcessResult run_clang(const std::string& program, const ClangInput& input,
                            const std::vector<std::string>& action) {
  std::vector<std::string> command = base_command(program, input.features);
  command.insert(command.end(), input.options.begin(), input.options.end());
  command.insert(command.end(), action.begin(), action.end());
  os::ProcessResult result;
  try {
    result = os::run_process(std::move(command), input.text);
  } catch (const std::system_error& error) {
    throw_tool_error(program, error.what());
  }
  if (!result.crash.empty()) {
    throw_tool_error(program, "killed by " + result.crash + "\n" + result.errors);
  }
  const bool blames_source = result.exit_code == 1 &&
                             (result.errors.find(clang_source_name) != std::string::npos ||
                              result.errors.find(" generated.") != std::string::npos) &&
                             result.errors.find("error: ") != std::string::npos;
  if (result.exit_code != 0 && !blames_source) {
    throw_tool_error(program, "exit code " + std::to_string(result.exit_code) + "\n" + result.errors);
  }
  return result;
}

}  // namespace kiln::detail
