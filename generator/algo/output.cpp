// Reports unsuitable outputs, and copies staged ones.
#include <kiln/algo/output.hpp>

#include <cmath>

#include "runtime/text.hpp"

namespace kiln::detail::algo {

void require_size(const char* what, std::size_t size, std::size_t wanted) {
  if (size == wanted) return;
  throw UsageError(join(what, " has ", size, " elements, but must have ", wanted,
                        "; pass an array or a slice of that size"));
}

void require_elements(const char* name, std::size_t length) {
  if (length != 0) return;
  throw UsageError(
      join(name,
           " was given no elements; test the size first, or call reduce with an "
           "initial value, as in reduce(x, INFINITY, Minimum()) or reduce(x, -INFINITY, Maximum())"));
}

void refuse_initial(double value) {
  throw UsageError(
      join("the initial value ", std::to_string(value),
           " does not fit an output of integers; use std::numeric_limits<T>::max() or lowest()"));
}

void require_number(double found, const char* name) {
  if (!std::isnan(found)) return;
  throw UsageError(join(name, " was given only NaNs, so no index is right; test all(isnan(x)) first"));
}

StagedOutput::StagedOutput(const Queue& queue, Region target, bool uses_scratch)
    : target_(std::move(target)) {
  if (uses_scratch) copy_ = scratch_region(queue, target_.size(), target_.element_bytes());
}

void StagedOutput::prepare() const {
  if (copy_) copy_->copy_from(target_);
}

void StagedOutput::commit() const {
  if (copy_) target_.copy_from(*copy_);
}

}  // namespace kiln::detail::algo
