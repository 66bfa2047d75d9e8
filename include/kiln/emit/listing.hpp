// Source text with the origin of each line, as an index into the origins of its module.
#pragma once

#include <kiln/emit/line_breaks.hpp>

namespace kiln::detail {

struct Listing {
  Text text;
  List<Id> origins;
  Id line_start = 0;

  /// A line that is too long becomes several, which all have this origin.
  constexpr void end_line(Id origin = 0) {
    if (const Id size = text.chars.size - line_start; size > column_limit) {
      Text line;
      line.append(text.chars.data + line_start, size) << '\0';
      text.chars.size = line_start;
      for (Id breaks = write_broken(text, line.chars.data, size); breaks != 0; --breaks) origins.push(origin);
    }
    text << '\n';
    origins.push(origin);
    line_start = text.chars.size;
  }
};

}  // namespace kiln::detail
