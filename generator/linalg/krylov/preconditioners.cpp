// Sets up and applies the preconditioners.
#include <kiln/linalg/preconditioners.hpp>

#include <kiln/algo/reduce.hpp>
#include <kiln/linalg/factorizations.hpp>

#include "linalg/krylov/ranks.hpp"
#include "linalg/krylov/spectrum.hpp"

namespace kiln::detail::linalg {
namespace krylov {
namespace {

template <class T>
class Jacobi final : public Operator<T> {
 public:
  explicit Jacobi(const Expression<T>& diagonal) : inverse(diagonal.queue(), diagonal.size(), uninitialized) {
    this->rows = this->columns = diagonal.size();
    this->is_lazy = this->is_diagonal = true;
    if (diagonal.shape().empty() || diagonal.shape().size() > Shaped<T>::rank_limit)
      throw UsageError(
          "a preconditioner's diagonal has no dimension, or over 4; give an element for each row");
    // An element times its inverse is finite only if both are.
    const Shaped<T> shaped(diagonal.shape());
    const Slice<T> check = make_scratch<T>(diagonal.queue(), 1, uninitialized);
    fuse(shaped.store(inverse, RealPart<T>{1} / diagonal), assign_sum(check, diagonal * shaped(inverse)));
    if (std::isfinite(std::abs(check[0]))) return;
    const std::vector<T> found = inverse.to_vector();
    const auto is_bad = [](const T& each) { return each == T{} || !std::isfinite(std::abs(each)); };
    throw UsageError("a preconditioner cannot divide by the diagonal, which in row " +
                     std::to_string(std::ranges::find_if(found, is_bad) - found.begin()) +
                     " is 0, tiny or not finite; reorder the rows, or use block_jacobi");
  }

  [[nodiscard]] std::optional<Expression<T>> apply(const Slice<const T>& x, Slice<T> /*y*/) const override {
    return Expression<T>(inverse) * Expression<T>(x);
  }

  Array<T> inverse;
};

/// Keeps each inverse transposed, so that neighbouring work-items read neighbouring elements.
template <class T>
class BlockJacobi final : public Operator<T> {
  using Word = std::uint32_t;

 public:
  BlockJacobi(const Slice<const Word>& starts, const Slice<const Word>& indices, const Expression<T>& values,
              std::size_t block_size)
      : size_(starts.size() - 1),
        block_(static_cast<Word>(std::max<std::size_t>(std::min(block_size, size_), 1))),
        count_(parts_of(size_, block_)),
        inverses_(starts.queue(), count_ * block_ * block_, uninitialized) {
    this->rows = this->columns = size_;
    Array<T> blocks(starts.queue(), inverses_.size(), uninitialized);
    Array<int> pivots(starts.queue(), count_ * block_, uninitialized), faults(starts.queue(), count_);
    extract(starts, indices, values, blocks);
    lu(view(blocks, {count_, block_, block_}), pivots, faults);
    const std::vector<int> found = faults.to_vector();
    if (const auto fault = std::ranges::find_if(found, std::identity()); fault != found.end())
      refuse_block(static_cast<std::size_t>(fault - found.begin()));
    lu_solve(view(blocks, {count_, block_, block_}), pivots, view(inverses_, {count_, block_, block_}));
    // Tiny pivots pass, but their inverses overflow. Only a finite number minus itself is 0.
    const auto overflow_at = [](const Val<std::size_t>& i, const Val<T>& x) {
      return select(x - x != Val<T>(), i, SIZE_MAX);  // NOLINT(misc-redundant-expression)
    };
    if (size_ == 0) return;
    const std::size_t first =
        min(map(overflow_at, kiln::indices(starts.queue(), inverses_.size()), inverses_));
    if (first != SIZE_MAX) refuse_block(first / block_ / block_);
  }

  [[nodiscard]] std::optional<Expression<T>> apply(const Slice<const T>& x, Slice<T> y) const override {
    Call call(y.queue(), "block_jacobi");
    const auto inverses = call.read(inverses_, "inverses"), in = call.read(x, "x");
    const auto out = call.write(y, "y");
    call.key(block_);
    Tiling::launch(call, size_, true, [&](Frame& frame, const Tiling& tiling) {
      Builder& k = frame.builder();
      tiling.write<T>(k, {frame.write(out)}, [&](const Val<std::size_t>& i) -> std::vector<Val<T>> {
        const Val<std::size_t> first = named("first", cast<Word>(i) / block_ * block_);
        auto total = k.var(Val<T>(), "total");
        for (auto j : k.range(first, min(first + block_, frame.read(in).size())).unroll(4))
          total = total + frame.read(inverses)[j * block_ + (i - first)] * frame.read(in)[j];
        return {total};
      });
    });
    return std::nullopt;
  }

 private:
  [[noreturn]] void refuse_block(std::size_t number) const {
    const std::size_t first = number * block_;
    throw UsageError("block_jacobi cannot invert the block of rows " + std::to_string(first) + " to " +
                     std::to_string(std::min(first + block_, size_) - 1) +
                     ", which is singular, tiny or not finite; reorder the rows, or choose another size");
  }

  /// Writes the transposed blocks, and identities for their inverses to replace. The identity pads the last
  /// block.
  void extract(const Slice<const Word>& starts, const Slice<const Word>& indices, const Expression<T>& values,
               const Slice<T>& blocks) {
    Call call(blocks.queue(), "diagonal_blocks");
    const auto values_slot = call.input(values);
    const auto starts_slot = call.read(starts, "starts"), indices_slot = call.read(indices, "indices");
    const auto block_slot = call.value(block_, "block");
    const auto out = call.write(blocks, "blocks"), identities = call.write(inverses_, "identities");
    Tiling::launch(call, blocks.size(), true, [&](Frame& frame, const Tiling& tiling) {
      Builder& k = frame.builder();
      const Span<const Word> start = frame.read(starts_slot), index = frame.read(indices_slot);
      const auto element = [&](const Val<std::size_t>& i) -> std::vector<Val<T>> {
        const Val<Word> block = frame.value(block_slot);
        const auto column = k.var(i / block, "column"),
                   row = k.var(column / block * block + i % block, "row");
        const auto identity = k.var(select(row == column, Val<T>(T{1}), Val<T>()), "identity");
        auto value = k.var(identity, "value");
        k.if_(row + 1U < start.size(), [&] {
          auto low = k.var(start[row], "low"), high = k.var(start[row + 1U], "high");
          value = Val<T>();
          k.while_([&] { return low < high; },
                   [&] {
                     const auto middle = k.var((low + high) / 2U, "middle");
                     k.if_(index[middle] == column, [&] { value = frame.load(values_slot, middle); });
                     k.if_(index[middle] < column, [&] { low = middle + 1U; }).else_([&] { high = middle; });
                   });
        });
        return {value, identity};
      };
      tiling.write<T>(k, {frame.write(out), frame.write(identities)}, element);
    });
  }

  std::size_t size_;
  Word block_;
  std::size_t count_;
  Array<T> inverses_;
};

/// The Chebyshev iteration from 0, with the three-term recurrence, whose steps are one launch each.
template <class T>
class Chebyshev final : public Operator<T> {
  using R = RealPart<T>;

 public:
  Chebyshev(const LinearOperator<T>& a, const Expression<T>& diagonal, const ChebyshevOptions& options)
      : a_(a), jacobi_(diagonal), degree_(options.degree) {
    this->rows = this->columns = diagonal.size();
    this->ranks = a.body().ranks;
    if (degree_ < 1)
      throw UsageError("chebyshev's degree is " + std::to_string(degree_) + "; give 1 or more");
    require_same_on_all(
        this->ranks.get(), "options for chebyshev",
        {static_cast<double>(degree_), options.smallest.value_or(0), options.largest.value_or(0)});

    std::pair ritz(0.0, 1.0);
    if (!options.largest) ritz = ritz_range<T>(a.body(), jacobi_, jacobi_.inverse).value_or(ritz);
    const double largest = options.largest.value_or(ritz.second / 0.9);
    // Fitted to a wider range, so low a degree would come close to 0 within it.
    const double smallest =
        options.smallest.value_or(std::max(ritz.first, largest / (4 * std::pow(degree_ + 1.0, 2))));
    if (!(smallest > 0) || !(smallest < largest) || !std::isfinite(largest)) {
      throw UsageError("chebyshev's bounds are " + std::to_string(smallest) + " and " +
                       std::to_string(largest) + "; give finite ones with 0 < smallest < largest");
    }
    centre_ = (largest + smallest) / 2;
    radius_ = (largest - smallest) / 2;
  }

  [[nodiscard]] std::optional<Expression<T>> apply(const Slice<const T>& r, Slice<T> /*y*/) const override {
    const auto vector = [&] { return make_scratch<T>(r.queue(), r.size(), uninitialized); };
    Slice<T> z = vector(), old = vector();
    const Slice<T> written = vector();
    fuse(assign(z, Expression<T>(jacobi_.inverse) * Expression<T>(r) * static_cast<R>(1 / centre_)),
         assign(old, T{}));
    double rho = radius_ / centre_;
    for (int step = 1;; ++step) {
      const double last_rho = std::exchange(rho, 1 / (2 * centre_ / radius_ - rho));
      const Expression<T> product =
          checked_product<T>(a_.body(), z, written).value_or(Expression<T>(written));
      const Shaped<T> shaped(product.shape());
      const Expression<T> next =
          shaped(z) + (shaped(z) - shaped(old)) * static_cast<R>(rho * last_rho) +
          shaped(jacobi_.inverse) * (shaped(r) - product) * static_cast<R>(2 * rho / radius_);
      if (step == degree_) return next;
      fuse(shaped.store(old, next));
      swap(z, old);
    }
  }

 private:
  LinearOperator<T> a_;
  Jacobi<T> jacobi_;
  int degree_;
  double centre_ = 0, radius_ = 0;
};

}  // namespace
}  // namespace krylov

void require_square(const char* preconditioner, std::size_t rows, std::size_t columns) {
  if (rows == columns) return;
  throw UsageError(std::string(preconditioner) + " was given a matrix of " + std::to_string(rows) +
                   " rows and " + std::to_string(columns) + " columns; give a square one");
}

template <class T>
LinearOperator<T> Preconditioners<T>::jacobi(const Expression<T>& diagonal) {
  return LinearOperator<T>(std::make_shared<krylov::Jacobi<T>>(diagonal));
}

template <class T>
LinearOperator<T> Preconditioners<T>::block_jacobi(const Slice<const std::uint32_t>& row_starts,
                                                   const Slice<const std::uint32_t>& column_indices,
                                                   const Expression<T>& values, int block_size) {
  if (block_size < 1)
    throw UsageError("block_jacobi's block size is " + std::to_string(block_size) + "; give 1 or more");
  return LinearOperator<T>(std::make_shared<krylov::BlockJacobi<T>>(row_starts, column_indices, values,
                                                                    static_cast<std::size_t>(block_size)));
}

template <class T>
LinearOperator<T> Preconditioners<T>::chebyshev(const LinearOperator<T>& a, const Expression<T>& diagonal,
                                                const ChebyshevOptions& options) {
  std::shared_ptr<const Operator<T>> made;
  krylov::run_as_solver(a.body().ranks.get(), [&] {
    krylov::require_shape(a.body(), "chebyshev's matrix", diagonal.size(), diagonal.size());
    made = std::make_shared<krylov::Chebyshev<T>>(a, diagonal, options);
  });
  return LinearOperator<T>(made);
}

template struct Preconditioners<float>;
template struct Preconditioners<double>;
template struct Preconditioners<std::complex<float>>;
template struct Preconditioners<std::complex<double>>;

}  // namespace kiln::detail::linalg
