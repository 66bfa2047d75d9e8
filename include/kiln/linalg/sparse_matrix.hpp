// SparseMatrix, whose product with a vector is an array expression.
#pragma once

#include <kiln/algo/segmented_reduce.hpp>
#include <kiln/array/fuse.hpp>
#include <kiln/array/indexing.hpp>
#include <kiln/linalg/sparse_product.hpp>

#include <complex>
#include <concepts>
#include <memory>
#include <mutex>
#include <ranges>
#include <string>
#include <vector>

namespace kiln {

/// Options for making a `SparseMatrix`.
struct SparseOptions {
  /// The layout to use if the matrix and the device allow it. `SparseMatrix::layout` tells which was used.
  SparseLayout layout = SparseLayout::automatic;
};

namespace detail::linalg {

/// A contiguous host range, or an array, slice, view or expression.
template <class X>
concept HostOrDevice = Input<X> || std::ranges::contiguous_range<const X>;

template <HostOrDevice X>
auto on_device(const Queue& queue, const X& x) {
  if constexpr (Input<X>) {
    return Expression(x);
  } else {
    return Expression(Array(queue, x));
  }
}

template <class X>
using ElementIn = typename decltype(linalg::on_device(std::declval<Queue>(), std::declval<X>()))::value_type;

template <class X>
concept Integers = HostOrDevice<X> && std::integral<ElementIn<X>> && !std::same_as<ElementIn<X>, bool>;

template <class X, class T>
concept ElementsOf = HostOrDevice<X> && std::same_as<ElementIn<X>, T>;

template <Integers X>
GivenIndices given_indices(const Queue& queue, const X& x) {
  return cast<std::int64_t>(linalg::on_device(queue, x));
}

template <class Stored, class T>
concept Stores = (std::same_as<T, float> && (ShortFloat<Stored> || std::same_as<Stored, float>)) ||
                 (std::same_as<T, double> &&
                  (ShortFloat<Stored> || std::same_as<Stored, float> || std::same_as<Stored, double>)) ||
                 (std::same_as<T, std::complex<double>> && std::same_as<Stored, T>) ||
                 ((std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>) &&
                  std::same_as<Stored, std::complex<float>>);

/// A sparse matrix or expression of Eigen's, or anything else that lists its entries as they do.
template <class M, class T>
concept EigenSparse = std::same_as<typename M::Scalar, T> && requires(const M& matrix) {
  (typename M::InnerIterator(matrix, matrix.outerSize())).col();
  matrix.nonZeros();
};

template <std::integral Count>
std::size_t matrix_extent(Count count) {
  if (std::cmp_less(count, 0))
    throw UsageError("a sparse matrix was given the size " + std::to_string(count) + ", which is negative");
  return static_cast<std::size_t>(count);
}

}  // namespace detail::linalg

/// A sparse matrix of `float`, `double` or `std::complex` on a device, in a layout that suits its pattern.
/// The values are stored as `Stored`, which may be narrower than `T`. Copies are handles to the same matrix.
///
///     SparseMatrix<double> a(queue, 2, 2, {0, 2, 3}, {0, 1, 1}, {4, 1, 3});
///     r = b - a * x;
template <class T, detail::linalg::Stores<T> Stored = T>
class SparseMatrix {
  using Structure = detail::linalg::SparseStructure;
  using Ints = std::vector<std::int64_t>;

 public:
  using value_type = T;  ///< The type of a product's elements.

  /// Copies a matrix in CSR, from host ranges or from the device. Row `r` has the entries from
  /// `row_starts[r]` up to `row_starts[r + 1]`, in any order, and repeats add up. A fault throws a
  /// `UsageError` that names its row.
  template <detail::linalg::Integers Starts = Ints, detail::linalg::Integers Columns = Ints,
            detail::linalg::ElementsOf<T> Values = std::vector<T>>
  SparseMatrix(const Queue& queue, std::integral auto rows, std::integral auto columns,
               const Starts& row_starts, const Columns& column_indices, const Values& values,
               const SparseOptions& options = {})
      : SparseMatrix(made_by(detail::linalg::analyze_rows, queue, rows, columns, row_starts, column_indices,
                             values, options)) {}

  /// Copies a sparse matrix of Eigen's, in either order, compressed or not.
  template <detail::linalg::EigenSparse<T> Matrix>
  SparseMatrix(const Queue& queue, const Matrix& matrix, const SparseOptions& options = {})
      : SparseMatrix(from_eigen(queue, matrix, options)) {}

  /// Copies entries that are given by row, column and value, in any order. Repeats add up.
  template <detail::linalg::Integers Rows = Ints, detail::linalg::Integers Columns = Ints,
            detail::linalg::ElementsOf<T> Values = std::vector<T>>
  [[nodiscard]] static SparseMatrix from_triplets(const Queue& queue, std::integral auto rows,
                                                  std::integral auto columns, const Rows& row_indices,
                                                  const Columns& column_indices, const Values& values,
                                                  const SparseOptions& options = {}) {
    return made_by(detail::linalg::analyze_triplets, queue, rows, columns, row_indices, column_indices,
                   values, options);
  }

  // A move copies the handle, so that no handle is ever empty.
  SparseMatrix(const SparseMatrix&) = default;
  SparseMatrix& operator=(const SparseMatrix&) = default;
  ~SparseMatrix() = default;

  [[nodiscard]] std::size_t rows() const { return pattern().rows; }        ///< How many rows it has.
  [[nodiscard]] std::size_t columns() const { return pattern().columns; }  ///< How many columns it has.
  [[nodiscard]] std::size_t entries() const {
    return pattern().indices.size();
  }  ///< How many, once repeats are merged.
  [[nodiscard]] const Queue& queue() const {
    return side_->values.queue();
  }  ///< The queue that it was made on.
  [[nodiscard]] SparseLayout layout() const { return side_->structure->layout; }  ///< Never `automatic`.

  /// The matrix in CSR, with each row's columns rising and without repeats.
  ///@{
  [[nodiscard]] Slice<const std::uint32_t> row_starts() const { return pattern().starts; }
  [[nodiscard]] Slice<const std::uint32_t> column_indices() const { return pattern().indices; }
  [[nodiscard]] Expression<T> sorted_values() const {
    return cast<T>(gather(side_->values, side_->structure->places));
  }
  ///@}

  /// The main diagonal, with 0 where there is no entry.
  [[nodiscard]] Expression<T> diagonal() const {
    const auto value_of = [](const detail::linalg::Word& number, const Span<const std::uint32_t>& places,
                             const Span<const Stored>& stored) {
      return select(number != 0U, cast<T>(stored[places[number - 1U]]), Val<T>());
    };
    return map(value_of, detail::linalg::diagonal_entries(pattern()), whole(side_->structure->places),
               whole(side_->values));
  }

  /// Gives the same pattern new values, in the order and with the repeats that the matrix was made with.
  /// Handles to it and its transpose, and their expressions, see them.
  template <detail::linalg::ElementsOf<T> Values = std::vector<T>>
  void set_values(const Values& given) {
    if (side_ != &state_->own)
      throw UsageError(
          "set_values was called on a transpose; call it on the matrix itself, which updates both");
    const Expression<T> all = detail::linalg::on_device(queue(), given);
    if (all.size() != pattern().given) {
      throw UsageError("set_values was given " + std::to_string(all.size()) +
                       " values for a sparse matrix that was made from " + std::to_string(pattern().given) +
                       "; give one for each of those, in their order");
    }
    side_->store(all);
    if (state_->transpose.structure) state_->transpose.store(sorted_values());
  }

  /// The transpose, not conjugated. The first call analyzes and stores it, and later ones cost nothing.
  [[nodiscard]] SparseMatrix transposed() const {
    const std::scoped_lock lock(state_->mutex);
    if (!state_->transpose.structure)
      state_->transpose = Side(detail::linalg::analyze_transpose(pattern(), state_->wanted), sorted_values());
    SparseMatrix other = *this;
    other.side_ = side_ == &state_->own ? &state_->transpose : &state_->own;
    return other;
  }

  /// The product with a vector, or with each column of a matrix `x`, as an expression.
  template <Input X>
  Expression<T> operator*(const X& x) const {
    static_assert(std::same_as<typename X::value_type, T>,
                  "kiln: a SparseMatrix<T> multiplies elements of T; write a * cast<T>(x)");
    return detail::linalg::sparse_product<T, Stored>(side_->structure, side_->values, x);
  }

 private:
  /// The matrix or its transpose.
  struct Side {
    Side() = default;
    Side(Structure&& made, const Expression<T>& given)
        : structure(std::make_shared<const Structure>(std::move(made))),
          values(structure->words.queue(), structure->stored) {
      store(given);
    }

    void store(const Expression<T>& given) {
      const detail::linalg::SparsePattern& pattern = structure->pattern;
      Expression<T> sorted = pattern.order.empty() ? given : gather(given, pattern.order);
      if (!pattern.repeats.empty()) {
        const auto sums = make_scratch<T>(values.queue(), pattern.indices.size(), uninitialized);
        segmented_sum(sorted, pattern.repeats, sums);
        sorted = sums;
      }
      if constexpr (!std::same_as<T, Stored>) require_storable(sorted);
      scatter_values(cast<Stored>(sorted));
    }

    void require_storable(const Expression<T>& sorted) const {
      if (sorted.size() == 0) return;
      const auto fault_at = [](const Val<std::size_t>& entry, const Val<T>& value) {
        const Val<T> kept = cast<T>(cast<Stored>(value)), zero;
        // Only a finite number minus itself is 0.
        // NOLINTNEXTLINE(misc-redundant-expression)
        return select((value != zero && kept == zero) || (value - value == zero && kept - kept != zero),
                      entry, SIZE_MAX);
      };
      DeviceScalar<std::size_t> first(values.queue());
      fuse(assign_min(first, map(fault_at, indices(values.queue(), sorted.size()), sorted)));
      if (const std::size_t entry = first.get(); entry != SIZE_MAX)
        detail::linalg::refuse_narrow_entry(structure->pattern, entry);
    }

    // No two entries share a place, so this needs none of the care that `scatter` takes for complex numbers.
    void scatter_values(const Expression<Stored>& sorted) {
      if (sorted.size() == 0) return;
      Call call(values.queue(), "store_entries");
      const auto in = call.input(sorted);
      const auto places = call.read(structure->places, "places");
      const auto out = call.write(values, "values");
      call.launch(grid((sorted.size() + 255) / 256 * 256), [&](Frame& frame) {
        const auto entry = frame.builder().global_id(0);
        const Span<const std::uint32_t> place = frame.read(places);
        frame.builder().if_(entry < place.size(),
                            [&] { frame.write(out)[place[entry]] = frame.load(in, entry); });
      });
    }

    std::shared_ptr<const Structure> structure;
    Array<Stored> values;
  };

  struct State {
    Side own;
    Side transpose;
    SparseLayout wanted = SparseLayout::automatic;
    std::mutex mutex;
  };

  SparseMatrix(Side own, SparseLayout wanted) : state_(std::make_shared<State>()), side_(&state_->own) {
    state_->own = std::move(own);
    state_->wanted = wanted;
  }

  static SparseMatrix made_by(decltype(detail::linalg::analyze_rows)& analyze, const Queue& queue, auto rows,
                              auto columns, const auto& row_numbers, const auto& column_indices,
                              const auto& values, const SparseOptions& options) {
    using namespace detail::linalg;
    const Expression<T> given = on_device(queue, values);
    return {
        Side(analyze(queue, matrix_extent(rows), matrix_extent(columns), given_indices(queue, row_numbers),
                     given_indices(queue, column_indices), given.size(), options.layout),
             given),
        options.layout};
  }

  template <class Matrix>
  static SparseMatrix from_eigen(const Queue& queue, const Matrix& matrix, const SparseOptions& options) {
    Ints row_indices, column_indices;
    std::vector<T> values;
    for (decltype(matrix.outerSize()) outer = 0; outer < matrix.outerSize(); ++outer) {
      for (typename Matrix::InnerIterator entry(matrix, outer); entry; ++entry) {
        row_indices.push_back(entry.row());
        column_indices.push_back(entry.col());
        values.push_back(entry.value());
      }
    }
    return from_triplets(queue, matrix.rows(), matrix.cols(), row_indices, column_indices, values, options);
  }

  [[nodiscard]] const detail::linalg::SparsePattern& pattern() const { return side_->structure->pattern; }

  std::shared_ptr<State> state_;
  Side* side_;
};

}  // namespace kiln
