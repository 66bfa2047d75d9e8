// Checks and prints a `ProblemShape`.
#include <kiln/runtime/errors.hpp>
#include <kiln/tune/shape.hpp>

#include "io/text.hpp"

namespace kiln {

std::size_t ProblemShape::operator[](std::size_t index) const {
  if (index >= rank_) {
    throw UsageError(detail::join("the shape ", to_string(), " has no size at index ", index,
                                  "; call the kernel with ", index + 1, " sizes or more"));
  }
  return sizes_[index];
}

std::string ProblemShape::to_string() const { return rank_ == 0 ? "{}" : detail::join_each(sizes(), " x "); }

void ProblemShape::throw_too_many() {
  throw LimitError(
      detail::join("a shape has at most ", max_rank, " sizes; keep those that decide the speed"));
}

void ProblemShape::throw_grouped() {
  throw UsageError(
      "a shape has no local size; drop `.local` from the call, and give it in the variant's grid");
}

}  // namespace kiln
