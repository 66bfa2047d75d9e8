#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/scratch.hpp>

#include <memory>
#include <type_traits>

namespace kiln {

/// What the algorithms write: an array that is not const, or a slice of one.
template <class X>
concept Output = detail::DeviceElements<std::remove_cvref_t<X>> &&
                 std::convertible_to<X&, Slice<typename std::remove_cvref_t<X>::value_type>>;

namespace detail::algo {

template <class X>
using ElementOf = typename std::remove_cvref_t<X>::value_type;

/// Throws unless `what`, as in "the output of sum", has `wanted` elements.
void require_size(const char* what, std::size_t size, std::size_t wanted);

/// Throws if `length` is 0, since `name`, such as "max", then has no result.
void require_elements(const char* name, std::size_t length);

/// Throws that `name` has found only NaNs.
[[noreturn]] void refuse_all_nan(const char* name);

/// Where a kernel writes `target`: there, or in a stand-in if that would disturb what the call reads.
class Destination {
 public:
  Destination(const Call& call, const Region& target, Reach reach);

  [[nodiscard]] const Region& region() const { return stand_in_ ? stand_in_->region() : target_; }
  /// Call it after the launch.
  void commit() const;

 private:
  const Region& target_;
  std::unique_ptr<Scratch> stand_in_;
};

/// Waits for the one element that `write(region)` sets.
template <class T, class Write>
T read_result(const Queue& queue, const Write& write) {
  const Scratch result(queue, 1, sizeof(T));
  write(result.region());
  T value{};
  result.region().read(&value, 1);
  return value;
}

}  // namespace detail::algo
}  // namespace kiln
