// A sparse matrix over the ranks of an MPI program, which must include this header and link Kiln's `mpi`
// target.
#pragma once

#include <kiln/array/indexing.hpp>
#include <kiln/linalg/mpi_ranks.hpp>
#include <kiln/linalg/preconditioners.hpp>
#include <kiln/linalg/solvers.hpp>
#include <kiln/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

namespace kiln {
namespace detail::linalg {

/// Some rows in CSR, on the host.
template <class T>
struct HostRows {
  std::vector<std::int64_t> starts{0}, columns;
  std::vector<T> values;

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }
  void end_row() { starts.push_back(std::ssize(columns)); }
  [[nodiscard]] SparseMatrix<T> on(const Queue& queue, std::size_t width) const {
    return {queue, size(), width, starts, columns, values};
  }
};

/// A rank's rows, split into the entries in its own columns and those in other ranks'.
template <class T>
struct SplitRows {
  /// The rank's own columns start at `first`, and the matrix has `size`.
  SplitRows(const HostRows<T>& given, std::int64_t first, std::int64_t size) {
    const auto count = static_cast<std::int64_t>(given.size());
    for (std::size_t row = 0; row < given.size(); ++row) {
      const auto end = static_cast<std::size_t>(given.starts[row + 1]);
      for (auto entry = static_cast<std::size_t>(given.starts[row]); entry < end; ++entry) {
        const std::int64_t column = given.columns[entry];
        if (column < 0 || column >= size) {
          refuse("row " + std::to_string(row) + " has the column " + std::to_string(column) +
                 "; give columns below " + std::to_string(size) + ", and none below 0");
        }
        const bool is_own = column >= first && column < first + count;
        (is_own ? own : other).columns.push_back(is_own ? column - first : column);
        (is_own ? own : other).values.push_back(given.values[entry]);
      }
      own.end_row();
      if (std::ssize(other.columns) == other.starts.back()) continue;
      other.end_row();
      border.push_back(static_cast<std::uint32_t>(row));
    }
    halo = other.columns;
    std::ranges::sort(halo);
    halo.erase(std::unique(halo.begin(), halo.end()), halo.end());
    for (std::int64_t& column : other.columns) column = std::ranges::lower_bound(halo, column) - halo.begin();
  }

  HostRows<T> own;
  HostRows<T> other;                  ///< It has the rows in `border`, and the columns in `halo`.
  std::vector<std::uint32_t> border;  ///< The rows that need other ranks' elements.
  std::vector<std::int64_t> halo;     ///< Those elements, in rising order.

  /// Comes before the ranks count their rows, so that the right one is blamed for a wrong count.
  static void check_starts(const HostRows<T>& given) {
    const auto& starts = given.starts;
    if (starts.front() != 0)
      refuse("row 0 starts at " + std::to_string(starts.front()) + "; start each rank's rows at 0");
    if (const auto fall = std::ranges::adjacent_find(starts, std::greater()); fall != starts.end())
      refuse("row " + std::to_string(fall - starts.begin()) +
             " ends before it starts; give row starts that never fall");
    if (starts.back() != std::ssize(given.columns) || starts.back() != std::ssize(given.values)) {
      refuse("the rows have " + std::to_string(starts.back()) + " entries, but there are " +
             std::to_string(given.columns.size()) + " columns and " + std::to_string(given.values.size()) +
             " values; give one of each for each entry");
    }
  }

 private:
  [[noreturn]] static void refuse(const std::string& fault) {
    throw UsageError("in a DistributedMatrix, " + fault);
  }
};

/// The product of a `DistributedMatrix`.
template <class T>
class DistributedProduct final : public Operator<T> {
 public:
  DistributedProduct(const std::shared_ptr<const MpiRanks>& group, const Queue& queue,
                     const std::vector<std::int64_t>& firsts, const SplitRows<T>& split)
      : first_row(static_cast<std::size_t>(firsts[static_cast<std::size_t>(group->rank())])),
        own(split.own.on(queue, split.own.size())),
        other_(split.other.on(queue, split.halo.size())),
        border_(queue, split.border),
        exchange_(*group, firsts, split.halo),
        wanted_(queue, exchange_.wanted()),
        packed_(queue, wanted_.size()),
        halo_(queue.sibling(), split.halo.size()),  // So its upload overlaps the product, too.
        outgoing_(queue, packed_.size()),
        incoming_(queue, halo_.size()) {
    this->rows = this->columns = own.rows();
    this->ranks = group;
  }

  [[nodiscard]] std::optional<Expression<T>> apply(const Slice<const T>& x, Slice<T> y) const override {
    refuse_in_local_solver();
    if (!packed_.empty()) {
      // A gather that checks its indices would make the wait for this read a wait for the product as well.
      packed_ = gather(clamped_edges, x, wanted_);
      packed_.read_async(outgoing_);
    }
    y = own * x;
    y.queue().flush();
    exchange_.run(outgoing_.data(), incoming_.data());
    if (!halo_.empty()) {
      halo_.write_async(incoming_);
      add_border(y);
    }
    return std::nullopt;
  }

  std::size_t first_row;
  SparseMatrix<T> own;

 private:
  void add_border(const Slice<T>& y) const {
    Call call(y.queue(), "add_border");
    const auto product = call.input(other_ * halo_);
    const auto border = call.read(border_, "border");
    const auto out = call.write(y, "y");
    call.fit_groups([&] {
      const std::size_t group = std::min<std::size_t>(call.target().max_group_size, 128);
      call.launch_by_key(grid(border_.size()).local(group), [&](Frame& frame) {
        const auto i = frame.builder().global_id(0);
        const Span<const std::uint32_t> row = frame.read(border);
        frame.builder().if_(i < row.size(), [&] { frame.write(out)[row[i]] += frame.load(product, i); });
      });
    });
  }

  SparseMatrix<T> other_;
  Array<std::uint32_t> border_;
  HaloExchange exchange_;
  Array<std::uint32_t> wanted_;
  mutable Array<T> packed_, halo_;
  mutable PinnedArray<T> outgoing_, incoming_;
};

template <class Range>
concept HostIntegers =
    std::ranges::forward_range<const Range> && std::integral<std::ranges::range_value_t<Range>>;

}  // namespace detail::linalg

/// A square sparse matrix whose rows are split over the ranks of a communicator, in their order. So are its
/// vectors: each rank has an element for each of its rows. Making it, `a(x, y)`, and the solvers and
/// preconditioners on it are collective. An error on one rank is a `RankError` on all.
template <SolverNumber T>
class DistributedMatrix : public LinearOperator<T> {
  using Product = detail::linalg::DistributedProduct<T>;

 public:
  /// Copies this rank's rows, which may be none, of a matrix of `size` rows and columns. They are CSR in host
  /// ranges: `row_starts` count from 0, and `column_indices` through the whole matrix. The caller initializes
  /// MPI, and keeps the communicator alive.
  template <detail::linalg::HostIntegers Starts, detail::linalg::HostIntegers Columns>
  DistributedMatrix(MPI_Comm communicator, const Queue& queue, std::integral auto size,
                    const Starts& row_starts, const Columns& column_indices, std::span<const T> values)
      : LinearOperator<T>(made(communicator, queue, static_cast<std::int64_t>(size), [&] {
          return detail::linalg::HostRows<T>{{std::begin(row_starts), std::end(row_starts)},
                                             {std::begin(column_indices), std::end(column_indices)},
                                             {values.begin(), values.end()}};
        })) {}

  [[nodiscard]] std::size_t local_rows() const { return local().rows(); }  ///< How many rows this rank has.
  [[nodiscard]] std::size_t first_row() const {
    return product().first_row;
  }  ///< How many the ranks before it have.
  /// The square block of this rank's rows and columns, for a preconditioner of your own.
  [[nodiscard]] const SparseMatrix<T>& local() const { return product().own; }

 private:
  [[nodiscard]] const Product& product() const { return static_cast<const Product&>(this->body()); }

  static std::shared_ptr<const detail::linalg::Operator<T>> made(
      MPI_Comm communicator, const Queue& queue, std::int64_t size,
      FunctionRef<detail::linalg::HostRows<T>()> copy_rows) {
    using namespace detail::linalg;
    const auto ranks = std::make_shared<const MpiRanks>(communicator);
    std::shared_ptr<const Product> result;
    ranks->together([&] {
      HostRows<T> given = copy_rows();
      if (given.starts.empty()) given.starts = {0};
      SplitRows<T>::check_starts(given);
      const std::vector<std::int64_t> firsts = ranks->first_rows(given.size());
      if (firsts.back() != size) {
        throw UsageError("a DistributedMatrix has the size " + std::to_string(size) +
                         ", but its ranks have " + std::to_string(firsts.back()) +
                         " rows in all; give each row to one rank");
      }
      const SplitRows<T> split(given, firsts[static_cast<std::size_t>(ranks->rank())], size);
      result = std::make_shared<const Product>(ranks, queue, firsts, split);
    });
    return result;
  }
};

/// An operator on vectors that are split over the ranks of a communicator, so that solvers sum over those.
/// It keeps `function`, which takes this rank's elements, and may apply a `DistributedMatrix`.
template <SolverNumber T, OperatorFunction<T> F>
[[nodiscard]] LinearOperator<T> distributed_operator(MPI_Comm communicator, F function) {
  const auto made = detail::linalg::function_operator<T>(std::move(function));
  made->ranks = std::make_shared<const detail::linalg::MpiRanks>(communicator);
  return LinearOperator<T>(made);
}

namespace detail::linalg {

/// What `make` returns, if it throws on none of the ranks of `a`.
template <class T>
LinearOperator<T> made_together(const DistributedMatrix<T>& a, const auto& make) {
  LinearOperator<T> made = static_cast<const LinearOperator<T>&>(a);
  a.body().ranks->together([&] { made = make(); });
  return made;
}

}  // namespace detail::linalg

/// The preconditioners of a distributed matrix. Blocks, and the rows that errors name, count from each rank's
/// first row.
///@{
template <class T>
[[nodiscard]] LinearOperator<T> jacobi(const DistributedMatrix<T>& a) {
  return detail::linalg::made_together(a, [&] { return kiln::jacobi(a.local()); });
}
template <class T>
[[nodiscard]] LinearOperator<T> block_jacobi(const DistributedMatrix<T>& a, int block_size) {
  return detail::linalg::made_together(a, [&] { return kiln::block_jacobi(a.local(), block_size); });
}
template <class T>
[[nodiscard]] LinearOperator<T> chebyshev(const DistributedMatrix<T>& a,
                                          const ChebyshevOptions& options = {}) {
  return detail::linalg::made_together(a, [&] { return kiln::chebyshev(a, a.local().diagonal(), options); });
}
///@}

}  // namespace kiln
