// Loads, scans and stores a tile.
#pragma once

#include <kiln/algo/reduce/combine.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/scan/policy.hpp>
#include <kiln/group/work_group.hpp>

#include <vector>

namespace kiln::detail::algo {

/// What a scan reads, how it combines, and what it does with each result.
template <class T>
struct ScanSpec {
  InputSlot<T> load;
  Combine<T> op;
  FunctionRef<void(const At&, const Val<T>&)> emit;
  const T* initial = nullptr;  ///< Null for an inclusive scan.
  ScanInput input{};
  bool is_op_in_key = false;  ///< Whether the call's key already decides what `op` records.
};

/// Earlier elements combined. There may be none, since an operator need not have a neutral element.
template <class T>
struct OptionalPrefix {
  Val<T> value;
  Val<bool> exists;

  [[nodiscard]] Val<T> then(Builder& k, const Combine<T>& op, const Val<T>& later) const {
    return collective::combine_if(k, exists, op, value, later);
  }

  [[nodiscard]] OptionalPrefix then(Builder& k, const Combine<T>& op, const OptionalPrefix& later) const {
    auto both = k.var(value);
    k.if_(later.exists, [&] { both = then(k, op, later.value); });
    return {both, exists || later.exists};
  }
};

/// A work-item's share of a tile: `rows` runs of `width` elements, each scanned by itself.
template <class T>
class ScanShare {
 public:
  /// Row `r` starts at `first + r * pitch`. In a tile that is not whole, the last element fills the rest.
  ScanShare(Frame& frame, const ScanSpec<T>& spec, const Val<std::size_t>& first, std::size_t pitch, int rows,
            int width, const Val<std::size_t>& size, const Val<bool>& is_whole)
      : frame_(frame),
        k_(frame.builder()),
        spec_(spec),
        first_(first),
        size_(size),
        is_whole_(is_whole),
        pitch_(pitch),
        rows_(rows),
        width_(width) {
    own_.reserve(position(rows, 0));
    while (own_.size() < position(rows, 0)) own_.push_back(k_.var(Val<T>()));
    const auto load_runs = [&] { each_run([&](const At& at, Val<T>& own) { own = spec.load(at); }); };
    k_.if_(is_whole, load_runs).else_([&] {
      if (spec.input.is_marked) return load_ragged();
      each_index([&](const Val<std::size_t>& index, Val<T>& own) {
        own = frame.load(spec.load, kiln::min(index, size - 1U));
      });
    });
    for (int row = 0; row < rows; ++row) {
      for (int lane = 1; lane < width; ++lane)
        own(row, lane) = spec.op(k_, own(row, lane - 1), own(row, lane));
    }
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] const Val<T>& total(int row) const { return own_[position(row, width_ - 1)]; }

  /// Turns a row into its results.
  void finish(int row, const OptionalPrefix<T>& earlier) {
    if (spec_.initial != nullptr) {
      for (int lane = width_ - 1; lane > 0; --lane)
        own(row, lane) = spec_.op(k_, earlier.value, own(row, lane - 1));
      own(row, 0) = earlier.value;
      return;
    }
    k_.if_(earlier.exists, [&] {
      for (int lane = 0; lane < width_; ++lane) own(row, lane) = spec_.op(k_, earlier.value, own(row, lane));
    });
  }

  void emit() {
    if (spec_.input.is_marked) return emit_ragged();
    k_.if_(is_whole_, [&] { each_run(spec_.emit); }).else_([&] {
      each_index([&](const Val<std::size_t>& index, const Val<T>& own) {
        k_.if_(index < size_, [&] { emit_one(index, own); });
      });
    });
  }

 private:
  [[nodiscard]] std::size_t position(int row, int lane) const {
    return static_cast<std::size_t>(row) * static_cast<std::size_t>(width_) + static_cast<std::size_t>(lane);
  }
  [[nodiscard]] Val<T>& own(int row, int lane) { return own_[position(row, lane)]; }
  [[nodiscard]] Val<std::size_t> index(int row, int lane) const {
    return first_ + (static_cast<std::size_t>(row) * pitch_ + static_cast<std::size_t>(lane));
  }

  // A marked element takes several loads, and a last tile that made them one by one would need half as many
  // registers again as a whole one. So it too moves in runs, but for the one run that the end cuts short.
  [[nodiscard]] Val<std::size_t> ragged_start() const {
    return size_ & ~static_cast<std::size_t>(width_ - 1);
  }

  void load_ragged() {
    const auto ragged = k_.var(ragged_start(), "ragged");
    for (int lane = 0; lane < width_; ++lane) {
      const auto index = kiln::min(ragged + static_cast<std::size_t>(lane), size_ - 1U);
      const Val<T> element = k_.var(frame_.load(spec_.load, index));
      for (int row = 0; row < rows_; ++row) own(row, lane) = element;
    }
    const auto reach = reach_of_whole_runs();
    k_.if_(ragged != 0U, [&] {
      for (int row = 0; row < rows_; ++row) {
        Run run(frame_, k_.var(kiln::min(index(row, 0), ragged - static_cast<std::size_t>(width_))), width_);
        for (int lane = 0; lane < width_; ++lane) {
          const Val<T> element = k_.var(spec_.load(At{run, lane}));
          own(row, lane) = select(is_whole_run(row, reach), element, own(row, lane));
        }
      }
    });
  }

  void emit_ragged() {
    const auto ragged = k_.var(ragged_start(), "ragged");
    k_.if_(!is_whole_, [&] {
      for (int lane = 0; lane + 1 < width_; ++lane) {
        auto result = k_.var(own(0, lane), "result");
        auto is_own = k_.var(first_ == ragged, "is_own");
        for (int row = 1; row < rows_; ++row) {
          result = select(index(row, 0) == ragged, own(row, lane), result);
          is_own = is_own || index(row, 0) == ragged;
        }
        const auto place = ragged + static_cast<std::size_t>(lane);
        k_.if_(is_own && place < size_, [&] { emit_one(place, result); });
      }
    });
    const auto reach = reach_of_whole_runs();
    for (int row = 0; row < rows_; ++row)
      k_.if_(is_whole_run(row, reach), [&] { visit_run(row, spec_.emit); });
  }

  // From the share's first element, in 32 bits.
  [[nodiscard]] Val<unsigned> reach_of_whole_runs() const {
    const auto left = kiln::max(ragged_start(), first_) - first_;
    return k_.var(cast<unsigned>(kiln::min(left, static_cast<std::size_t>(rows_) * pitch_ + 1)), "reach");
  }
  [[nodiscard]] Val<bool> is_whole_run(int row, const Val<unsigned>& reach) const {
    return static_cast<unsigned>(static_cast<std::size_t>(row) * pitch_) < reach;
  }

  void visit_run(int row, FunctionRef<void(const At&, Val<T>&)> visit) {
    Run run(frame_, index(row, 0), width_);
    for (int lane = 0; lane < width_; ++lane) visit(At{run, lane}, own(row, lane));
    run.flush();
  }

  void emit_one(const Val<std::size_t>& index, const Val<T>& result) const {
    Run run(frame_, index, 1);
    spec_.emit(At{run}, result);
    run.flush();
  }

  void each_run(FunctionRef<void(const At&, Val<T>&)> visit) {
    for (int row = 0; row < rows_; ++row) visit_run(row, visit);
  }

  void each_index(FunctionRef<void(const Val<std::size_t>&, Val<T>&)> visit) {
    for (int row = 0; row < rows_; ++row) {
      for (int lane = 0; lane < width_; ++lane) visit(index(row, lane), own(row, lane));
    }
  }

  Frame& frame_;
  Builder& k_;
  const ScanSpec<T>& spec_;
  Val<std::size_t> first_;
  Val<std::size_t> size_;
  Val<bool> is_whole_;
  std::size_t pitch_;
  int rows_;
  int width_;
  std::vector<Val<T>> own_;
};

/// Scans the totals of a tile's runs in local memory, where each row of the shares spans the group.
template <class T>
class RunScan {
 public:
  /// The whole group calls it. Each work-item scans as many consecutive totals as a share has rows, and the
  /// last of those then takes in all earlier ones.
  RunScan(Builder& k, const Combine<T>& op, const ScanShare<T>& share)
      : k_(k),
        op_(op),
        group_(k),
        rows_(share.rows()),
        slots_(k.local<T>(static_cast<std::size_t>(padded(rows_ * group_.size())), "runs")) {
    for (int row = 0; row < rows_; ++row) slot(run_in(row)) = share.total(row);
    k.barrier();
    const auto first = group_.index() * rows_;
    auto running = k.var(slot(first));
    for (int i = 1; i < rows_; ++i) {
      running = op(k, running, k.var(slot(first + i)));
      slot(first + i) = running;
    }
    const Val<T> scanned = group_.inclusive_scan(running, op);
    slot(first + (rows_ - 1)) = scanned;
    k.barrier();
  }

  [[nodiscard]] Val<T> total() const { return k_.var(slot(rows_ * group_.size() - 1)); }

  /// Turns the share into its results.
  void finish(ScanShare<T>& share, const OptionalPrefix<T>& before_tile) const {
    const auto before = [&](const Val<int>& run, const Val<bool>& exists) {
      return OptionalPrefix<T>{slot(kiln::max(run - 1, 0)), exists};
    };
    for (int row = 0; row < rows_; ++row) {
      const auto run = run_in(row);
      const auto first = run & -rows_;
      const OptionalPrefix<T> in_tile = before(first, first != 0).then(k_, op_, before(run, run != first));
      share.finish(row, before_tile.then(k_, op_, in_tile));
    }
  }

 private:
  // The gaps keep work-items that read consecutive slots on different banks.
  template <class Index>
  static Index padded(const Index& index) {
    return index + (index >> 5);
  }
  [[nodiscard]] Val<T>& slot(const Val<int>& run) const { return slots_[padded(run)]; }
  [[nodiscard]] Val<int> run_in(int row) const { return row * group_.size() + group_.index(); }

  Builder& k_;
  Combine<T> op_;
  WorkGroup group_;
  int rows_;
  Local<T> slots_;
};

}  // namespace kiln::detail::algo
