// Breaks a long line of OpenCL C where its expression binds most loosely.
#pragma once

#include <kiln/emit/text.hpp>

namespace kiln::detail {

inline constexpr Id column_limit = 120;

/// Deeper blocks are not indented further, so that their lines have room left.
inline constexpr Id indent_limit = 60;

/// A position at which a new line could start.
struct LineBreak {
  Id position = 0;
  Id cost = 0;
  bool is_in_string = false;
};

/// What it costs to start a line with the word at `at`, which follows a space. The line ends with a NUL.
constexpr Id cost_of_break(const char* at) {
  if (at[-2] == ';' || at[-2] == ',') return at[-2] == ';' ? 0 : 1;
  const Id otherwise = at[-2] == '=' ? 24 : 1000;
  const auto ends = [&](Id length) { return at[length] == ' ' || at[length] == '\0'; };
  if (at[0] == '\0' || !(ends(1) || ends(2))) return otherwise;
  // The loosest operators come first, each in two characters.
  constexpr std::string_view operators = ": ? ||&&| ^ & ==!=< <=> >=<<>>+ - * / % ";
  const char second = ends(1) ? ' ' : at[1];
  for (Id i = 0; i < operators.size(); i += 2) {
    if (operators[i] == at[0] && operators[i + 1] == second) return 2 + i / 2 - (at[0] == '-' ? 1 : 0);
  }
  return otherwise;
}

/// Lists the breaks in `line` from the position `from` on. Each level of brackets makes them dearer.
constexpr List<LineBreak> find_breaks(const char* line, Id from, Id size) {
  constexpr Id per_bracket = 32;
  List<LineBreak> breaks;
  breaks.reserve(size / 2);
  Id nesting = 0;
  bool is_in_string = false;
  for (Id i = from; line[i] != '\0' && line[i + 1] != '\0'; ++i) {
    const char c = line[i];
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (c == '\\') i += line[i + 1] >= '0' && line[i + 1] <= '7' ? 3 : 1;
      if (c != '"' && line[i + 1] != '"') breaks.push({i + 1, c == ' ' ? 500U : 600U, true});
    } else if (c == '(' || c == '[' || c == '{') {
      nesting += per_bracket;
      breaks.push({i + 1, 300 + nesting});
    } else if ((c == ')' || c == ']' || c == '}') && nesting != 0) {
      nesting -= per_bracket;
    } else if (c == ' ' && line[i + 1] != '{') {
      breaks.push({i + 1, nesting + cost_of_break(line + i + 1)});
    }
  }
  return breaks;
}

/// Appends `line`, which ends with a NUL, broken to fit `column_limit`. Returns the number of breaks.
constexpr Id write_broken(Text& out, const char* line, Id size) {
  Id indent = 0;
  while (line[indent] == ' ') ++indent;
  const List<LineBreak> breaks = find_breaks(line, indent, size);
  const Id hanging = (indent < indent_limit ? indent : indent_limit) + 4;
  Id start = 0;
  Id count = 0;
  Id next = 0;
  for (Id room = column_limit; size - start > room && next < breaks.size; ++count) {
    // The cheapest break that fits and fills a third of the line, which also keeps the time linear.
    const Id earliest = (start == 0 ? indent : start) + (column_limit - hanging) / 3;
    Id best = next;
    for (Id i = next; i < breaks.size && breaks[i].position < start + room; ++i) {
      if (breaks[best].position < earliest || breaks[i].cost <= breaks[best].cost) best = i;
    }
    const LineBreak& chosen = breaks[best];
    const bool drops_space = !chosen.is_in_string && line[chosen.position - 1] == ' ';
    out.append(line + start, chosen.position - start - (drops_space ? 1 : 0));
    out << (chosen.is_in_string ? "\"\n" : "\n");  // C joins neighbouring strings.
    for (Id i = 0; i < hanging; ++i) out << ' ';
    if (chosen.is_in_string) out << '"';
    start = chosen.position;
    room = column_limit - hanging - (chosen.is_in_string ? 1 : 0);
    next = best + 1;
  }
  out.append(line + start, size - start);
  return count;
}

}  // namespace kiln::detail
