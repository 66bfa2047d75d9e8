// Reports keys and values that do not go together.
#include <kiln/algo/pairs.hpp>

#include "runtime/text.hpp"

namespace kiln::detail::algo {

void require_pairs(const char* name, std::size_t keys, std::size_t values, const char* noun) {
  if (keys == values) return;
  throw UsageError(
      join(name, " has ", keys, " ", noun, " and ", values, " values; give as many values as ", noun));
}

void require_pair_outputs(const char* name, const Region& keys, const Region& values, const char* noun) {
  if (keys.size() != values.size()) {
    throw UsageError(join("the outputs of ", name, " have room for ", keys.size(), " ", noun, " and ",
                          values.size(), " values; give them the same size"));
  }
  if (keys.overlaps(values))
    throw UsageError(join("the two outputs of ", name, " share memory; give each its own"));
}

}  // namespace kiln::detail::algo
