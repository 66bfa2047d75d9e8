#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "support/documents.hpp"

namespace kiln::test {
namespace {

struct SourceFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("kiln $(source) " + std::to_string(getpid()));
  SourceFolder() { std::filesystem::create_directories(path); }
  ~SourceFolder() { std::filesystem::remove_all(path); }

  std::string file(const std::string& name, const std::string& text) const {
    std::ofstream(path / name) << text;
    return path / name;
  }
};

}  // namespace

TEST_CASE("check accepts a file with includes and macros, and points at an error") {
  const SourceFolder folder;
  folder.file("real.h", "typedef float real;\n");
  const std::string path = folder.file(
      "fill.cl",
      "\xef\xbb\xbf#include \"real.h\"\r\nkernel void fill(global real* p) {\r\n  p[0] = VALUE;\r\n}\r\n");
  const auto good = run_kiln({"check", path, "-D", "VALUE=2"});
  CHECK(good.exit_code == 0);
  CHECK(good.errors.empty());
  const auto options_first = run_kiln({"check", "-D", "A", "-D", "VALUE=2", "-I", "/", path, "--json"});
  CHECK_MESSAGE(options_first.exit_code == 0, options_first.errors);

  const auto bad = run_kiln({"check", path, "--json"});
  CHECK(bad.exit_code == 1);
  CHECK(bad.errors.starts_with(path + ":3:10: error: use of undeclared identifier 'VALUE'"));
  CHECK(nlohmann::json::parse(bad.output)["diagnostics"][0]["line"] == 3);
  check_refusal(run_kiln({"check", folder.path}), "cannot read");
}

TEST_CASE("check refuses a file in UTF-16") {
  const SourceFolder folder;
  const auto result = run_kiln({"check", folder.file("wide.cl", std::string("\xff\xfe;\0", 4))});
  CHECK(result.exit_code == 1);
  CHECK(result.errors.find("error: UTF-16") != std::string::npos);
}

TEST_CASE("check takes the header beside the source, and not its namesake in the working folder") {
  const SourceFolder folder;
  std::filesystem::create_directory(folder.path / "kernels");
  folder.file("real.h", "#error the wrong header\n");
  folder.file("kernels/real.h", "typedef float real;\n");
  folder.file("kernels/one.cl", "#include \"real.h\"\nkernel void one(global real* p) { *p = 1; }");
  const auto result =
      detail::os::run_process({"env", "-C", folder.path, KILN_COMMAND, "check", "kernels/one.cl"}, "");
  CHECK_MESSAGE(result.exit_code == 0, result.errors);
}

TEST_CASE("compile writes LLVM, and leaves files alone when it fails") {
  const SourceFolder folder;
  const std::string path = folder.file("one.cl", "kernel void one(global int* p) { *p = 1; }");
  const std::string output = folder.path / "one.ll";
  CHECK(run_kiln({"compile", path, "--emit", "llvm", "-o", output}).exit_code == 0);
  CHECK(run_kiln({"compile", folder.file("bad.cl", "kernel"), "--emit", "bc", "-o", output}).exit_code == 1);
  CHECK(read_project_file(output).find("@one(") != std::string::npos);
  CHECK(run_kiln({"compile", path, "--emit", "llvm", "-o", "-"}).output == read_project_file(output));
  check_refusal(run_kiln({"compile", path, "--emit", "llvm", "-o", "-", "--json"}), "leave one out");
  check_refusal(run_kiln({"compile", path, "--emit", "bc", "-o", path}), "is the source itself");
  check_refusal(run_kiln({"compile", path, "--emit", "ptx", "-o", output}), "choose llvm, bc or spirv");
  check_refusal(run_kiln({"compile", path, "--emit", "bc", "-o", folder.path / "no" / "x"}), "cannot write");
}

}  // namespace kiln::test
