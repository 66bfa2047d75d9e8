// Parses the command line, and runs the subcommand that it names.
#include <CLI/CLI.hpp>

#include <charconv>
#include <iostream>

#include "cli/command.hpp"
#include "os/this_process.hpp"

namespace kiln::cli {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

// CLI11 alone would read "-1" as 2^64 - 1, and "010" as 8.
std::string check_whole_number(std::string& text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    return "'" + text + "' is not a whole number from 0 to 2^64 - 1";
  text = std::to_string(number);
  return "";
}

void add_argument(CLI::App& app, const Argument& argument) {
  std::visit(
      [&]<class T>(T* value) {
        if constexpr (std::same_as<T, bool>) {
          app.add_flag(argument.name, *value, argument.help);
        } else {
          CLI::Option* option = app.add_option(argument.name, *value, argument.help);
          option->required(argument.required);
          // An option that may be repeated takes one value each time, and not the file that follows it.
          if (option->nonpositional()) option->allow_extra_args(false);
          if constexpr (std::same_as<T, std::uint64_t>)
            option->transform(CLI::Validator(check_whole_number, ""));
          if (!argument.required && *value != T()) option->capture_default_str();
        }
      },
      argument.value);
}

int run(int argc, char** argv) {
  CLI::App app("Lists OpenCL devices, checks OpenCL C, and works with the results of tuning.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // A path may begin with a slash.
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return std::string("kiln: ") + error.what() + "\nRun with --help for more information.\n";
  });

  bool json = false;
  const auto add_json_flag = [&](CLI::App& to) { to.add_flag("--json", json, "Print the result as JSON"); };
  add_json_flag(app);

  Command* chosen = nullptr;
  for (const auto& [words, entry] : subcommands()) {
    const std::size_t space = words.find(' ');
    CLI::App* parent = space == std::string::npos ? &app : app.get_subcommand(words.substr(0, space));
    CLI::App* subcommand = parent->add_subcommand(words.substr(space + 1), entry.summary);
    add_json_flag(*subcommand);
    if (Command* command = entry.command.get()) {
      for (const Argument& argument : command->arguments()) add_argument(*subcommand, argument);
      subcommand->callback([&chosen, command] { chosen = command; });
    }
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_status;
  }
  if (chosen == nullptr) {
    std::cerr << "kiln: a subcommand is required\n" << app.help();
    return usage_status;
  }
  chosen->run(std::cout, json);
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace kiln::cli

int main(int argc, char** argv) {
  kiln::detail::os::pass_output_unchanged();
  try {
    return kiln::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "kiln: " << error.what() << '\n';
    return kiln::cli::failure_status;
  }
}
