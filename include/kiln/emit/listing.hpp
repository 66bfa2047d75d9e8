// Source text with the origin of each line, as an index into the origins of its module.
#pragma once

#include <kiln/emit/text.hpp>

namespace kiln::detail {

struct Listing {
  Text text;
  List<Id> origins;

  constexpr void end_line(Id origin = 0) {
    text << '\n';
    origins.push(origin);
  }
};

}  // namespace kiln::detail
