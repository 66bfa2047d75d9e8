#include <doctest/doctest.h>

#include <array>
#include <nlohmann/json.hpp>

#include <kiln/ir/sm_90a.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/validate/bundle.hpp>

#include "support/documents.hpp"
#include "support/files.hpp"
#include "support/first_kernels.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

struct OutputFolder {
  TemporaryFolder parent;
  std::string path = parent.path + "/not yet made";
  std::string read(const std::string& name) const { return read_project_file(path + "/" + name); }
};

constexpr auto every_kind =
    kernel("dot", {"table", "tile", "picture", "flag"},
           [](Builder& k, Constant<double> table, Local<Vec<float, 3>> tile, Texture<const float, 2> picture,
              Val<bool> flag) { k.if_(flag, [&] { tile[0].x() = cast<float>(table[picture.size<0>()]); }); });

}  // namespace

TEST_CASE("a bundle writes sources, a header and a manifest of signatures") {
  Bundle bundle;
  bundle.add(saxpy);
  bundle.add("sums_64", partial_sums<64, 4>);
  bundle.add(every_kind);
  const OutputFolder folder;
  bundle.write(folder.path, "mine", std::array{Intermediate::llvm_text, Intermediate::llvm_bitcode});

  CHECK(folder.read("sums_64.cl") == source(partial_sums<64, 4>));
  CHECK(folder.read("saxpy.ll").find("spir_kernel void @saxpy") != std::string::npos);
  CHECK(folder.read("dot.bc").starts_with("BC\xc0\xde"));
  CHECK(folder.read("mine.h").find("static const struct mine mine_sums_64 = {\n    \"partial_sums\"") !=
        std::string::npos);

  const auto manifest = nlohmann::json::parse(folder.read("mine.json"));
  CHECK(manifest["version"] == 1);
  CHECK(manifest["kernels"][0]["arguments"].size() == 7);
  CHECK(manifest["kernels"][0]["local_size"].is_null());
  CHECK(manifest["kernels"][1]["local_size"] == nlohmann::json{64, 1, 1});
  CHECK(manifest["kernels"][1]["local_bytes"] == 256);
  CHECK(manifest["kernels"][2] == nlohmann::json::parse(R"({
    "name": "dot", "entry": "dot_", "file": "dot.cl", "build_options": "", "local_size": null, "local_bytes": 0,
    "features": ["fp64", "images"], "reports_faults": false, "arguments": [
      {"name": "table", "type": "constant double*", "kind": "constant", "bytes": 8},
      {"name": "tile", "type": "local float3*", "kind": "local", "bytes": 16},
      {"name": "picture", "type": "read_only image2d_t", "kind": "image", "bytes": 0},
      {"name": "flag", "type": "uchar", "kind": "value", "bytes": 1}]})"));
}

TEST_CASE("a bundle checks a source kernel with Clang, and lists its files for the build") {
  const OutputFolder folder;
  const std::filesystem::path file = folder.parent.native / "f.cl";
  write_text(folder.parent.native / "a real.h", "typedef float real; // Caf\xe9.\n");
  write_text(file, R"(#include "a real.h"
__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void f(global real* data, int n) { data[n] = 0; })");
  Bundle bundle;
  bundle.add(source_kernel<Global<float>, Val<int>>("f", file).define("GROUP", 32));
  bundle.write(folder.path, "mine");
  bundle.write_dependencies(folder.path + "/mine.d", "mine.h");
  CHECK(nlohmann::json::parse(folder.read("mine.json"))["kernels"][0]["local_size"] ==
        nlohmann::json{32, 1, 1});
  check_contains(folder.read("mine_launch.h"), {"cl_mem data", "cl_int n"});
  check_contains(folder.read("mine.d"), {"/mine.h: ", "/f.cl", "/a\\ real.h"});

  check_error<UsageError>(
      [&] { bundle.add("g", source_kernel<Global<int>, Val<int>>("f", file).define("GROUP")); },
      {"bundle_test.cpp:", "'data' (argument 1) is 'global real*'"});
  check_error<UsageError>([&] { bundle.add("g", source_kernel<Global<float>, Val<int>>("f", file)); },
                          {"f.cl:2: error: kernel 'g' is not valid"});
  check_error<UsageError>([&] { bundle.add(source_kernel<>("g", file).define("GROUP")); },
                          {"no kernel 'g'", "of f"});
}

TEST_CASE("a target's fast math reaches the build options and the LLVM") {
  Bundle bundle;
  bundle.add("plain", saxpy);
  bundle.add("quick", saxpy, {.math = Math::fast});
  const OutputFolder folder;
  bundle.write(folder.path, "mine", std::array{Intermediate::llvm_text});
  CHECK(nlohmann::json::parse(folder.read("mine.json"))["kernels"][1]["build_options"] ==
        "-cl-fast-relaxed-math");
  CHECK(folder.read("mine.h").find("-cl-fast-relaxed-math") != std::string::npos);
  CHECK(folder.read("quick.ll").find(" reassoc ") != std::string::npos);
  CHECK(folder.read("plain.ll").find(" reassoc ") == std::string::npos);
}

TEST_CASE("a bundle refuses names that clash or are not C's, and a folder that it cannot write") {
  Bundle bundle;
  bundle.add(saxpy);
  CHECK_THROWS_WITH_AS(bundle.add(saxpy), doctest::Contains("give this one a name"), UsageError);
  CHECK_THROWS_WITH_AS(bundle.add("../saxpy", saxpy), doctest::Contains("only letters, digits"), UsageError);
  constexpr auto hopper_only =
      kernel("hopper_only", [](Builder& k) { ptx(k, detail::matrix::on_sm_90a("exit;")); });
  CHECK_THROWS_WITH_AS(bundle.add(hopper_only, Target{.ptx = 90, .sm_90a = true}),
                       doctest::Contains("only a Queue can build"), UsageError);
  CHECK_THROWS_WITH_AS(bundle.write("/dev/null/folder", "mine"), doctest::Contains("cannot write"), Error);
}

TEST_CASE("a kernel is translated to SPIR-V, unless it holds PTX") {
  if constexpr (KILN_HAS_SPIRV) {
    CHECK(translate(partial_sums<64, 4>, Intermediate::spirv).starts_with("\x03\x02\x23\x07"));
    constexpr auto ratio = kernel("ratio", [](Builder&, Global<float> x) { x[0] /= x[1]; });
    CHECK(translate(ratio, Intermediate::spirv, {.math = Math::fast}) !=
          translate(ratio, Intermediate::spirv));
    CHECK(translate(every_kind, Intermediate::spirv).find("dot_") != std::string::npos);
  } else {
    CHECK_THROWS_WITH_AS(static_cast<void>(translate(saxpy, Intermediate::spirv)),
                         doctest::Contains("llvm-spirv-15"), ToolError);
  }
  constexpr auto traps = kernel("traps", [](Builder& k) { ptx(k, "trap;"); });
  CHECK(translate(traps, Intermediate::llvm_text, {.ptx = 90}).find("nvptx64") != std::string::npos);
  CHECK_THROWS_WITH_AS(static_cast<void>(translate(traps, Intermediate::spirv, {.ptx = 90})),
                       doctest::Contains("cannot hold inline PTX"), UsageError);
}

}  // namespace kiln::test
