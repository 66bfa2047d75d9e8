// Runs the tools that turn OpenCL C into LLVM IR and SPIR-V.
#include <kiln/validate/translate.hpp>

#include <filesystem>
#include <system_error>

#include "io/files.hpp"
#include "os/this_process.hpp"
#include "validate/clang.hpp"

namespace kiln::detail {
namespace {

std::string output_of(const std::string& program, const os::ProcessResult& result) {
  if (result.exit_code != 0 || !result.crash.empty()) {
    throw ToolError("'" + program + "' could not do its part of the translation:\n" + result.errors +
                    result.output.substr(0, 2000));
  }
  return result.output;
}

std::string run_spirv_tool(const std::vector<std::string>& command, std::string_view input) {
  try {
    return output_of(command[0], os::run_process(command, input));
  } catch (const std::system_error& error) {
    throw ToolError("cannot run '" + command[0] + "': " + error.what() +
                    "\nSPIR-V needs the packages clang-15, llvm-spirv-15 and spirv-tools. KILN_LLVM_SPIRV "
                    "names another version.");
  }
}

std::string to_spirv(const ClangInput& input) {
  if (input.features.ptx)
    throw UsageError("SPIR-V cannot hold inline PTX: print the kernel for a target without it");
  // The translator reads only the bitcode of its own version, so Clang is the one with the same suffix.
  const std::string translator = os::environment_text("KILN_LLVM_SPIRV", "llvm-spirv-15");
  const std::string name = text_of(path_of(translator).filename());
  const std::string suffix =
      name.starts_with("llvm-spirv") ? name.substr(std::string_view("llvm-spirv").size()) : "";
  const std::string clang = text_of(path_of(translator).replace_filename(path_of("clang" + suffix)));
  run_spirv_tool({translator, "--version"}, "");

  // Optimized code has intrinsics and integer widths that SPIR-V lacks. The driver optimizes it anyway.
  std::vector<std::string> action{"-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"};
  if (suffix.starts_with("-15") || suffix.starts_with("-16"))
    action.insert(action.end(), {"-Xclang", "-no-opaque-pointers"});
  std::string spirv =
      run_spirv_tool({translator, "-o", "-", "-"}, output_of(clang, run_clang(clang, input, action)));
  run_spirv_tool({"spirv-val", "-"}, spirv);
  return spirv;
}

}  // namespace

std::string translate_input(const ClangInput& input, Intermediate form) {
  if (form == Intermediate::spirv) return to_spirv(input);
  const std::string clang = clang_program();
  return output_of(
      clang,
      run_clang(clang, input, {form == Intermediate::llvm_text ? "-S" : "-c", "-emit-llvm", "-o", "-"}));
}

std::string translate_generated(const Generated& generated, Intermediate form) {
  if (const Validation verdict = validate_generated(generated); !verdict.ok()) {
    throw UsageError("kernel '" + generated.entry + "' is not valid OpenCL C:\n" + verdict.to_string());
  }
  return translate_input(clang_input(generated), form);
}

}  // namespace kiln::detail
