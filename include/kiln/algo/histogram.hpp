#pragma once

#include <kiln/algo/input.hpp>
#include <kiln/algo/output.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/common.hpp>

#include <cstdint>
#include <type_traits>

namespace kiln {
namespace detail::algo {

/// Sets `counts`, of 32 or 64 bits, to how often `bin` gives each index. Other indices are not counted.
void count_bins(Call& call, std::size_t size, std::size_t element_bytes, Loader<std::uint64_t> bin,
                const Region& counts);

/// Throw unless the range can be cut into `bins`. The first returns the bins in a unit of it.
double bins_per_unit(double low, double high, std::size_t bins, double largest);
void check_integer_range(bool is_ordered, std::uint64_t width, std::size_t bins);

/// A type for the ends of a range, which for integers may lie beyond the last `T`.
template <class T>
using BoundOf =
    std::conditional_t<Floating<T>, std::conditional_t<sizeof(T) == 8, double, float>,
                       std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8, T, std::int64_t>>;

template <class T>
const Region& counts_in(const Elements<T>& counts) {
  static_assert(std::integral<T> && sizeof(T) >= 4, "kiln: a histogram counts in integers of 32 or 64 bits");
  return region_of(counts);
}

}  // namespace detail::algo

/// `counts[b]` becomes the number of elements that equal `b`. Other elements are not counted.
template <Input X, Output Out>
void histogram(const X& input, Out&& counts) {
  namespace algo = detail::algo;
  static_assert(
      std::integral<algo::ValueOf<X>>,
      "kiln: without a range, a histogram takes the indices of bins; call histogram(x, counts, low, high)");
  algo::Call call(input.queue(), "histogram");
  const auto load = algo::bind_input(call, input);
  const auto bin = [&](const algo::At& at) { return cast<std::uint64_t>(load(at)); };
  algo::count_bins(call, input.size(), sizeof(algo::ValueOf<X>), bin, algo::counts_in(counts));
}

/// Counts the elements in equal bins that cover [low, high). Other elements, and NaNs, are not counted.
template <Input X, Output Out>
void histogram(const X& input, Out&& counts, detail::algo::BoundOf<typename X::value_type> low,
               detail::algo::BoundOf<typename X::value_type> high) {
  namespace algo = detail::algo;
  using Bound = decltype(low);
  using Index = std::uint64_t;
  algo::Call call(input.queue(), "histogram_of_range");
  const auto load = algo::bind_input(call, input);
  const auto low_slot = call.value(low, "low");
  const auto high_slot = call.value(high, "high");
  const auto bins_slot = call.value<Index>(counts.size(), "bins");
  const auto scale_slot = [&] {
    if constexpr (std::floating_point<Bound>) {
      const double scale = algo::bins_per_unit(low, high, counts.size(), std::numeric_limits<Bound>::max());
      return call.value(static_cast<Bound>(scale), "scale");
    } else {
      const Index width = static_cast<Index>(high) - static_cast<Index>(low);
      algo::check_integer_range(low < high, width, counts.size());
      return call.value(width, "width");
    }
  }();
  const auto bin = [&](const algo::At& at) -> Val<Index> {
    const algo::Frame& frame = at.frame();
    const auto x = cast<Bound>(load(at));
    const auto from = frame.value(low_slot);
    const auto bins = frame.value(bins_slot);
    const auto is_inside = x >= from && x < frame.value(high_slot);
    if constexpr (std::floating_point<Bound>) {
      return select(is_inside, kiln::min(cast<Index>((x - from) * frame.value(scale_slot)), bins - 1U), bins);
    } else {
      return select(is_inside, (cast<Index>(x) - cast<Index>(from)) * bins / frame.value(scale_slot), bins);
    }
  };
  algo::count_bins(call, input.size(), sizeof(algo::ValueOf<X>), bin, algo::counts_in(counts));
}

}  // namespace kiln
