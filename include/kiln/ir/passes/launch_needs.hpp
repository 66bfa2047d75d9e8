// The pass that lists what each launch must check of its grid and arguments.
#pragma once

#include <vector>

#include <kiln/ir/node.hpp>
#include <kiln/ir/origin.hpp>

namespace kiln::detail {

class Module;
struct Function;
struct LoweredFunction;

/// What a kernel assumes of its grid and arguments, as far as the host can check that.
struct LaunchNeeds {
  /// A query such as `k.global_id<int>(0)`, whose type is narrower than `size_t`.
  struct NarrowQuery {
    WorkItem item = WorkItem::global_id;
    unsigned dimension = 0;
    std::uint64_t most = 0;
    Origin origin;
  };

  /// One operation of the subscripts' integer arithmetic. Its operands are earlier steps.
  struct Step {
    Op op = Op::constant;
    Scalar scalar = Scalar::i64;
    std::uint8_t left = 0;
    std::uint8_t right = 0;
    std::uint64_t bits = 0;  ///< As for a `Node`; for a parameter, its position in the signature.
    bool operator==(const Step&) const = default;
  };

  /// An element that every work-item touches, with no condition before it.
  struct Subscript {
    std::uint8_t step = 0;
    unsigned parameter = 0;    ///< The pointer's position in the signature, if there is no `length`.
    std::uint64_t length = 0;  ///< Of an array that the kernel declares.
    std::size_t element_bytes = 0;
    bool needs_groups = false;  ///< Whether it depends on the local size.
    Origin origin;
  };

  /// A span or a view whose start is reinterpreted as a vector.
  struct Alignment {
    unsigned parameter = 0;
    std::size_t bytes = 0;
    Origin origin;
  };

  /// Few enough to cost a launch some tens of nanoseconds. Further subscripts go unchecked.
  static constexpr std::size_t step_limit = 24;

  std::vector<NarrowQuery> queries;
  std::vector<Step> steps;
  std::vector<Subscript> subscripts;
  std::vector<Alignment> alignments;
  bool restricts_inputs = false;  ///< Whether no const array may overlap a writable one.

  [[nodiscard]] bool empty() const {
    return queries.empty() && subscripts.empty() && alignments.empty() && !restricts_inputs;
  }
};

/// Adds what `function`, which `body` is lowered from, needs.
void find_launch_needs(const Module& module, const Function& function, const LoweredFunction& body,
                       LaunchNeeds& needs);

}  // namespace kiln::detail
