// Replaces each `#include` of a source by the file that it names.
#include "emit/source_files.hpp"

#include <algorithm>
#include <filesystem>

#include <kiln/emit/literal.hpp>

#include "emit/source_lines.hpp"
#include "emit/written_signature.hpp"
#include "io/files.hpp"

namespace kiln::detail {
namespace {

constexpr std::size_t deepest_include = 200;

bool opens_condition(const LogicalLine& line) { return line.directive().starts_with("if"); }
bool continues_condition(const LogicalLine& line) { return line.directive().starts_with("el"); }
bool is_pragma_once(const LogicalLine& line) {
  if (line[0] == "_Pragma") return line[2] == "\"once\"" && line.tokens.size() == 4;
  return line.directive() == "pragma" && line[2] == "once";
}

bool tests_absence(const LogicalLine& line, const std::string& macro) {
  const std::string test = line.is_directive() ? join_each(line.tokens, " ") : "";
  return test == "# ifndef " + macro || test == "# if ! defined " + macro ||
         test == "# if ! defined ( " + macro + " )";
}

/// The macro of the include guard around all of `lines`, or nothing.
std::string guard_of(const std::vector<LogicalLine>& lines) {
  std::vector<const LogicalLine*> code;
  for (const LogicalLine& line : lines) {
    if (!line.tokens.empty() && !is_pragma_once(line)) code.push_back(&line);
  }
  if (code.size() < 3 || code[1]->directive() != "define") return {};
  std::string name((*code[1])[2]);
  if (!tests_absence(*code[0], name)) return {};
  int depth = 0;
  for (const LogicalLine* line : code) {
    depth += int{opens_condition(*line)} - int{line->directive() == "endif"};
    if ((depth == 0) != (line == code.back()) || (depth == 1 && continues_condition(*line))) return {};
  }
  return name;
}

/// The "name" or <name> that begins at token `at`, which moves past it. Empty if there is none.
std::string header_name(const LogicalLine& line, std::size_t& at) {
  std::string name(line[at++]);
  while (name.starts_with('<') && !name.ends_with('>') && at < line.tokens.size()) name += line[at++];
  const bool is_name =
      name.size() > 2 && ((name[0] == '"' && name.back() == '"') || (name[0] == '<' && name.back() == '>'));
  return is_name ? name : "";
}

class IncludeExpander {
 public:
  explicit IncludeExpander(std::span<const std::string> folders) {
    for (const std::string& folder : folders) folders_.push_back(path_of(folder));
  }

  std::shared_ptr<const SourceFiles> run(const std::string& name, std::optional<std::string_view> text) {
    expand(text ? add_file({}, name, *text) : file_at(path_of(name)), 0);
    result_->hash = stable_hash(result_->text) + stable_hash(join_each(result_->names, "\n"));
    return result_;
  }

 private:
  struct File {
    const char* name = nullptr;
    std::filesystem::path folder;
    std::string text;
    std::vector<LogicalLine> lines;
    std::string guard;
    std::string once;                   ///< The macro that stands for its `#pragma once`, if it has one.
    std::optional<std::size_t> branch;  ///< The one in which its last copy stands, if a guard spares more.
  };

  File& add_file(const std::filesystem::path& identity, const std::string& name, std::string_view bytes) {
    const auto file = std::make_shared<File>();
    file->text = clean_source(bytes, name);
    file->lines = logical_lines(file->text, name);
    file->name = result_->names.emplace_back(name).c_str();
    if (!identity.empty()) file->folder = path_of(name).parent_path();
    file->guard = guard_of(file->lines);
    if (std::ranges::any_of(file->lines, is_pragma_once)) file->once = join("KILN_ONCE_", files_.size());
    std::ranges::move(written_signatures(file->lines), std::back_inserter(result_->signatures));
    return *(files_[identity] = file);
  }

  File& file_at(const std::filesystem::path& path) {
    std::error_code error;
    const std::filesystem::path identity = std::filesystem::canonical(path, error);
    if (error || !std::filesystem::is_regular_file(identity, error)) {
      throw UsageError(join("cannot read the source ", text_of(path), ": ",
                            error ? error.message() : "it is no file", "; check its path"));
    }
    if (const auto known = files_.find(identity); known != files_.end()) return *known->second;
    result_->paths.push_back(text_of(std::filesystem::absolute(path)));
    const std::optional<std::string> bytes = read_whole_file(identity, most_source_bytes);
    if (!bytes) refuse_size(text_of(path));
    return add_file(identity, text_of(path), *bytes);
  }

  [[noreturn]] static void refuse_size(std::string_view name) {
    throw UsageError(join(name, " makes the source larger than ", in_binary_units(most_source_bytes),
                          "; give each header an include guard, and pass large tables in arrays"));
  }

  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& header, const File& from) const {
    std::string name = header.substr(1, header.size() - 2);
    std::ranges::replace(name, '\\', '/');
    std::vector<std::filesystem::path> folders = folders_;
    folders.insert(header[0] == '"' ? folders.begin() : folders.end(), from.folder);
    for (const std::filesystem::path& folder : folders) {
      std::error_code missing;
      if (auto path = folder / path_of(name); std::filesystem::is_regular_file(path, missing)) return path;
    }
    return std::nullopt;
  }

  void append(std::string_view text, const File& file, unsigned number) {
    if (result_->text.size() + text.size() > most_source_bytes) refuse_size(file.name);
    result_->text += text;
    for (auto count = std::ranges::count(text, '\n'); count > 0; --count)
      result_->origins.push_back({file.name, number++});
  }

  void expand(File& file, std::size_t depth) {
    // Only a copy in a branch that is still open is sure to have been compiled.
    if (file.branch && std::ranges::count(branches_, *file.branch) != 0) return;
    // A guard that something else defines is a condition like any other.
    const bool is_guarded =
        !file.guard.empty() && definers_.emplace(file.guard, &file).first->second == &file;
    if (is_guarded) file.branch = branches_.back();
    if (!file.once.empty()) append(join("#ifndef ", file.once, "\n"), file, 1);
    const std::size_t outer = branches_.size();
    for (const LogicalLine& line : file.lines) {
      if (opens_condition(line))
        branches_.push_back(is_guarded && branches_.size() == outer ? branches_.back() : ++branch_count_);
      if (continues_condition(line) && branches_.size() > outer) branches_.back() = ++branch_count_;
      if (line.directive() == "endif" && branches_.size() > outer) branches_.pop_back();
      if (is_pragma_once(line) && !is_guarded) file.branch = branches_.back();
      copy_line(line, file, depth);
      if (!line.tokens.empty()) previous_ = &line;
    }
    if (branches_.size() != outer) {
      branches_.resize(outer);
      append_error("an #if of this file has no #endif", file, file.lines.back());
    }
    if (!file.once.empty()) append("#endif\n", file, 1);
  }

  void copy_line(const LogicalLine& line, const File& file, std::size_t depth) {
    const std::string_view directive = line.directive();
    if (directive.starts_with("include") || directive == "import" || directive == "embed")
      return include(line, file, depth);
    if (is_pragma_once(line)) return append(join("#define ", file.once, "\n"), file, line.number);
    const std::size_t begin = result_->text.size();
    append(line.is_directive() ? with_has_include_answered(line, file) : std::string(line.text), file,
           line.number);
    const std::string macro(line[2]);
    if (directive == "define") {
      definers_.emplace(macro, &file);
      if (previous_ == nullptr || !tests_absence(*previous_, macro))
        result_->definitions.push_back({macro, begin, result_->text.size()});
    } else if (directive == "undef") {
      for (auto& [identity, other] : files_) {
        if (other->guard == macro) other->branch.reset();
      }
    }
  }

  void include(const LogicalLine& line, const File& from, std::size_t depth) {
    std::size_t at = 2;
    const std::string header = line.directive() == "include" ? header_name(line, at) : "";
    if (header.empty()) return append_error("write #include with the file's name, not a macro", from, line);
    if (depth == deepest_include)
      return append_error("includes nest too deeply; give this file an include guard", from, line);
    const auto path = find(header, from);
    if (!path)
      return append_error(join("cannot find ", header, "; add its folder to the option include_folders"),
                          from, line);
    File* file = nullptr;
    try {
      file = &file_at(*path);
    } catch (const Error& error) {
      return append_error(error.what(), from, line);
    }
    expand(*file, depth + 1);
  }

  /// The driver would look for the file in other folders.
  [[nodiscard]] std::string with_has_include_answered(const LogicalLine& line, const File& from) const {
    constexpr std::string_view question = "__has_include";
    std::string text(line.text);
    for (std::size_t token = 0, place = 0; token < line.tokens.size(); ++token) {
      if (line[token] != question) continue;
      place = text.find(question, place + 1);
      std::size_t at = token + 2;
      const std::string header = line[token + 1] == "(" ? header_name(line, at) : "";
      const std::size_t start = text.find(header, place);
      if (!header.empty() && start != std::string::npos) {
        text.replace(place, start + header.size() - place, find(header, from) ? "(1" : "(0");
      } else if (line[token + 1] == "(" && place != std::string::npos &&
                 (token != 2 || line.directive() != "define")) {
        // The compiler's error for this unknown macro then gives the cause.
        text.replace(place, question.size(), "has_include_takes_only_the_name_of_a_file");
      }
    }
    return text;
  }

  void append_error(const std::string& message, const File& file, const LogicalLine& line) {
    Text literal;
    write_string(literal, message.c_str());
    append(join("#error ", literal.view(), "\n"), file, line.number);
  }

  std::shared_ptr<SourceFiles> result_ = std::make_shared<SourceFiles>();
  std::vector<std::filesystem::path> folders_;
  std::map<std::filesystem::path, std::shared_ptr<File>> files_;
  std::map<std::string, const File*> definers_;  // The first file that defines each macro.
  const LogicalLine* previous_ = nullptr;        // The last line with tokens.
  std::vector<std::size_t> branches_{0};         // A number for each open branch of a condition.
  std::size_t branch_count_ = 0;
};

}  // namespace

std::shared_ptr<const SourceFiles> read_source(const std::string& name, std::optional<std::string_view> text,
                                               std::span<const std::string> folders) {
  return IncludeExpander(folders).run(name, text);
}

}  // namespace kiln::detail
