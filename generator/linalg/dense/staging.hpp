// Moves a group's small matrices between global and local memory, so that neighbours touch neighbouring
// elements.
#pragma once

#include "linalg/dense/arguments.hpp"

namespace kiln::detail::linalg::dense {

/// Whether one work-item holds a whole matrix in its registers.
template <class T>
bool fits_one_item(const Target& target, int n) {
  const int registers = std::min(element_registers(target), 128);
  // AMD's compiler spills registers for larger ones.
  const int most = target.kind == DeviceKind::gpu && target.vendor == Vendor::amd ? 5 : 8;
  return n <= std::min(registers / 8, most) && n * n * words_of<T> <= registers;
}

/// What a `Staging` bakes into its kernel.
struct StagingPlan {
  int n;
  int group;
  int matrices;  ///< In a group.
  bool only_lower;
  bool by_columns;  ///< Whether a column's elements lie closer than a row's.
  bool is_packed;   ///< Whether they follow each other with no gap, in that order.

  template <class T>
  StagingPlan(Call& call, const Batch<T>& a, Method method, int items, int lanes)
      : n(rows_of(a)),
        group(items),
        matrices(items / lanes),
        only_lower(method == Method::cholesky),
        by_columns(std::abs(a.stride(1)) < std::abs(a.stride(2))),
        is_packed(a.stride(by_columns ? 1 : 2) == 1 && a.stride(by_columns ? 2 : 1) == n &&
                  a.stride(0) == n * n) {
    call.key(n, group, matrices, only_lower, by_columns, is_packed);
  }
};

/// The matrices of one group, in local memory. `T` is const if they are only loaded.
template <class T>
class Staging {
  using Element = std::remove_const_t<T>;

 public:
  /// Loads them, and waits. What is beyond the batch or not to be read becomes zero.
  Staging(Frame& f, const BatchSlot<T>& batch, const StagingPlan& plan)
      : k_(f.builder()),
        plan_(plan),
        // An odd distance between the work-items' elements keeps them in different banks.
        row_pitch_(plan.matrices == plan.group ? plan.n : plan.n | 1),
        matrix_pitch_(plan.matrices == plan.group ? (plan.n * plan.n) | 1 : plan.n * row_pitch_),
        tile_(k_.local<Element>(
            static_cast<std::size_t>(plan.matrices) * static_cast<std::size_t>(matrix_pitch_), "tile")),
        first_(batch.at(f, k_.group_id(0) * static_cast<std::size_t>(plan.matrices))),
        matrix_stride_(batch.matrix_stride(f)),
        elements_(
            k_.var(cast<int>(min(batch.count(f) - k_.group_id(0) * static_cast<std::size_t>(plan.matrices),
                                 static_cast<std::size_t>(plan.matrices))) *
                       (plan.n * plan.n),
                   "elements")) {
    // All loads start before any is waited for.
    const Registers<Element> loaded(k_, turns(), [&](int turn) {
      const Place at = place(turn);
      return select(at.is_moved, in_batch(at), Val<Element>());
    });
    for (int turn = 0; turn < turns(); ++turn) {
      const Place at = place(turn);
      const auto keep = [&] { (*this)(at.matrix, at.row, at.column) = loaded[turn]; };
      if ((turn + 1) * plan.group <= size()) {
        keep();
      } else {
        k_.if_(at.index < size(), keep);
      }
    }
    k_.barrier();
  }

  Val<Element>& operator()(const Val<int>& matrix, const Val<int>& row, const Val<int>& column) const {
    return tile_[matrix * matrix_pitch_ + row * row_pitch_ + column];
  }

  /// Waits, and stores the matrices. Each row comes from the one that `source(matrix, row)` names.
  void store(const auto& source) const {
    k_.barrier();
    for (int turn = 0; turn < turns(); ++turn) {
      const Place at = place(turn);
      k_.if_(at.is_moved, [&] { in_batch(at) = (*this)(at.matrix, source(at.matrix, at.row), at.column); });
    }
  }

 private:
  struct Place {
    Val<int> index, matrix, row, column;
    Val<bool> is_moved;
  };

  [[nodiscard]] int size() const { return plan_.matrices * plan_.n * plan_.n; }
  [[nodiscard]] int turns() const { return parts_of(size(), plan_.group); }

  [[nodiscard]] Place place(int turn) const {
    const int n = plan_.n;
    const Val<int> index = (k_.local_id<int>(0) & (plan_.group - 1)) + turn * plan_.group;
    const Val<int> line = index / n, matrix = plan_.matrices == 1 ? Val<int>(0) : index / (n * n);
    const Val<int> slow = line - matrix * n, fast = index - line * n;
    const Val<int> row = plan_.by_columns ? fast : slow, column = plan_.by_columns ? slow : fast;
    const Val<bool> exists = index < (plan_.matrices == 1 ? Val<int>(n * n) : elements_);
    return {index, matrix, row, column, plan_.only_lower ? exists && column <= row : exists};
  }

  [[nodiscard]] auto& in_batch(const Place& at) const {
    if (plan_.is_packed) return first_.first[at.index];
    return first_
        .first[at.matrix * matrix_stride_ + at.row * first_.row_stride + at.column * first_.column_stride];
  }

  Builder& k_;
  StagingPlan plan_;
  int row_pitch_, matrix_pitch_;
  Local<Element> tile_;
  InMemory<T> first_;  ///< The group's first matrix.
  Val<std::int64_t> matrix_stride_;
  Val<int> elements_;  ///< Of the group's matrices that exist.
};

/// The group of a kernel with a work-item for each matrix. A CPU's is small, so that few matrices use all
/// cores.
template <class T>
int item_group(const Call& call, int n) {
  return group_up_to(call, is_cpu(call) ? 8 : n * n * words_of<T> > 32 ? 32 : n > 2 ? 64 : 128);
}

/// The row-major elements of a matrix, of which Cholesky's method reads only the lower triangle.
template <class T>
Registers<T> load_matrix_of(Builder& k, Method method, int n, const auto& element) {
  return {k, n * n,
          [&](int e) { return method == Method::lu || e % n <= e / n ? element(e / n, e % n) : Val<T>(); }};
}

}  // namespace kiln::detail::linalg::dense
