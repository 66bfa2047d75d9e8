// Finds the line numbers in a driver's build log, and quotes those lines.
#include "runtime/programs/build_log.hpp"

#include <set>
#include <vector>

#include "io/text.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

/// The line in a "FILE:LINE:COLUMN" of `message`, or 0. Each driver makes up its own name for the file.
std::size_t line_number_in(std::string_view message) {
  for (auto colon = message.find(':'); colon != std::string_view::npos;
       colon = message.find(':', colon + 1)) {
    std::string_view rest = message.substr(colon);
    const std::size_t line = take_coordinate(rest);
    const bool in_driver_header = message.substr(0, colon).ends_with(".h");
    if (line != 0 && take_coordinate(rest) != 0) return in_driver_header ? 0 : line;
  }
  return 0;
}

}  // namespace

std::string lines_named_in(std::string_view log, const Generated& generated) {
  const std::vector<std::string_view> source = split_lines(generated.text);
  std::set<std::size_t> numbers;
  for (const std::string_view message : split_lines(log)) {
    const std::size_t number = line_number_in(message);
    if (number != 0 && number <= source.size()) numbers.insert(number);
  }

  std::string text = numbers.empty() ? "" : "\nThe log points at these lines:";
  for (const std::size_t number : numbers) {
    text += join("\n  ", number, " | ", source[number - 1]);
    if (number <= generated.origins.size() && generated.origins[number - 1].file != nullptr) {
      const Origin& origin = generated.origins[number - 1];
      text += join("\n      from ", origin.file, ":", origin.line);
    }
  }
  return text;
}

}  // namespace kiln::detail
