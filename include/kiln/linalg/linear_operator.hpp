// LinearOperator, the one form in which the solvers take matrices, callables and preconditioners.
#pragma once

#include <kiln/array/expression.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/linalg/sparse_matrix.hpp>

#include <complex>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace kiln {

/// The types that the solvers compute in.
template <class T>
concept SolverNumber = std::same_as<T, float> || std::same_as<T, double> ||
                       std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// A callable that applies an operator: `f(x)` returns an expression of `T`, or `f(x, y)` writes `y`.
template <class F, class T>
concept OperatorFunction = std::invocable<F&, const Slice<const T>&, Slice<T>&> ||
                           std::is_invocable_r_v<Expression<T>, F&, const Slice<const T>&>;

namespace detail::linalg {

/// The processes that each hold some rows of a system. This is all that the solvers know of MPI.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const = 0;
  /// Replaces each value with its sum over all ranks.
  virtual void sum(std::span<double> values) const = 0;
  /// Runs `work` on each rank. If it throws on one, this throws on all.
  virtual void together(FunctionRef<void()> work) const = 0;
};

/// Throws if this thread is in a solver that has no `Ranks`, and so would sum its own rows alone.
void refuse_in_local_solver();

/// What a `LinearOperator` is a handle to.
template <class T>
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// Returns the result as an expression, or else writes it to `y`.
  [[nodiscard]] virtual std::optional<Expression<T>> apply(const Slice<const T>& x, Slice<T> y) const = 0;

  std::optional<std::size_t> rows, columns;  ///< On this rank. A callable has none.
  std::shared_ptr<const Ranks> ranks;        ///< Null unless it is distributed.
  /// Whether `apply` only returns an expression, which may then be kept. A callable might also queue work.
  bool is_lazy = false;
  bool is_diagonal = false;  ///< Whether that expression reads each element only for itself.
};

template <class T, class F>
class FunctionOperator final : public Operator<T> {
 public:
  explicit FunctionOperator(F function) : function_(std::move(function)) {}

  [[nodiscard]] std::optional<Expression<T>> apply(const Slice<const T>& x, Slice<T> y) const override {
    if constexpr (std::invocable<F&, const Slice<const T>&, Slice<T>&>) {
      function_(x, y);
      return std::nullopt;
    } else {
      return Expression<T>(function_(x));
    }
  }

 private:
  mutable F function_;
};

template <class T, class F>
std::shared_ptr<Operator<T>> function_operator(F function) {
  return std::make_shared<FunctionOperator<T, F>>(std::move(function));
}

template <class T>
void apply_operator(const Operator<T>& a, const Slice<const T>& x, const Slice<T>& y);

}  // namespace detail::linalg

/// A linear map of vectors of `T`: a matrix, a callable or a preconditioner. Copies are handles to one.
template <SolverNumber T>
class LinearOperator {
 public:
  using value_type = T;  ///< The type of a vector's elements.

  /// Keeps a handle to `matrix`, and so sees its new values.
  template <class Stored>
  LinearOperator(const SparseMatrix<T, Stored>& matrix) {
    auto made =
        detail::linalg::function_operator<T>([matrix](const Slice<const T>& x) { return matrix * x; });
    made->rows = matrix.rows();
    made->columns = matrix.columns();
    made->is_lazy = true;
    body_ = std::move(made);
  }
  /// Keeps `function`.
  template <class F>
    requires(!std::derived_from<F, LinearOperator> && OperatorFunction<F, T>)
  LinearOperator(F function) : body_(detail::linalg::function_operator<T>(std::move(function))) {}

  /// Queues `y = A x`. Throws a `UsageError` if the sizes disagree.
  void operator()(const Slice<const T>& x, const Slice<T>& y) const {
    detail::linalg::apply_operator(body(), x, y);
  }

  /// For Kiln's own layers.
  ///@{
  explicit LinearOperator(std::shared_ptr<const detail::linalg::Operator<T>> body) : body_(std::move(body)) {}
  [[nodiscard]] const detail::linalg::Operator<T>& body() const {
    if (!body_) throw UsageError("this LinearOperator was moved from; copy it instead");
    return *body_;
  }
  ///@}

 private:
  std::shared_ptr<const detail::linalg::Operator<T>> body_;
};

}  // namespace kiln
