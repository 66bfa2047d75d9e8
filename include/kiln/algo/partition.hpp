// partition, which puts the elements that meet a condition before the others.
#pragma once

#include <kiln/algo/copy_if.hpp>

#include <cstddef>

namespace kiln {
namespace detail::algo {

template <class T, Input X, class Condition>
void partition_input(const X& input, const Region& out, const Condition& condition, const Region& count) {
  require_size("the output of partition", out.size(), input.size());
  copy_chosen<T>(input, out, condition, count, Selection::partition);
}

}  // namespace detail::algo

/// Copies the elements for which `condition` holds to `out`, and then the others, each in their order.
/// Returns the number of the former. `condition` is a predicate on an element, or an input of booleans.
template <Input X, Output Out, class Condition>
std::size_t partition(const X& input, Out&& out, const Condition& condition) {
  return detail::algo::read_result<std::size_t>(input.queue(), [&](const detail::Region& count) {
    detail::algo::partition_input<detail::algo::ElementOf<Out>>(input, region_of(out), condition, count);
  });
}
// These two are more specialized than `std::partition`, which a call without `kiln::` may find too.
template <class T, class Condition>
std::size_t partition(const Array<T>& input, Array<T>& out, const Condition& condition) {
  return kiln::partition(input, Slice<T>(out), condition);
}
template <class T, class Condition>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
std::size_t partition(Slice<T> input, Slice<T> out, const Condition& condition) {
  return kiln::partition(Slice<const T>(input), out, condition);
}

/// The same without waiting. The one element of `count` gets the number chosen.
template <Input X, Output Out, class Condition, std::convertible_to<Slice<std::size_t>> Count>
void partition(const X& input, Out&& out, const Condition& condition, Count&& count) {
  detail::algo::partition_input<detail::algo::ElementOf<Out>>(
      input, region_of(out), condition, detail::algo::count_region("the count of partition", count));
}

}  // namespace kiln
