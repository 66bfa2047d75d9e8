// `kiln tune --init`, which guesses a first T1 problem from a kernel's source.
#include <kiln/emit/source_text.hpp>
#include <kiln/ir/identifier.hpp>

#include <algorithm>
#include <iostream>
#include <set>
#include <sstream>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/problem/contents.hpp"
#include "cli/tune_problem.hpp"
#include "emit/source_lines.hpp"

namespace kiln::cli {
namespace {

using Tokens = std::vector<std::string>;

/// With a newline after each logical line.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  for (const detail::LogicalLine& line : detail::logical_lines(text, "the source")) {
    tokens.insert(tokens.end(), line.tokens.begin(), line.tokens.end());
    tokens.emplace_back("\n");
  }
  return tokens;
}

/// The declaration of a kernel's parameter.
struct ParameterWords {
  explicit ParameterWords(const Tokens& tokens) {
    const std::set<std::string> qualifiers{"const",    "global",     "local",    "constant", "private",
                                           "restrict", "restrict__", "volatile", "signed",   "unsigned"};
    for (const std::string& token : tokens) {
      const std::string word = token.substr(token.starts_with("__") ? 2 : 0);
      if (word == "const" && has("*")) continue;  // That of the pointer itself.
      all.insert(word);
      if (word == "[") break;
      if (detail::is_identifier(word) && !qualifiers.contains(word)) names.push_back(token);
    }
  }

  [[nodiscard]] bool has(const char* word) const { return all.contains(word); }

  std::set<std::string> all;  ///< Without the underscores of "__global".
  Tokens names;               ///< Those of the type, and then the parameter's own.
};

/// What a first problem can learn from a kernel, with no compiler.
class ProblemGuess {
 public:
  ProblemGuess(const detail::SourceText& source, const detail::WrittenSignature& kernel)
      : tokens_(tokens_of(source.generate({}).text)) {
    find_kernel(kernel.entry);
    // The "endif" tells a default from an include guard.
    for (const Tokens& macro :
         matches(tokens_, {"#", "ifndef", "", "\n", "#", "define", "", "", "\n", "#", "endif"})) {
      if (macro[0] == macro[1] && is_number(macro[2])) add_parameter(macro[0], join("[", macro[2], "]"));
    }
    guess_grid();
    for (const Tokens& declaration : kernel.parameters) arguments_.push_back(argument_for(declaration));
  }

  [[nodiscard]] Json problem(const std::string& kernel, const std::string& file) const {
    return {{"ConfigurationSpace", {{"TuningParameters", parameters_}, {"Conditions", Json::array()}}},
            {"KernelSpecification",
             {{"Language", "OpenCL"},
              {"KernelName", kernel},
              {"KernelFile", file},
              {"CompilerOptions", Json::array()},
              {"GlobalSizeType", "OpenCL"},
              {"GlobalSize", global_size_},
              {"LocalSize", local_size_},
              {"Arguments", arguments_}}}};
  }

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  static constexpr std::size_t elements = 1 << 18;

  static bool is_number(const std::string& token) {
    return token.size() < 10 && token.find_first_not_of("0123456789") == std::string::npos &&
           (token[0] != '0' || token == "0");
  }

  /// For each place where `pattern` is, the tokens in its empty places.
  static std::vector<Tokens> matches(const Tokens& tokens, const Tokens& pattern) {
    std::vector<Tokens> found;
    for (std::size_t start = 0; start + pattern.size() <= tokens.size(); ++start) {
      Tokens open;
      std::size_t n = 0;
      for (; n < pattern.size() && (pattern[n].empty() || pattern[n] == tokens[start + n]); ++n) {
        if (pattern[n].empty()) open.push_back(tokens[start + n]);
      }
      if (n == pattern.size()) found.push_back(std::move(open));
    }
    return found;
  }

  /// Keeps the tokens from the end of the definition before the kernel to the end of its body.
  void find_kernel(const std::string& entry) {
    int depth = 0;
    for (const std::string& token : tokens_) {
      if (token != "\n") kernel_.push_back(token);
      depth += token == "{" ? 1 : token == "}" ? -1 : 0;
      if (depth != 0 || token != "}") continue;
      if (!matches(kernel_, {"void", entry, "("}).empty()) return;
      kernel_.clear();
    }
    kernel_ = tokens_;
  }

  void add_parameter(const std::string& name, const std::string& values) {
    const auto known =
        std::ranges::find_if(parameters_, [&](const Json& one) { return one["Name"] == name; });
    if (known == parameters_.end()) {
      parameters_.push_back({{"Name", name}, {"Type", "int"}, {"Values", values}});
    } else {
      (*known)["Values"] = join((*known)["Values"].get<std::string>(), " + ", values);
    }
  }

  void guess_grid() {
    std::size_t dimensions = 1;
    for (const char* function : {"get_global_id", "get_group_id", "get_local_id"}) {
      for (const Tokens& call : matches(kernel_, {function, "(", "", ")"}))
        dimensions = std::max<std::size_t>(dimensions, call[0] == "2" ? 3 : call[0] == "1" ? 2 : 1);
    }
    const std::vector<Tokens> required =
        matches(kernel_, {"reqd_work_group_size", "(", "", ",", "", ",", "", ")"});
    for (std::size_t d = dimensions; d < 3 && !required.empty(); ++d) {
      if (required[0][d] != "1") dimensions = d + 1;
    }
    extent_ = std::array<std::size_t, 3>{elements, 512, 64}[dimensions - 1];
    for (std::size_t d = 0; d < dimensions; ++d) {
      const std::string axis(1, "XYZ"[d]);
      const std::string size =
          required.empty() ? "block_size_" + detail::in_lower_case(axis) : required[0][d];
      global_size_[axis] = join(extent_);
      local_size_[axis] = size;
      group_items_ += join(d == 0 ? "" : " * ", size);
      if (!is_number(size))
        add_parameter(size, dimensions == 1 ? "[32, 64, 128, 256]" : d == 0 ? "[8, 16, 32]" : "[1, 2, 4, 8]");
    }
    if (parameters_.empty()) add_parameter("EXAMPLE", "[1]");
  }

  /// Follows typedefs and macros, as far as each has one meaning.
  [[nodiscard]] std::string resolved(std::string name) const {
    for (int step = 0; step < 8; ++step) {
      std::set<Tokens> meanings;
      for (const Tokens& pattern :
           {Tokens{"typedef", "", name, ";"}, Tokens{"#", "define", name, "", "\n"}}) {
        for (Tokens& match : matches(tokens_, pattern)) meanings.insert(std::move(match));
      }
      if (meanings.size() != 1) break;
      name = meanings.begin()->front();
    }
    return name;
  }

  Json argument_for(const Tokens& tokens) {
    const ParameterWords words(tokens);
    const std::string name = words.names.empty() ? "" : words.names.back();
    const std::string written =
        join(words.has("unsigned") ? "u" : "", words.names.size() > 1 ? resolved(words.names[0]) : "int");
    // In OpenCL C, the digits of "int8" count lanes.
    const std::size_t digits = written.find_last_not_of("0123456789") + 1;
    std::size_t lanes = 1;
    std::from_chars(written.data() + digits, written.data() + written.size(), lanes);
    const std::optional<detail::Type> scalar = type_named(written.substr(0, digits));
    if (!scalar) notes_.push_back(join("Kiln cannot tell what '", written, "' is; give the Type of ", name));
    const bool is_real = !scalar || detail::is_floating(scalar->scalar);
    const bool is_pointer = words.has("*") || words.has("[");

    Json argument{{"Name", name},
                  {"Type", scalar && (is_pointer || lanes == 1) ? name_in_t1(*scalar) : written}};
    if (is_pointer) {
      argument.update(memory_for(words, lanes == 3 ? 4 : lanes, is_real));
    } else {
      const bool is_extent = scalar && !is_real && size_of(*scalar) >= 4;
      argument.update(Json{{"MemoryType", "Scalar"}, {"FillValue", is_extent ? extent_ : 1}});
    }
    return argument;
  }

  /// A pointer to vectors gets an array of their scalars.
  [[nodiscard]] Json memory_for(const ParameterWords& words, std::size_t lanes, bool is_real) const {
    if (words.has("local"))
      return {{"MemoryType", "Local"},
              {"Size", lanes == 1 ? group_items_ : join(lanes, " * ", group_items_)}};
    const bool is_constant = words.has("constant");
    return {{"MemoryType", "Vector"},
            {"AccessType", is_constant || words.has("const") ? "ReadOnly" : "ReadWrite"},
            {"Size", (is_constant ? 256 : elements) * lanes},
            {"FillType", "Random"},
            {"FillValue", is_real ? 1 : 100}};
  }

  Tokens tokens_;
  Tokens kernel_;
  std::size_t extent_ = 0;
  std::string group_items_;
  Json parameters_ = Json::array();
  Json arguments_ = Json::array();
  Json global_size_;
  Json local_size_;
  std::vector<std::string> notes_;
};

const detail::WrittenSignature& chosen_kernel(const detail::SourceText& source, const std::string& path,
                                              const std::string& name) {
  std::set<std::string> entries;
  for (const detail::WrittenSignature& signature : source.signatures()) entries.insert(signature.entry);
  if (entries.empty())
    throw UsageError("'" + path +
                     "' has no OpenCL kernel whose heading can be read without expanding a macro");
  for (const detail::WrittenSignature& signature : source.signatures()) {
    if (name.empty() ? entries.size() == 1 : signature.entry == name) return signature;
  }
  throw UsageError(
      join("give --kernel one of the kernels of '", path, "': ", detail::join_each(entries, ", ")));
}

}  // namespace

void write_first_problem(const std::string& source, const std::string& kernel, const std::string& output,
                         std::ostream& out, bool json) {
  namespace fs = std::filesystem;
  const auto text = detail::SourceText::of_file(source, {});
  const detail::WrittenSignature& signature = chosen_kernel(text, source, kernel);
  const fs::path path = output.empty() ? path_of(source).replace_extension(".json") : path_of(output);
  // Even a file that this command wrote has probably been edited since.
  if (fs::exists(fs::symlink_status(path)))
    throw UsageError(join("'", text_of(path), "' exists; remove it, or give another --output"));

  const ProblemGuess guess(text, signature);
  const fs::path file = fs::proximate(path_of(source), fs::absolute(path).parent_path());
  std::ostringstream problem;
  print_json(problem, guess.problem(signature.entry, text_of(fs::path(file.generic_u8string()))));
  detail::replace_file(fs::absolute(path), problem.str());
  for (const std::string& note : guess.notes()) std::cerr << "kiln: note: " << note << '\n';
  if (json) return print_json(out, {{"output", text_of(path)}, {"kernel", signature.entry}});
  out << "wrote " << text_of(path)
      << "; check its values and sizes, which are guesses, and give it to kiln tune --problem\n";
}

}  // namespace kiln::cli
