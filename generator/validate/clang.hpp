// Runs Clang on OpenCL C.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kiln/emit/generated.hpp>
#include <kiln/validate/translate.hpp>

#include "os/process.hpp"

namespace kiln::detail {

/// What Clang calls the source in its log.
inline constexpr std::string_view clang_source_name = "<stdin>";

/// What hand-written OpenCL C 1.2 may use without saying so.
inline constexpr Features usual_features{.fp16 = true, .fp64 = true, .int64_atomics = true, .images = true};

/// OpenCL C, and how Clang is to read it.
struct ClangInput {
  std::string_view text;
  Features features;
  std::vector<std::string> options{};
};

/// How Clang is to read a kernel, which the result points into.
ClangInput clang_input(const Generated& generated);

/// `KILN_CLANG`, or else the Clang that was found when Kiln was built.
std::string clang_program();

/// Runs `program` on `input` with the arguments in `action`. An error in the source is a result like any
/// other. Throws `ToolError` if Clang does not get as far as a verdict.
os::ProcessResult run_clang(const std::string& program, const ClangInput& input,
                            const std::vector<std::string>& action);

/// Clang's verdict. `origins` has an entry for each line, or none.
Validation validate_input(const ClangInput& input, const std::vector<Origin>& origins = {});

/// Translates source that has been found valid.
std::string translate_input(const ClangInput& input, Intermediate form);

}  // namespace kiln::detail
