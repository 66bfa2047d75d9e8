// unique, which drops the elements that equal the one before.
#pragma once

#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/scan/neighbours.hpp>

#include <cstddef>

namespace kiln {
namespace detail::algo {

template <class T, Input X>
void copy_firsts(const X& input, const Region& out, const Region& count) {
  Call call(input.queue(), "unique");
  const auto load = call.input(input);
  const auto is_first = [&](const At& at) { return begins_run(load, at); };
  place_chosen<T>(call, input.size(), load, is_first, out, count, Selection::unique);
}

}  // namespace detail::algo

/// Copies the first element of each run of equal neighbours to the start of `out`, and returns their number.
/// Throws if `out` cannot hold them all.
template <Input X, Output Out>
std::size_t unique(const X& input, Out&& out) {
  const auto count = detail::algo::read_result<std::size_t>(input.queue(), [&](const detail::Region& result) {
    detail::algo::copy_firsts<detail::algo::ElementOf<Out>>(input, region_of(out), result);
  });
  detail::algo::require_room("unique", count, out.size());
  return count;
}
// These two are more specialized than `std::unique`, which a call without `kiln::` may find too.
template <class T>
std::size_t unique(const Array<T>& input, Array<T>& out) {
  return kiln::unique(input, Slice<T>(out));
}
template <class T>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
std::size_t unique(Slice<T> input, Slice<T> out) {
  return kiln::unique(Slice<const T>(input), out);
}

/// The same without waiting. The one element of `count` gets the number of runs, and `out` as many as fit.
template <Input X, Output Out, std::convertible_to<Slice<std::size_t>> Count>
void unique(const X& input, Out&& out, Count&& count) {
  detail::algo::copy_firsts<detail::algo::ElementOf<Out>>(
      input, region_of(out), detail::algo::count_region("the count of unique", count));
}
// As above.
template <class T, Output Count>
void unique(const Array<T>& input, Array<T>& out, Count&& count) {
  kiln::unique(input, Slice<T>(out), count);
}
template <class T, Output Count>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void unique(Slice<T> input, Slice<T> out, Count&& count) {
  kiln::unique(Slice<const T>(input), out, count);
}

}  // namespace kiln
