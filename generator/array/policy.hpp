// The policy of an array statement.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/policy.hpp>

namespace kiln::detail::lazy {

/// How a statement's work-items reach memory. Each form has records of its own.
enum class ElementwiseForm : std::uint8_t {
  contiguous,  ///< All arrays are dense, and touched at the element's own position.
  indexed,     ///< Some have strides, or are shifted, broadcast or gathered.
  transposed,  ///< Some run across the target's rows, and go through tiles in local memory.
};

/// All three are powers of two.
struct ElementwisePolicy {
  int group = 1;   ///< Work-items in a group.
  int bytes = 16;  ///< Of one run of neighbouring elements; if transposed, of a tile's side.
  int runs = 1;    ///< Runs that a work-item loads before it stores; in a group of 1, blocks of 256.

  friend bool operator==(const ElementwisePolicy&, const ElementwisePolicy&) = default;
};

[[nodiscard]] ElementwisePolicy default_elementwise_policy(const Device& device, ElementwiseForm form);

/// The closest record's values, or else defaults, reduced to what the call can launch. `size` is not 0.
[[nodiscard]] ElementwisePolicy elementwise_policy(const Call& call, ElementwiseForm form, std::size_t size);

}  // namespace kiln::detail::lazy

BOOST_HANA_ADAPT_STRUCT(kiln::detail::lazy::ElementwisePolicy, group, bytes, runs);
