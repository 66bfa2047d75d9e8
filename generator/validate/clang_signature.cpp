// Reads a kernel's parameters from the metadata of its LLVM IR.
#include "validate/clang_signature.hpp"

#include <algorithm>

#include <kiln/validate/validate.hpp>

#include "emit/signature.hpp"
#include "io/text.hpp"
#include "validate/clang.hpp"

namespace kiln::detail {
namespace {

std::string_view text_between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

/// The items of the list that a function's `heading` names, as in `!3 = !{i32 1, !"float*"}`.
std::vector<std::string> metadata_of(std::string_view ir, std::string_view heading, std::string_view name) {
  const std::string_view number = text_between(heading, join(" !", name, " "), " ");
  std::string_view list = number.empty() ? "" : text_between(ir, join("\n", number, " = !{"), "}\n");
  std::vector<std::string> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(", "));
    items.emplace_back(item.starts_with('!') ? text_between(item, "\"", "\"") : text_between(item, " ", ","));
    list.remove_prefix(std::min(list.size(), item.size() + 2));
  }
  return items;
}

}  // namespace

std::array<std::size_t, 3> check_with_clang(const Generated& generated) {
  ClangInput input = clang_input(generated);
  input.options.insert(input.options.end(), {"-cl-kernel-arg-info", "-cl-opt-disable"});
  std::string ir = translate_input(input, Intermediate::llvm_text);
  std::erase(ir, '\r');

  std::string_view heading;
  std::vector<std::string_view> kernels;
  for (const std::string_view line : split_lines(ir)) {
    if (!line.starts_with("define ") || line.find(" spir_kernel ") == std::string_view::npos) continue;
    if (kernels.emplace_back(text_between(line, "@", "(")) == generated.entry) heading = line;
  }
  if (heading.empty()) refuse_entry(generated, join_each(kernels, ", "));

  const auto list = [&](std::string_view name) { return metadata_of(ir, heading, name); };
  const auto names = list("kernel_arg_name"), types = list("kernel_arg_type"),
             spaces = list("kernel_arg_addr_space"), qualifiers = list("kernel_arg_type_qual"),
             accesses = list("kernel_arg_access_qual");
  std::vector<CompiledParameter> parameters;
  for (std::size_t i = 0; i < types.size(); ++i) {
    constexpr std::array numbered_spaces{"private", "global", "constant", "local"};
    parameters.push_back(
        {names.at(i), types[i], numbered_spaces.at(std::stoul(spaces.at(i))),
         qualifiers.at(i).find("const") != std::string::npos || accesses.at(i) == "read_only"});
  }
  check_signature(generated, parameters, [&](const std::string& assertions) {
    const std::string text = generated.text + assertions;
    return validate_input({text, input.features, input.options}).ok();
  });

  std::array<std::size_t, 3> local_size{};
  for (std::size_t d = 0; const std::string& side : list("reqd_work_group_size"))
    local_size.at(d++) = std::stoul(side);
  return local_size;
}

}  // namespace kiln::detail
