#pragma once

#include <kiln/algo/call.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kiln::detail::algo {

/// How a statement's work-items reach memory. Each form has records of its own.
enum class ElementwiseForm : std::uint8_t {
  contiguous,  ///< All arrays are dense, and touched at the element's own position.
  indexed,     ///< Some have strides, or are shifted, broadcast or gathered.
  transposed,  ///< Some run across the target's rows, and go through tiles in local memory.
};

/// The name of a form's records, whose shape is a number of elements.
std::string_view record_name(ElementwiseForm form);

/// All three are powers of two.
struct ElementwisePolicy {
  int group = 1;   ///< Work-items in a group.
  int bytes = 16;  ///< Of one run of neighbouring elements; if transposed, of a tile's side.
  int runs = 1;    ///< What a work-item loads before it stores any of it; if alone, blocks of 256 elements.

  friend bool operator==(const ElementwisePolicy&, const ElementwisePolicy&) = default;
};

[[nodiscard]] ElementwisePolicy default_elementwise_policy(const Device& device, ElementwiseForm form);

/// One queue's policies. Records are searched once for each doubling of the size, since that takes a fifth
/// of a statement's time on the host. Thread-safe.
class ElementwisePolicies {
 public:
  /// Borrows `queue`.
  explicit ElementwisePolicies(const Queue& queue) : queue_(queue) {}

  /// The nearest record's values, or else defaults, cut down to what the device can run. `size` is not 0.
  [[nodiscard]] ElementwisePolicy of(ElementwiseForm form, std::size_t size);
  /// For tuning and tests: takes the place of records at every size.
  void pin(ElementwiseForm form, const ElementwisePolicy& policy);

 private:
  const Queue& queue_;
  // A byte for each logarithm. It is 0 until it is known.
  std::array<std::array<std::atomic<std::uint32_t>, 64>, 3> packed_{};
};

/// The policy of the call's queue, with groups no larger than the call can launch.
[[nodiscard]] ElementwisePolicy elementwise_policy(const Call& call, ElementwiseForm form, std::size_t size);

}  // namespace kiln::detail::algo
