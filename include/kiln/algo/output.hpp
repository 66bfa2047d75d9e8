// Checks an algorithm's output and initial value, and redirects an output that overlaps an input.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/scratch.hpp>

#include <limits>
#include <optional>
#include <type_traits>

namespace kiln::detail::algo {

/// Throws that `value` is no initial value for an output of integers.
[[noreturn]] void refuse_initial(double value);

/// A host number as the initial value of an output of `T`. It throws where C++ would wrap or overflow.
template <Number T>
class InitialNumber {
 public:
  InitialNumber() = default;
  template <Host X>
  InitialNumber(const X& given) : value_(host_cast<T>(checked(static_cast<Plain<X>>(given)))) {}

  operator const T&() const { return value_; }

 private:
  template <class X>
  static X checked(X given) {
    if constexpr (Floating<X> && HostInteger<T>) {
      using Limits = std::numeric_limits<T>;
      const auto number = static_cast<double>(given);
      const bool fits =
          number >= static_cast<double>(Limits::min()) && number < static_cast<double>(Limits::max()) + 1;
      if (!fits) refuse_initial(number);
    }
    require_in_range<T>(given, [] { return ArgumentName{"reduce", "initial"}; });
    return given;
  }

  T value_{};
};

template <class T>
struct InitialType : std::type_identity<T> {};
template <Number T>
struct InitialType<T> : std::type_identity<InitialNumber<T>> {};

/// The parameter that takes the initial value for an output, or a target, `X`.
template <class X>
using InitialFor = typename InitialType<ElementOf<X>>::type;

/// Throws unless `what`, as in "the output of sum", has `wanted` elements.
void require_size(const char* what, std::size_t size, std::size_t wanted);

/// Throws if `length` is 0, since `name`, such as "max", then has no result.
void require_elements(const char* name, std::size_t length);

/// Throws that `name` has found only NaNs, if `found` is one.
void require_number(double found, const char* name);

/// The memory that a kernel writes for `target`: the target itself, or scratch that is copied to it later.
class StagedOutput {
 public:
  StagedOutput(const Queue& queue, Region target, bool uses_scratch);
  /// Uses scratch if writing `target` would change what the call reads.
  StagedOutput(const Call& call, const Region& target, Reach reach)
      : StagedOutput(call.queue(), target, call.conflicts_with(target, reach)) {}

  [[nodiscard]] const Region& target() const { return target_; }
  [[nodiscard]] const Region& region() const { return copy_ ? *copy_ : target_; }
  /// Before a launch that reads the output, or leaves some of it as it is.
  void prepare() const;
  /// After the launch.
  void commit() const;

 private:
  Region target_;
  std::optional<Region> copy_;
};

/// Waits for the one element that `write(region)` sets.
template <class T, class Write>
T read_result(const Queue& queue, const Write& write) {
  const Region result = scratch_region(queue, 1, sizeof(T));
  write(result);
  T value{};
  result.read(&value, 1);
  return value;
}

}  // namespace kiln::detail::algo
