// Puts a hand-written source's defines before it, and gives it the signature that its user declares.
#include <kiln/emit/source_text.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <kiln/ir/error.hpp>
#include <kiln/ir/identifier.hpp>

#include "emit/signature.hpp"
#include "emit/source_files.hpp"
#include "emit/written_signature.hpp"
#include "io/text.hpp"

namespace kiln::detail {
namespace {

template <class Real>
std::string floating_literal(Real value, const char* suffix) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  const std::string digits = number_text(value);
  return join(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", suffix);
}

}  // namespace

SourceText SourceText::of_text(std::string_view text, std::string_view name,
                               std::span<const std::string> folders) {
  if (text.find_first_of("{#") == std::string_view::npos) {
    throw UsageError(
        join("the text of ", name, ", \"", shortened(std::string(text), 80),
             "\", holds no kernel; if it is the name of a file, pass it as a std::filesystem::path"));
  }
  return SourceText(read_source(std::string(name), text, folders));
}

SourceText SourceText::of_file(const std::string& path, std::span<const std::string> folders) {
  return SourceText(read_source(path, std::nullopt, folders));
}

SourceText SourceText::define(std::string_view name, std::string_view value) const {
  if (!is_identifier(name))
    throw UsageError(
        join("'", name, "' cannot name a macro; use letters, digits and underscores, and no digit first"));
  const std::string_view trimmed = value.substr(0, value.find_last_not_of(" \t\f\v") + 1);
  // The trigraph is a backslash too.
  if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos ||
      trimmed.ends_with('\\') || trimmed.ends_with("?\?/")) {
    throw UsageError(join("the value of the macro ", name,
                          " does not end with its line; put it on one line, "
                          "with no last backslash"));
  }
  static_cast<void>(logical_lines(join(value, "\n"), join("the macro ", name)));  // Refuses an open comment.
  SourceText result = *this;
  result.defines_.insert_or_assign(std::string(name), std::string(value));
  return result;
}

Generated SourceText::generate(Generated declared) const {
  declared.is_handwritten = true;
  declared.source_files = files_;
  declared.text.clear();
  for (const auto& [name, value] : defines_) declared.text += join("#define ", name, " ", value, "\n");
  declared.origins.assign(defines_.size(), {});

  // The source's own definition would replace the caller's, with a warning at most.
  std::size_t copied = 0;
  auto origin = files_->origins.begin();
  const auto copy_until = [&](std::size_t end, const std::string& added_line) {
    const std::string_view part = std::string_view(files_->text).substr(copied, end - copied);
    const auto first = std::exchange(origin, origin + std::ranges::count(part, '\n'));
    (declared.text += part) += added_line;
    declared.origins.insert(declared.origins.end(), first, origin);
    if (!added_line.empty()) declared.origins.emplace_back();
    copied = end;
  };
  for (const auto& [name, begin, end] : files_->definitions) {
    if (!defines_.contains(name)) continue;
    copy_until(begin, join("#ifndef ", name, "\n"));
    copy_until(end, "#endif\n");
  }
  copy_until(files_->text.size(), "");
  return declared;
}

bool SourceText::redefines(std::string_view name) const {
  return std::ranges::count(files_->definitions, name, &SourceFiles::Definition::name) != 0;
}

const std::vector<WrittenSignature>& SourceText::signatures() const { return files_->signatures; }

std::string SourceText::key() const {
  std::string key = files_->hash;
  for (const auto& [name, value] : defines_) key += join(name, " ", value, "\n");
  return key;
}

std::string macro_value(float value) { return floating_literal(value, "f"); }
std::string macro_value(double value) { return floating_literal(value, ""); }

SourceDeclaration declare_source(std::string_view entry, Generated empty, const SourceText& text,
                                 bool subgroups) {
  SourceDeclaration declaration;
  Generated& declared = declaration.generated;
  declared.entry = entry;
  declared.signature = std::move(empty.signature);
  declared.parameters = std::move(empty.parameters);
  declared.features = {.fp64 = empty.features.fp64, .images = empty.features.images, .subgroups = subgroups};

  const auto written = std::ranges::find_if(text.signatures(), [&](const WrittenSignature& signature) {
    return signature.entry == entry && signature.parameters.size() == declared.signature.size();
  });
  for (std::size_t slot = 0; written != text.signatures().end() && slot < declared.signature.size(); ++slot) {
    if (std::string name = declared_name(written->parameters[slot]); !name.empty())
      declared.signature[slot].name = std::move(name);
  }
  const std::vector<std::size_t> firsts = first_slots(declared);
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    SignatureSlot& slot = declared.signature[firsts[i]];
    declaration.names.push_back(slot.name);
    // Kiln's own kernels take a half as its bits.
    if (const Type& type = declared.parameters[i].type; type.scalar == Scalar::f16 && !type.pointer)
      slot.type.replace(0, std::string_view("ushort").size(), "half");
  }
  declaration.key = join("source ", int{subgroups}, signature_key(declared));
  return declaration;
}

}  // namespace kiln::detail
