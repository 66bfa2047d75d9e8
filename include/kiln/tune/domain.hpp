// A search space as a strategy sees it: axes, points and which points are valid.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <kiln/ir/shared_function.hpp>

namespace kiln {

/// One parameter, as a strategy sees it.
struct SearchAxis {
  std::vector<double> values;  ///< Distinct, in any order. Only their number matters unless `ordered`.
  bool ordered = true;         ///< Whether they are quantities; enumerators and types are not.
};

/// One configuration: for each axis, the position of its value in `SearchAxis::values`.
using SearchPoint = std::vector<std::uint32_t>;

/// Random numbers that are the same with every compiler and standard library (SplitMix64).
class SearchRandom {
 public:
  /// The same seed gives the same numbers.
  explicit SearchRandom(std::uint64_t seed = 0) noexcept : state_(seed) { state_ = bits(); }

  /// The next 64 random bits.
  std::uint64_t bits() noexcept {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  /// One of 0 to `count - 1`, for a count up to 2^32.
  std::uint32_t below(std::size_t count) noexcept {
    return static_cast<std::uint32_t>(((bits() >> 32) * count) >> 32);
  }

 private:
  std::uint64_t state_;
};

class SearchProbe;

namespace detail::search {
using Constraint = SharedFunction<bool(SearchProbe&)>;
class Enumerator;
struct DomainData;
}  // namespace detail::search

/// The point that a constraint judges. It notes which axes are read: a refusal then rules out every point
/// that agrees on those, which is what makes tight constraints on a huge space cheap.
class SearchProbe {
 public:
  /// The position of the point's value on an axis.
  std::uint32_t operator[](std::size_t axis) {
    if (was_read_[axis] == 0) {
      was_read_[axis] = 1;
      read_[read_count_++] = static_cast<std::uint32_t>(axis);
    }
    return point_[axis];
  }

 private:
  friend class SearchDomain;
  friend class detail::search::Enumerator;
  explicit SearchProbe(const SearchPoint& point)
      : point_(point), was_read_(point.size()), read_(point.size()) {}

  SearchPoint point_;
  std::vector<std::uint32_t> was_read_;
  std::vector<std::uint32_t> read_;  // The first `read_count_` are the axes read, in order.
  std::size_t read_count_ = 0;
};

/// The valid configurations of a search. Immutable, and cheap to copy.
class SearchDomain {
 public:
  /// Every combination. Throws a `UsageError` if an axis is empty, or is ordered and repeats a value.
  explicit SearchDomain(std::vector<SearchAxis> axes);

  /// The combinations for which `valid`, a pure function, holds. Throws a `UsageError` if there are too many
  /// to try and no valid one turns up.
  template <std::predicate<SearchProbe&> Valid>
  SearchDomain(std::vector<SearchAxis> axes, Valid valid)
      : SearchDomain(std::move(axes), detail::search::Constraint(std::move(valid))) {}

  /// Only these points, in this order. Throws a `UsageError` if one is repeated or is off the axes.
  SearchDomain(std::vector<SearchAxis> axes, const std::vector<SearchPoint>& points);

  [[nodiscard]] const std::vector<SearchAxis>& axes() const noexcept;  ///< One for each parameter.
  [[nodiscard]] bool contains(const SearchPoint& point) const;         ///< Whether it is valid.
  /// The number of valid points, unless they are too many, or too hard to find, to be listed.
  [[nodiscard]] std::optional<std::size_t> size() const noexcept;
  /// One of the `size()` points. Unless they were given as a list, the last axis changes fastest.
  [[nodiscard]] SearchPoint operator[](std::size_t index) const;
  /// The first point, which is the default configuration; none if the domain is empty.
  [[nodiscard]] std::optional<SearchPoint> front() const;
  /// A valid point at random; none if the domain is empty.
  [[nodiscard]] std::optional<SearchPoint> sample(SearchRandom& random) const;

 private:
  friend class detail::search::Enumerator;
  SearchDomain(std::vector<SearchAxis> axes, detail::search::Constraint constraint);

  std::shared_ptr<const detail::search::DomainData> data_;
};

}  // namespace kiln
