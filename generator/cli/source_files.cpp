// The subcommands that work on files of OpenCL C.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "validate/clang.hpp"

namespace kiln::cli {
namespace {

/// A subcommand that starts by giving an OpenCL C file to Clang.
class SourceCommand : public Command {
 protected:
  std::vector<Argument> arguments() override {
    return {{"FILE.cl", &path_, "The OpenCL C source", true},
            {"-D", &macros_, "A macro to define, as NAME or NAME=VALUE"},
            {"-I", &folders_, "A folder to search for included files, besides the source's own"},
            {"--cl2", &is_cl2_, "Read OpenCL C 2.0 with subgroups, and not 1.2"},
            {"--ptx", &has_ptx_, "Compile for NVIDIA, so that inline PTX is allowed"}};
  }

  detail::ClangInput read() {
    text_ = read_input(path_);
    // Clang gets the text on standard input, and so looks for its includes in the working folder first.
    const std::string home = text_of(std::filesystem::absolute(path_of(path_)).parent_path());
    detail::ClangInput input{text_, detail::usual_features, {"-working-directory=" + home, "-I" + home}};
    input.features.subgroups = is_cl2_;
    input.features.ptx = has_ptx_;
    for (const std::string& macro : macros_) input.options.insert(input.options.end(), {"-D", macro});
    for (const std::string& folder : folders_)
      input.options.push_back("-I" + text_of(std::filesystem::absolute(path_of(folder))));
    return input;
  }

  /// Prints the diagnostics as a compiler does, and throws if one is an error.
  void report(const Validation& verdict) const {
    for (const Diagnostic& diagnostic : verdict.diagnostics) {
      std::cerr << path_ << (diagnostic.line != 0 ? ":" : ": ") << Validation{{diagnostic}}.to_string();
    }
    if (!verdict.ok()) throw UsageError("'" + path_ + "' is not valid OpenCL C");
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::vector<std::string> macros_;
  std::vector<std::string> folders_;
  bool is_cl2_ = false;
  bool has_ptx_ = false;
  std::string text_;
};

class Check final : public SourceCommand {
  void run(std::ostream& out, bool json) override {
    const Validation verdict = detail::validate_input(read());
    if (json) {
      constexpr const char* severities[] = {"note", "warning", "error"};
      auto list = Json::array();
      for (const Diagnostic& diagnostic : verdict.diagnostics) {
        list.push_back({{"severity", severities[static_cast<unsigned>(diagnostic.severity)]},
                        {"line", diagnostic.line},
                        {"column", diagnostic.column},
                        {"message", diagnostic.message}});
      }
      print_json(out, {{"file", path()}, {"ok", verdict.ok()}, {"diagnostics", list}});
    }
    report(verdict);
  }
};

class Compile final : public SourceCommand {
  std::vector<Argument> arguments() override {
    std::vector<Argument> all = SourceCommand::arguments();
    all.push_back({"--emit", &form_, "llvm for LLVM text, bc for LLVM bitcode, or spirv", true});
    all.push_back({"-o,--output", &output_, "The file to write, or - for standard output", true});
    return all;
  }

  void run(std::ostream& out, bool json) override {
    const std::map<std::string, Intermediate> forms{{"llvm", Intermediate::llvm_text},
                                                    {"bc", Intermediate::llvm_bitcode},
                                                    {"spirv", Intermediate::spirv}};
    if (!forms.contains(form_)) throw UsageError("cannot emit '" + form_ + "': choose llvm, bc or spirv");
    if (json && output_ == "-") throw UsageError("--json and -o - both need standard output: leave one out");
    const detail::ClangInput input = read();
    const std::filesystem::path output = path_of(output_);
    if (std::filesystem::exists(output) && std::filesystem::equivalent(path_of(path()), output)) {
      throw UsageError("'" + output_ + "' is the source itself: choose another file for -o");
    }
    report(detail::validate_input(input));
    const std::string bytes = detail::translate_input(input, forms.at(form_));
    if (output_ == "-") {
      out << bytes;
    } else if (const auto there = std::filesystem::status(output); !exists(there) || is_regular_file(there)) {
      // A build system would take half a file for a whole one.
      detail::replace_file(std::filesystem::weakly_canonical(output), bytes);
    } else if (!(std::ofstream(output, std::ios::binary) << bytes << std::flush)) {
      throw UsageError("cannot write '" + output_ + "': give a file, or - for standard output");
    }
    if (json) print_json(out, {{"output", output_}, {"bytes", bytes.size()}});
  }

  std::string form_;
  std::string output_;
};

const Add<Check> check_command("check", "Check an OpenCL C file with Clang");
const Add<Compile> compile_command("compile", "Translate an OpenCL C file to LLVM IR or SPIR-V");

}  // namespace
}  // namespace kiln::cli
