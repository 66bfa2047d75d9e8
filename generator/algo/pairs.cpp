// Reports keys and values that do not go together.
#include <kiln/algo/pairs.hpp>

#include "runtime/text.hpp"

namespace kiln::detail::algo {

void require_pairs(const char* name, std::size_t keys, std::size_t values) {
  if (keys == values) return;
  throw UsageError(join(name, " has ", keys, " keys and ", values, " values; give one value for each key"));
}

void require_pair_outputs(const char* name, const Region& keys, const Region& values) {
  if (keys.size() != values.size()) {
    throw UsageError(join("the outputs of ", name, " have room for ", keys.size(), " keys and ",
                          values.size(), " values; give them the same size"));
  }
  if (keys.overlaps(values))
    throw UsageError(join("the two outputs of ", name, " share memory; give each its own"));
}

}  // namespace kiln::detail::algo
