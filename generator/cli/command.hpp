// What a subcommand of `kiln` is, and how it adds itself.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "io/files.hpp"

namespace kiln::cli {

using detail::path_of;
using detail::text_of;

using detail::duration_text, detail::in_binary_units, detail::join, detail::number_text, detail::rounded_text;

/// All of a file that the command line names. Throws an `Error` that names it and the cause.
inline std::string read_input(const std::string& path) {
  if (auto text = detail::read_whole_file(path_of(path), std::size_t{256} << 20U)) return std::move(*text);
  throw Error("'" + path + "' is larger than 256 MiB, which is the limit");
}

/// An option such as "--budget", or a positional argument such as "SPACE.csv".
struct Argument {
  std::string name;
  /// Where its value goes; what is there already is the default. A `bool` makes a flag.
  std::variant<std::string*, std::vector<std::string>*, std::uint64_t*, bool*> value;
  std::string help;
  bool required = false;
};

/// A subcommand of `kiln`. It only describes its arguments, so that one file alone compiles the parser.
class Command {
 public:
  virtual ~Command() = default;

  virtual std::vector<Argument> arguments() { return {}; }
  /// Prints the result, as one JSON value if `json`. Throws to fail.
  virtual void run(std::ostream& out, bool json) = 0;
};

struct Subcommand {
  std::string summary;
  std::unique_ptr<Command> command;  ///< Null for a heading such as "records" in "records list".
};

/// Every subcommand, by its words.
inline std::map<std::string, Subcommand>& subcommands() {
  static std::map<std::string, Subcommand> all;
  return all;
}

/// Adds a subcommand: `const Add<List> list("records list", "List the records");` at namespace scope.
template <std::derived_from<Command> T>
struct Add {
  Add(const std::string& words, const std::string& summary) {
    subcommands()[words] = {summary, std::make_unique<T>()};
  }
};

/// Adds the first word of subcommands that have two.
struct AddHeading {
  AddHeading(const std::string& word, const std::string& summary) {
    subcommands()[word] = {summary, nullptr};
  }
};

}  // namespace kiln::cli
