#pragma once

#include <kiln/runtime/slice.hpp>
#include <kiln/tune/candidate.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace kiln {

class Expected;

namespace detail::tuning {
struct Output;
const Output& output_of(const Expected& expected) noexcept;
}  // namespace detail::tuning

/// What an array or a slice must hold after a candidate has run. The values are copied.
class Expected {
 public:
  template <class T, detail::HostRangeOf<T> Range>
  Expected(const detail::Elements<T>& array, const Range& values)
      : Expected(detail::region_of(array), detail::tuning::element_layout<T>, std::data(values),
                 std::size(values)) {}

 private:
  friend const detail::tuning::Output& detail::tuning::output_of(const Expected& expected) noexcept;
  Expected(const detail::Region& region, detail::tuning::ElementLayout layout, const void* values,
           std::size_t size);

  std::shared_ptr<const detail::tuning::Output> output_;
};

// The empty initializers let callers name only some fields without a missing-initializer warning.
// NOLINTBEGIN(readability-redundant-member-init)

/// How `tune` checks and times candidates. Set fields by name: `{.progress = true}`.
struct TuneOptions {
  /// A trusted launch, whose result stands in for the first configuration's. It does not compete.
  std::optional<Candidate> reference{};
  /// The right results, in place of any reference launch. Arrays that are not listed are not checked.
  std::vector<Expected> expected{};
  /// The relative error allowed in floating-point results; by default the square root of the type's epsilon.
  std::optional<double> tolerance{};
  /// Timed launches of each candidate, of which the fastest counts.
  int repetitions = 5;
  /// Whether to report each trial on standard error.
  bool progress = false;
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace kiln
