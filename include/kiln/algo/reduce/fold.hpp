// Runs several commutative reductions in one pass over the elements.
#pragma once

#include <kiln/algo/reduce/pairwise.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/group/work_group.hpp>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

namespace kiln::detail::algo {

/// A work-item's running totals of one reduction, while the kernel is recorded.
class Totals {
 public:
  Totals() = default;
  Totals(const Totals&) = delete;
  Totals& operator=(const Totals&) = delete;
  virtual ~Totals() = default;

  // A chain is one running total. With several, successive operations need not wait for each other.
  virtual void clear(const Val<int>& chain) = 0;
  virtual void merge(const Val<int>& chain, const Val<int>& other) = 0;
  virtual void take_first_chain() = 0;

  /// If `is_pairwise`, moves the total to a `Pairwise` and starts it again.
  virtual void push_subtotal() = 0;
  /// Combines the total with all subtotals in the `Pairwise`.
  virtual void add_subtotals() = 0;
  [[nodiscard]] virtual bool is_pairwise() const = 0;

  /// Leaves the whole group's total in each work-item.
  virtual void reduce_in_group() = 0;
  /// The total in words of 32 bits, which are at most the reducer's `words`.
  [[nodiscard]] virtual std::vector<Val<std::uint32_t>> words() const = 0;
  /// Combines the total with another, whose words `next` gives in turn.
  virtual void add_words(FunctionRef<Val<std::uint32_t>()> next) = 0;
  virtual void restart() = 0;
  virtual void write_result() const = 0;
};

/// One reduction of a `fold`, with its types erased.
class Reducer {
 public:
  /// Adds its arguments.
  virtual void bind(Call& call) = 0;
  [[nodiscard]] virtual std::unique_ptr<Totals> start(Frame& frame, int chains, bool is_long) const = 0;

  std::size_t element_bytes;  ///< Of an input element. It decides how many to load at once.
  std::size_t words;
  const Region* result;

 protected:
  Reducer(std::size_t bytes, std::size_t word_count, const Region& target)
      : element_bytes(bytes), words(word_count), result(&target) {}
  Reducer(const Reducer&) = default;
  Reducer& operator=(const Reducer&) = default;
  ~Reducer() = default;
};

using AllTotals = std::span<const std::unique_ptr<Totals>>;

/// The untyped core of `fold`. `visit` adds an element's values to the given chain of each total.
void run_fold(Call& call, std::size_t size, std::span<Reducer* const> reducers,
              FunctionRef<void(const At&, AllTotals, const Val<int>&)> visit);

template <class T, class Result>
class TotalsOf final : public Totals {
 public:
  TotalsOf(Frame& frame, const Combine<T>& op, ValueSlot<T> identity, ArraySlot<Result> result, int chains,
           bool is_long)
      : k_(frame.builder()),
        op_(op),
        identity_(frame.value(identity)),
        result_(frame.write(result)),
        chains_(k_.array<T>(static_cast<std::size_t>(chains), "chains")),
        total_(k_.var(identity_, "total")) {
    if (is_long && op.rounds()) subtotals_.emplace(k_, op);
  }

  template <class X>
  void add(const Val<int>& chain, const Val<X>& value) {
    chains_[chain] = op_(k_, chains_[chain], as<T>(value));
  }

  void clear(const Val<int>& chain) override { chains_[chain] = identity_; }
  void merge(const Val<int>& chain, const Val<int>& other) override { add(chain, chains_[other]); }
  void take_first_chain() override { total_ = chains_[0]; }

  void push_subtotal() override {
    if (!subtotals_) return;
    subtotals_->push({&total_, 1});
    restart();
  }

  void add_subtotals() override {
    if (!subtotals_) return;
    subtotals_->prepend_all({&total_, 1});
    subtotals_->clear();
  }

  [[nodiscard]] bool is_pairwise() const override { return subtotals_.has_value(); }
  void reduce_in_group() override { total_ = WorkGroup(k_).reduce(total_, op_); }

  [[nodiscard]] std::vector<Val<std::uint32_t>> words() const override {
    std::vector<Val<std::uint32_t>> words;
    auto copy = k_.var(total_);
    collective::move_words(copy, [&](const Val<std::uint32_t>& word) { return words.emplace_back(word); });
    return words;
  }

  void add_words(FunctionRef<Val<std::uint32_t>()> next) override {
    auto other = k_.var(identity_);
    collective::move_words(other, [&](const Val<std::uint32_t>& /*word*/) { return next(); });
    total_ = op_(k_, total_, other);
  }

  void restart() override { total_ = identity_; }
  void write_result() const override { result_[0] = result_of<Result>(k_, total_); }

 private:
  Builder& k_;
  Combine<T> op_;
  Val<T> identity_;
  Span<Result> result_;
  Private<T> chains_;
  Val<T> total_;
  std::optional<Pairwise<T>> subtotals_;
};

template <class T, class Op>
class Reduction final : public Reducer {
 public:
  using value_type = T;
  using Total = Accumulator<T, Op>;
  using Running = TotalsOf<Total, T>;

  Reduction(const Op& op, const T& identity, const Region& target, std::size_t read_bytes)
      : Reducer(read_bytes, word_bound<Total>, target), op_(op), identity_(accumulator_of<Total>(identity)) {}

  void bind(Call& call) override {
    Combine<Total>(op_).add_to_key(call);
    identity_slot_ = call.value(identity_, "identity");
    result_slot_ = call.write<T>(*result, Reach::anywhere, "result");
  }

  [[nodiscard]] std::unique_ptr<Totals> start(Frame& frame, int chains, bool is_long) const override {
    // nvcc fails to instantiate std::make_unique here.
    return std::unique_ptr<Totals>(
        new Running(frame, Combine<Total>(op_), identity_slot_, result_slot_, chains, is_long));
  }

 private:
  Op op_;
  Total identity_;
  ValueSlot<Total> identity_slot_;
  ArraySlot<T> result_slot_;
};

/// `op` must commute. `result` is one element, which is borrowed, and written after all reads of the launch.
template <class T, class Op>
Reduction<T, Op> reduction(const Op& op, const T& identity, const Region& result,
                           std::size_t read_bytes = sizeof(T)) {
  return {op, identity, result, read_bytes};
}

/// Several reductions in one pass. `body(at)` is called once for each element, may store, and returns a
/// tuple with a value for each reduction. That may be optional, if one lane of a run stands for the others.
template <class Body, class... Reductions>
void fold(Call& call, std::size_t size, const Body& body, Reductions... reductions) {
  call.key_type<Body>();
  const std::array<Reducer*, sizeof...(Reductions)> reducers{&reductions...};
  run_fold(call, size, reducers, [&](const At& at, AllTotals totals, const Val<int>& chain) {
    const std::optional values = body(at);
    if (!values) return;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (static_cast<typename Reductions::Running&>(*totals[I]).add(chain, std::get<I>(*values)), ...);
    }(std::index_sequence_for<Reductions...>());
  });
}

}  // namespace kiln::detail::algo
