// Schedule, the list of steps that compute one element of a statement.
#pragma once

#include <cstdint>
#include <forward_list>
#include <limits>
#include <tuple>
#include <vector>

#include "array/term_node.hpp"

namespace kiln::detail::lazy {

/// Every launch builds a schedule. It adds the terms' arguments to a call, and to the call's key everything
/// that `Evaluation` will read of the steps.
class Schedule {
 public:
  using Index = std::uint32_t;
  static constexpr Index none = std::numeric_limits<Index>::max();
  /// The first step, which gives the indices of the element being computed.
  static constexpr Index root = 0;

  struct Step {
    enum class Kind : std::uint8_t {
      // These give indices.
      start,
      move,    // links: the slots of each axis' step and offset, or none where they are baked in
      gather,  // links: the steps of the indices
      loop,    // runs through the elements of an inline reduction
      // These give values.
      load,   // links: the array's slot; unless `has_own_layout`, the slots of its origin and of each stride,
              // or none
      value,  // links: its slot
      count,
      apply,   // links: the steps of the operands
      edge,    // links: the steps of the values inside and outside
      reduce,  // links: the step of the operand; for an inline one, `index_step` is its loop
      store,   // links: as for `load`, after the step of the value
    };

    Kind kind = Kind::start;
    bool is_own = false;  ///< For memory: whether it is dense, and touched at the element's own index.
    bool has_own_layout = false;  ///< Whether it is dense, and has the shape of the statement.
    Index index_step = root;      ///< The step that gives the indices.
    Index first_link = 0;
    Index extents = none;  ///< For indices: the first of the slots of their extents, once those are needed.
    const TermNode* node = nullptr;

    [[nodiscard]] bool is_access() const { return kind == Kind::load || kind == Kind::store; }
    /// Whether it reduces the rows of the kernel, which then provides its value.
    [[nodiscard]] bool reduces_rows() const { return kind == Kind::reduce && index_step == root; }
    [[nodiscard]] bool has_edges() const {
      return kind == Kind::move && std::get<Reindexed>(node->what).edge != EdgeMode::none;
    }
  };

  /// The shifts of a stencil are baked in up to this size, so that neighbouring elements can share loads.
  static constexpr std::int64_t baked_shift = 2;

  /// Inline reductions of up to this many elements are unrolled.
  static constexpr std::size_t baked_length = 4;

  /// The terms must outlive it. Once the arguments pass `budget` bytes, it stops and `overflows`.
  /// Kernels that go `by_rows` count the elements of each dimension apart, and never all of them.
  Schedule(Call& call, const TermShape& shape, std::size_t budget, bool by_rows = false);

  /// From now on, equal numbers share an argument, and so do the arrays of one buffer. That saves room, but
  /// costs vector accesses, and a build whenever other numbers are equal.
  void share_arguments() { shares_arguments_ = true; }

  /// Returns the step that holds the term's element.
  Index add(const Term& term);
  /// Later terms that read the same elements get `value`. The stores follow all loads. In a kernel that goes
  /// by rows, a target of another shape than the schedule's has an element for each row.
  void add_store(const Term& target, Index value);
  /// Notes memory that is written after all elements are done, and so too late for later terms to read it.
  void add_result(const Region& result);
  /// Completes the arguments and the key. It comes last.
  void finish();

  [[nodiscard]] bool overflows() const { return overflows_; }
  /// Whether a store could change what the work on another element touches, or a result is read too early.
  [[nodiscard]] bool has_hazard() const;

  /// Whether the steps need more than the element's position in row-major order.
  [[nodiscard]] bool needs_indices() const { return by_rows_ || (needs_indices_ && shape_.rank > 1); }
  /// Whether positions are computed in 32 bits, which is much faster on a GPU.
  [[nodiscard]] bool is_narrow() const { return is_narrow_; }
  /// Whether unrolling would gain nothing, and cost registers and time in the compiler.
  [[nodiscard]] bool is_long() const { return steps_.size() >= 48 || call_.has_long_function(); }
  [[nodiscard]] const TermShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const Step> steps() const { return {steps_.begin(), steps_.size()}; }
  [[nodiscard]] const Index* links(const Step& step) const { return links_.begin() + step.first_link; }
  /// The steps whose values a step uses, apart from its `index_step`.
  [[nodiscard]] std::span<const Index> operands(const Step& step) const;

 private:
  using Kind = Step::Kind;
  using Links = algo::ShortList<Index, 16>;

  struct Visit {
    const TermNode* node;
    Index index_step;
    Index step;
  };

  Index visit(const Term& term, Index index_step);
  Index add(const TermNode& node, const Stored& stored, Index index_step);
  Index add(const TermNode& node, const HostValue& value, Index index_step);
  Index add(const TermNode& node, const Iota& iota, Index index_step);
  Index add(const TermNode& node, const Applied& applied, Index index_step);
  Index add(const TermNode& node, const Reindexed& reindexed, Index index_step);
  Index add(const TermNode& node, const Gathered& gathered, Index index_step);
  Index add(const TermNode& node, const Reduced& reduced, Index index_step);
  [[noreturn]] static Index add(const TermNode& node, const Deferred& deferred, Index index_step);

  /// The function takes `operands` values, of the types of the node's operands; the last of those repeats.
  void add_to_key(const Applied& applied, const TermNode& node, std::size_t operands);
  Index push(const Step& step, std::span<const Index> links);
  /// A store if it has a `value`, and else a load.
  Index push_access(const TermNode& node, Index index_step, Index value = none);
  /// Sets the slots of the origin and the strides.
  void set_layout(const TermNode& node, std::span<Index> slots);
  /// The memory from the start of an array's buffer to its end, or further.
  const Region& whole_buffer(const TermNode& node);
  Index add_value(const ElementType& type, std::string_view bytes, FunctionRef<Index()> add_new);
  void add_to_key(std::uint64_t number);
  Index add_integer(std::int64_t value, const char* name);
  void need_extents(Index index_step);

  Call& call_;
  TermShape shape_;
  std::size_t budget_;
  std::size_t argument_bytes_ = 0;
  int guards_ = 0;  // The operations that may guard the term being visited.
  algo::ShortList<Step, 32> steps_;
  algo::ShortList<Index, 64> links_;
  algo::ShortList<Visit, 8> visits_;
  algo::ShortList<const Region*, 4> results_;
  algo::ShortList<std::uint64_t, 16> key_words_;  // For the key, which is hashed and compared at each launch.
  std::uint64_t open_word_ = 1;
  std::forward_list<Region> buffers_;
  std::vector<std::tuple<const ElementType*, std::string, Index>> shared_values_;
  bool shares_arguments_ = false;
  bool reads_result_ = false;
  bool needs_indices_ = false;
  bool overflows_ = false;
  bool by_rows_;
  bool is_narrow_;
};

/// How far a load moves in memory with each of the element's own indices. For a gather that is unknown: 0.
PerDimension<double> strides_at_root(const Schedule& schedule, const Schedule::Step& load);

}  // namespace kiln::detail::lazy
