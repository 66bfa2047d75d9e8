#pragma once

#include <cstdint>
#include <limits>

#include "array/term_node.hpp"

namespace kiln::detail::lazy {

/// Terms as the steps that compute one element. It is made for each launch: it adds the terms' arguments to a
/// call, and to its key all that `Evaluation` will read of the steps.
class Schedule {
 public:
  using Index = std::uint32_t;
  static constexpr Index none = std::numeric_limits<Index>::max();
  /// The step whose indices are those of the element itself.
  static constexpr Index home = 0;

  struct Task {
    enum class Kind : std::uint8_t {
      // These give indices.
      start,
      move,    // links: the slots of each axis' step and offset, or none
      gather,  // links: the steps of the indices
      // These give values.
      load,   // links: the array's slot; unless `is_own`, the slots of its origin and of each stride, or none
      value,  // links: its slot
      count,
      apply,  // links: the steps of the operands
      edge,   // links: the steps of the values inside and outside
      store,  // links: as for `load`, after the step of the value
    };

    Kind kind = Kind::start;
    bool is_own = false;  ///< For memory: whether it is dense, and touched at the element's own index.
    Index place = home;   ///< The step that gives the indices.
    Index first_link = 0;
    Index extents = none;  ///< For indices: the first of the slots of their extents, once those are needed.
    const TermNode* node = nullptr;
  };

  /// The terms must outlive it. Once the arguments pass `budget` bytes, it stops and `overflows`.
  Schedule(Call& call, const TermShape& shape, std::size_t budget);

  /// Returns the step that holds the term's element.
  Index add(const Term& term);
  /// Later terms that read the same elements get `value`. The stores follow all loads.
  void add_store(const Term& target, Index value);
  /// Notes memory that is written after all elements are done, and so too late for later terms to read it.
  void add_result(const Region& result);
  /// Completes the arguments and the key. It comes last.
  void finish();

  [[nodiscard]] bool overflows() const { return overflows_; }
  /// Whether a store could change what the work on another element touches, or a result is read too early.
  [[nodiscard]] bool has_hazard() const;

  /// Whether the steps need more than the element's position in row-major order.
  [[nodiscard]] bool needs_indices() const { return needs_indices_ && shape_.rank > 1; }
  /// Whether unrolling would gain nothing, and cost registers and time in the compiler.
  [[nodiscard]] bool is_long() const { return steps_.size() >= 48; }
  [[nodiscard]] const TermShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const Task> steps() const { return {steps_.begin(), steps_.size()}; }
  [[nodiscard]] const Index* links(const Task& step) const { return links_.begin() + step.first_link; }

 private:
  using Kind = Task::Kind;
  using Links = algo::ShortList<Index, 16>;

  struct Visit {
    const TermNode* node;
    Index place;
    Index step;
  };

  Index visit(const Term& term, Index place);
  Index add(const TermNode& node, const Stored& stored, Index place);
  Index add(const TermNode& node, const HostValue& value, Index place);
  Index add(const TermNode& node, const Counting& counting, Index place);
  Index add(const TermNode& node, const Applied& applied, Index place);
  Index add(const TermNode& node, const Moved& moved, Index place);
  Index add(const TermNode& node, const Gathered& gathered, Index place);

  Index push(const Task& step, std::span<const Index> links);
  /// A store if it has a `value`, and else a load.
  Index push_access(const TermNode& node, Index place, Index value = none);
  /// Sets the slots of the origin and the strides.
  void set_layout(const TermNode& node, std::span<Index> slots);
  void note(std::uint64_t number);
  Index add_integer(std::int64_t value, const char* name);
  void need_extents(Index place);

  Call& call_;
  TermShape shape_;
  std::size_t budget_;
  std::size_t weight_ = 0;
  int guards_ = 0;  // The operations that may guard the term being visited.
  algo::ShortList<Task, 32> steps_;
  algo::ShortList<Index, 64> links_;
  algo::ShortList<Visit, 8> visits_;
  algo::ShortList<const Region*, 4> results_;
  algo::ShortList<std::uint64_t, 16> notes_;  // For the key, which is hashed and compared at each launch.
  std::uint64_t open_note_ = 1;
  bool reads_result_ = false;
  bool needs_indices_ = false;
  bool overflows_ = false;
};

}  // namespace kiln::detail::lazy
