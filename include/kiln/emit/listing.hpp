#pragma once

#include <kiln/emit/text.hpp>

namespace kiln::detail {

/// Source text with the origin of each line, as an index into `Module::origins`.
struct Listing {
  Text text;
  List<Id> origins;

  constexpr void end_line(Id origin = 0) {
    text << '\n';
    origins.push(origin);
  }
};

}  // namespace kiln::detail
