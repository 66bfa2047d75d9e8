#include <kiln/validate/validate.hpp>

#include <doctest/doctest.h>

#include <array>
#include <string>
#include <thread>

#include "support/setting.hpp"

namespace {

using doctest::Contains;
using kiln::Severity;
using kiln::Target;
using kiln::validate;

std::string kernel_with(const std::string& body) {
  return "kernel void f(global float* p, global long* q) {\n" + body + "\n}\n";
}

bool mentions(const kiln::Validation& validation, const std::string& text) {
  return validation.to_string().find(text) != std::string::npos;
}

/// Stands for a kernel where a test needs source that Kiln would never print.
struct Printed {
  kiln::detail::Generated generated;
  kiln::detail::Generated generate(const Target&) const { return generated; }
};

}  // namespace

TEST_CASE("valid source has no diagnostics") {
  const auto validation = validate(kernel_with("p[get_global_id(0)] = sin(p[0]);"));
  CHECK(validation.ok());
  CHECK(validation.to_string() == "");
  CHECK(validate("").ok());
}

TEST_CASE("an error has its place, its message and its line") {
  const auto validation = validate(kernel_with("  p[0] = missing;"));
  CHECK_FALSE(validation.ok());
  REQUIRE(validation.diagnostics.size() == 1);
  const auto& error = validation.diagnostics[0];
  CHECK(error.severity == Severity::error);
  CHECK(error.line == 2);
  CHECK(error.column == 10);
  CHECK(error.message == "use of undeclared identifier 'missing'");
  CHECK(error.source_line == "  p[0] = missing;");
  CHECK(error.cpp_file.empty());
}

TEST_CASE("a warning is reported and is not a failure") {
  const auto validation = validate(kernel_with("q[0] = q[1] / 0;"));
  CHECK(validation.ok());
  REQUIRE(validation.diagnostics.size() == 1);
  CHECK(validation.diagnostics[0].severity == Severity::warning);
  CHECK(mentions(validation, "division by zero"));
}

TEST_CASE("a note follows its error") {
  const auto validation = validate(kernel_with("int a;\nint a;"));
  REQUIRE(validation.diagnostics.size() == 2);
  CHECK(validation.diagnostics[0].line == 3);
  CHECK(validation.diagnostics[1].severity == Severity::note);
  CHECK(validation.diagnostics[1].line == 2);
}

TEST_CASE("a fatal error is an error") {
  const auto validation = validate("#include \"no such file.h\"\n");
  CHECK_FALSE(validation.ok());
  CHECK(mentions(validation, "1:10: error: 'no such file.h' file not found"));
}

TEST_CASE("a message that looks like a diagnostic stays text") {
  const auto validation = validate("#warning <stdin>:7:7: error: $(not a command)\n");
  CHECK(validation.ok());
  REQUIRE(validation.diagnostics.size() == 1);
  CHECK(validation.diagnostics[0].line == 1);
  CHECK(mentions(validation, "warning: <stdin>:7:7: error: $(not a command)"));
}

TEST_CASE("lines are those of the text, whatever its line ends and line directives") {
  const auto validation = validate("#line 100 \"other.cl\"\r\n\rconstant int a = b;\r\n");
  REQUIRE(validation.diagnostics.size() == 1);
  CHECK(validation.diagnostics[0].line == 3);
  CHECK(validation.diagnostics[0].source_line == "constant int a = b;");
}

TEST_CASE("no diagnostic of a long source is lost") {
  std::string body;
  for (int i = 0; i < 2000; ++i) body += "p[0] = *p[1];  // " + std::string(100, '-') + "\n";
  const auto validation = validate(kernel_with(body));
  REQUIRE(validation.diagnostics.size() == 2000);
  CHECK(validation.diagnostics.back().line == 2001);
}

TEST_CASE("a diagnostic names the C++ that recorded its line") {
  Printed printed;
  printed.generated.text = kernel_with("p[0] = missing;");
  printed.generated.origins = {{}, {"solver.cpp", 42}, {}};
  CHECK(validate(printed).to_string() ==
        "2:8: error: use of undeclared identifier 'missing'\n"
        "  | p[0] = missing;\n"
        "  from solver.cpp:42\n");
}

TEST_CASE("a kernel is held to the features that it declares") {
  Printed printed;
  printed.generated.text = kernel_with("double d = p[0]; p[1] = d * d;");
  CHECK(mentions(validate(printed), "cl_khr_fp64"));
  printed.generated.features.fp64 = true;
  CHECK(validate(printed).to_string() == "");
}

TEST_CASE("an optional feature is valid only on a target that offers it") {
  struct Use {
    std::string pragma;
    std::string body;
    Target target;
    std::string complaint;
  };
  const std::array<Use, 5> uses{{
      {"cl_khr_fp16", "half h = p[0]; p[1] = sqrt(h);", {.fp16 = true}, "half"},
      {"cl_khr_fp64", "double d = p[0]; p[1] = sqrt(d);", {.fp64 = true}, "double"},
      {"cl_khr_int64_base_atomics", "atom_add(q, 1L);", {.int64_atomics = true}, "atom_add"},
      {"cl_khr_subgroups", "p[0] = sub_group_reduce_add(p[1]);", {.subgroups = true}, "sub_group_reduce_add"},
      {"", R"(float x; __asm__("ex2.approx.f32 %0, %1;" : "=f"(x) : "f"(p[0]));)", {.ptx = 90}, "asm"},
  }};
  for (const Use& use : uses) {
    CAPTURE(use.body);
    const std::string pragma =
        use.pragma.empty() ? "" : "#pragma OPENCL EXTENSION " + use.pragma + " : enable\n";
    const std::string text = pragma + kernel_with(use.body);
    CHECK(validate(text, use.target).to_string() == "");
    if (use.target.ptx != 0) continue;  // Clang's generic target accepts any assembly.
    const auto portable = validate(text, Target{});
    CHECK_FALSE(portable.ok());
    CHECK(mentions(portable, use.complaint));
  }
}

TEST_CASE("half storage and 32-bit atomics are portable") {
  const std::string body =
      "vstore_half(vload_half(0, (global half*)p), 1, (global half*)p); atomic_add((global int*)q, 1);";
  CHECK(validate(kernel_with(body), Target{}).to_string() == "");
}

TEST_CASE("a missing Clang is an error that names the remedy") {
  const kiln::test::Setting chosen("KILN_CLANG", "/no/such folder/clang");
  CHECK_THROWS_WITH_AS((void)validate(""), Contains("'/no/such folder/clang': No such file"),
                       kiln::ToolError);
  CHECK_THROWS_WITH_AS((void)validate(""), Contains("set KILN_CLANG"), kiln::ToolError);
}

TEST_CASE("a Clang that fails without a verdict is an error, not a pass") {
  const kiln::test::Setting chosen("KILN_CLANG", "false");
  CHECK_THROWS_WITH_AS((void)validate(std::string(1 << 20, ' ')), Contains("'false': exit code 1"),
                       kiln::ToolError);
}

TEST_CASE("threads validate at once and each gets its own diagnostics") {
  std::array<kiln::Validation, 8> results;
  const auto name = [](std::size_t i) { return "missing_" + std::to_string(i); };
  {
    std::array<std::jthread, results.size()> threads;
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] { results[i] = validate(kernel_with("p[0] = " + name(i) + ";")); });
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    CHECK(results[i].diagnostics.size() == 1);
    CHECK(mentions(results[i], name(i)));
  }
}
