// histogram, which counts the elements that fall in each bin.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace kiln {
namespace detail::algo {

struct Counts {
  const Region& region;
  std::uint64_t largest;  ///< The largest value that a count can hold.
};

/// Finds an element's bin. That is its `key`, unless the key is a byte, which `bin_of_byte` then gets.
struct Binning {
  InputSlot<std::uint32_t> key;
  std::optional<FunctionRef<Val<std::uint32_t>(const Frame&, const Val<std::uint32_t>&)>> bin_of_byte;
};

/// Sets the counts, of 32 or 64 bits, to how often each bin is found. Other bins are not counted.
void count_bins(Call& call, std::size_t size, std::size_t element_bytes, const Binning& binning,
                const Counts& output);

/// The same, where `bin_of(frame, element)` finds the bin.
template <class T, class BinOf>
void count_input(Call& call, std::size_t size, const InputSlot<T>& load, const BinOf& bin_of,
                 const Counts& output) {
  using Word = std::uint32_t;
  if constexpr (sizeof(T) == 1) {
    const auto byte = [&](const At& at) { return cast<Word>(cast<std::uint8_t>(load(at))); };
    const auto bin = [&](const Frame& frame, const Val<Word>& key) -> Val<Word> {
      return bin_of(frame, cast<T>(key));
    };
    count_bins(call, size, 1, {byte, bin}, output);
  } else {
    const auto bin = [&](const At& at) -> Val<Word> { return bin_of(at.frame(), load(at)); };
    count_bins(call, size, sizeof(T), {bin, std::nullopt}, output);
  }
}

/// Throws unless `bins` is below 2^32.
std::uint32_t count_of_bins(std::size_t bins);

/// The bins in a unit of the range. Throws unless it can be cut into `bins`.
double bins_per_unit(double low, double high, std::size_t bins, double largest);

/// Cuts a range of `width` integers into bins, exactly.
class BinDivisor {
 public:
  /// Throws if the range is empty, or if `width * bins` overflows.
  BinDivisor(Call& call, bool is_ordered, std::uint64_t width, std::size_t bins);

  [[nodiscard]] Val<std::uint32_t> bin(const Frame& frame, const Val<std::uint64_t>& offset,
                                       const Val<std::uint32_t>& bins) const;

 private:
  bool is_narrow_;
  ValueSlot<std::uint64_t> reciprocal_;
  ValueSlot<std::uint64_t> width_;
};

/// A type for the ends of a range, which for integers may lie beyond the last `T`.
template <class T>
using BoundOf =
    std::conditional_t<Floating<T>, std::conditional_t<sizeof(T) == 8, double, float>,
                       std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8, T, std::int64_t>>;

[[noreturn]] void refuse_bound(bool is_negative);

template <class T, class Given>
BoundOf<T> bound_for(Given given) {
  if constexpr (!Floating<T> && std::integral<Given>) {
    if (!std::in_range<BoundOf<T>>(+given)) refuse_bound(std::cmp_less(+given, 0));
  }
  static_assert(Floating<T> || !std::floating_point<Given>,
                "kiln: a histogram of integers takes integer bounds; for others, give it cast<float>(x)");
  return static_cast<BoundOf<T>>(given);
}

template <class T>
Counts counts_in(const Elements<T>& counts) {
  static_assert(std::integral<T> && sizeof(T) >= 4, "kiln: a histogram counts in integers of 32 or 64 bits");
  return {region_of(counts), std::numeric_limits<T>::max()};
}

}  // namespace detail::algo

/// `counts[b]` becomes the number of elements that equal `b`. Other elements are not counted.
template <Input X, Output Out>
void histogram(const X& input, Out&& counts) {
  namespace algo = detail::algo;
  static_assert(
      std::integral<algo::ElementOf<X>>,
      "kiln: without a range, a histogram takes the indices of bins; call histogram(x, counts, low, high)");
  Call call(input.queue(), "histogram");
  const auto load = call.input(input);
  const auto bin = [](const Frame& /*frame*/, const auto& element) {
    return cast<std::uint32_t>(kiln::min(cast<std::uint64_t>(element), std::uint64_t{0xffff'ffff}));
  };
  algo::count_input(call, input.size(), load, bin, algo::counts_in(counts));
}

/// Counts the elements in equal bins that cover [low, high). Other elements, and NaNs, are not counted.
template <Input X, Output Out>
void histogram(const X& input, Out&& counts, std::convertible_to<double> auto given_low,
               std::convertible_to<double> auto given_high) {
  namespace algo = detail::algo;
  using Bound = algo::BoundOf<typename X::value_type>;
  const Bound low = algo::bound_for<typename X::value_type>(given_low);
  const Bound high = algo::bound_for<typename X::value_type>(given_high);
  using Index = std::uint32_t;
  using Wide = std::uint64_t;
  Call call(input.queue(), "histogram_of_range");
  const auto load = call.input(input);
  const auto low_slot = call.value(low, "low");
  const auto high_slot = call.value(high, "high");
  const auto bins_slot = call.value(algo::count_of_bins(counts.size()), "bins");
  const auto scale = [&] {
    if constexpr (std::floating_point<Bound>) {
      const double per_unit =
          algo::bins_per_unit(low, high, counts.size(), std::numeric_limits<Bound>::max());
      return call.value(static_cast<Bound>(per_unit), "scale");
    } else {
      const Wide width = static_cast<Wide>(high) - static_cast<Wide>(low);
      return algo::BinDivisor(call, low < high, width, counts.size());
    }
  }();
  const auto bin = [&](const Frame& frame, const auto& element) -> Val<Index> {
    const auto x = cast<Bound>(element);
    const auto from = frame.value(low_slot);
    const auto bins = frame.value(bins_slot);
    const auto is_inside = x >= from && x < frame.value(high_slot);
    if constexpr (std::floating_point<Bound>) {
      return select(is_inside, kiln::min(cast<Index>((x - from) * frame.value(scale)), bins - 1U), bins);
    } else {
      return select(is_inside, scale.bin(frame, cast<Wide>(x) - cast<Wide>(from), bins), bins);
    }
  };
  algo::count_input(call, input.size(), load, bin, algo::counts_in(counts));
}

}  // namespace kiln
