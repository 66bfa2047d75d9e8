// Checks the arguments of the dense factorizations and solves, and chooses their form.
#include <kiln/linalg/factorizations.hpp>

#include <string>

#include "linalg/dense/blocked_cholesky.hpp"
#include "linalg/dense/blocked_lu.hpp"
#include "linalg/dense/small.hpp"

namespace kiln::detail::linalg::dense {
namespace {

/// Throws, in the name of the function that the user called, before anything is written.
struct DenseChecks {
  const char* function;

  void require(bool holds, const auto& message) const {
    if (!holds) throw UsageError(std::string(function) + ": " + message());
  }

  template <class T>
  static std::string shape_text(const Batch<T>& a) {
    return (a.extent(0) == 1 ? "" : std::to_string(a.extent(0)) + " x ") + std::to_string(a.extent(1)) +
           " x " + std::to_string(a.extent(2));
  }

  template <class T>
  void square(const Batch<T>& a) const {
    require(a.extent(1) == a.extent(2), [&] {
      return "the view is " + shape_text(a) +
             ", but a matrix must be square; its rows and columns are the last two extents";
    });
  }

  template <class T>
  void writable(const Batch<T>& a, const char* name) const {
    require(a.has_nested_strides(), [&] {
      return std::string("the rows, columns or matrices of ") + name +
             " run into each other; give it larger strides";
    });
  }

  void size(std::size_t given, std::size_t wanted, const char* name, const char* each) const {
    require(given == wanted, [&] {
      return name + (" has " + std::to_string(given)) + " elements, but must have " + std::to_string(wanted) +
             ", one for each " + each;
    });
  }

  void apart(const auto& x, const char* name, const auto& y, const char* other) const {
    require(!x.overlaps(y), [&] {
      return name + std::string(" overlaps ") + other +
             ", judged by their first and last elements; give each memory of its own";
    });
  }
};

/// The pivots as a column for each matrix.
template <class Int, class T>
std::optional<Batch<Int>> pivot_columns(const DenseChecks& check, const std::optional<Slice<Int>>& pivots,
                                        const Batch<T>& a) {
  if (!pivots) return std::nullopt;
  if (a.stride(0) == 0 && pivots->size() == a.extent(1))
    return view(*pivots, {a.extent(0), a.extent(1), 1}, {0, 1, 1});
  check.size(pivots->size(), a.extent(0) * a.extent(1), "pivots", "row of each matrix");
  return view(*pivots, {a.extent(0), a.extent(1), 1});
}

void report_failures(Method method, const Slice<int>& found) {
  Call call(found.queue(), method == Method::lu ? "lu" : "cholesky");
  const auto info = call.read(found, "info");
  const Outcome outcome(call, method, std::nullopt);
  for_each_element(call, {found.size(), 1, 1},
                   [&](Frame& f, const auto& m, const auto& /*i*/, const auto& /*j*/) {
                     outcome.report(f, m, f.read(info)[m]);
                   });
}

}  // namespace

template <class T>
void factor(const Batch<T>& a, const std::optional<Slice<int>>& pivots,
            const std::optional<Slice<int>>& info) {
  const DenseChecks check{pivots ? "lu" : "cholesky"};
  check.square(a);
  check.writable(a, "the view");
  const Factorization<T> job{a, pivot_columns(check, pivots, a), info};
  if (info) check.size(info->size(), a.extent(0), "info", "matrix");
  if (info) check.apart(*info, "info", a.footprint(), "the matrices");
  if (pivots) check.apart(*pivots, "pivots", a.footprint(), "the matrices");
  if (pivots && info) check.apart(*info, "info", *pivots, "pivots");

  if (a.size() != 0 && SmallFactorization<T>(job).run()) return;
  if (info) info->fill(0);
  if (a.size() == 0) return;
  const Slice<int> found = info ? *info : make_scratch<int>(a.queue(), a.extent(0));
  job.pivots ? blocked_lu(a, *job.pivots, found) : blocked_cholesky(a, found);
  if (!info) report_failures(job.method(), found);
}

template <class T>
void solve(const Batch<const T>& factors, const std::optional<Slice<const int>>& pivots, const Batch<T>& b) {
  const DenseChecks check{pivots ? "lu_solve" : "cholesky_solve"};
  check.square(factors);
  check.require(b.extent(0) == factors.extent(0) && b.extent(1) == factors.extent(1), [&] {
    return "the factors are " + check.shape_text(factors) + " and b is " + check.shape_text(b) +
           "; give b as many matrices and rows, with a column for each right side";
  });
  check.writable(b, "b");
  const auto columns = pivot_columns(check, pivots, factors);
  check.apart(b.footprint(), "b", factors.footprint(), "the factors");
  if (pivots) check.apart(b.footprint(), "b", *pivots, "pivots");
  if (b.extent(2) > 1U << 30U)
    throw LimitError(check.function + std::string(": b has over 2^30 right sides; solve for slices of it"));
  if (b.size() == 0) return;

  const auto triangles = pivots ? std::array{Triangle::unit_lower, Triangle::upper}
                                : std::array{Triangle::lower, Triangle::adjoint};
  if (SmallSolve<T>(factors, columns, triangles, b).run()) return;
  // In dense rows, the halves of one matrix do not overlap, so `gemm` need not copy them.
  const Batch<T> x =
      view(make_scratch<T>(b.queue(), b.size(), uninitialized), {b.extent(0), b.extent(1), b.extent(2)});
  columns ? interchange_rows<T>(x, b, *columns) : copy_batch(x, b);
  for (const Triangle triangle : triangles) solve_triangle(triangle, factors, x);
  copy_batch(b, x);
}

template <class T>
using FactorSignature = void(const Batch<T>&, const std::optional<Slice<int>>&,
                             const std::optional<Slice<int>>&);
template FactorSignature<float> factor<float>;
template FactorSignature<double> factor<double>;
template FactorSignature<std::complex<float>> factor<std::complex<float>>;
template FactorSignature<std::complex<double>> factor<std::complex<double>>;

template <class T>
using SolveSignature = void(const Batch<const T>&, const std::optional<Slice<const int>>&, const Batch<T>&);
template SolveSignature<float> solve<float>;
template SolveSignature<double> solve<double>;
template SolveSignature<std::complex<float>> solve<std::complex<float>>;
template SolveSignature<std::complex<double>> solve<std::complex<double>>;

}  // namespace kiln::detail::linalg::dense
