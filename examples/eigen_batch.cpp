// Eigen's own inverse and product, recorded over traced values: each work-item solves one small system.

#include <Eigen/LU>
#include <cmath>
#include <cstdio>
#include <vector>

#include <kiln/ext/eigen.hpp>
#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

template <class M>
void solve_one(Builder& k, Span<float> x, Span<const float> a, Span<const float> b) {
  auto i = k.global_id(0);
  TracedMatrix<M> inverse = load_matrix<M>(a, i).inverse();
  store_matrix<M>(x, i, inverse * load_matrix<M>(b, i));
}

template <class M>
constexpr auto solve = kernel("solve", {"x", "a", "b"}, solve_one<M>);

template <class M>
bool agrees_with_host(const Queue& queue) {
  constexpr int count = 100;
  constexpr int size = M::SizeAtCompileTime;
  std::vector<float> a(count * size);
  std::vector<float> b(count * size);
  for (int i = 0; i < count * size; ++i) {
    const bool is_diagonal = i % size % (M::RowsAtCompileTime + 1) == 0;
    a[i] = std::sin(static_cast<float>(i * i)) + (is_diagonal ? 5.0f : 0.0f);
    b[i] = std::cos(static_cast<float>(3 * i));
  }

  const Validation verdict = validate(solve<M>);
  if (!verdict.ok()) throw Error(verdict.to_string());
  Array<float> x(queue, a.size());
  queue.launch(solve<M>, grid(count), x, Array(queue, a), Array(queue, b));
  const std::vector<float> solutions = x.to_vector();

  bool is_right = true;
  for (int first = 0; first < count * size; first += size) {
    const M inverse = M(&a[first]).inverse();
    const M wanted = inverse * M(&b[first]);
    for (int i = 0; i < size; ++i) is_right = is_right && std::abs(solutions[first + i] - wanted(i)) < 1e-5;
  }
  return is_right;
}

}  // namespace

int main() {
  using RowMajor4f = Eigen::Matrix<float, 4, 4, Eigen::RowMajor>;
  std::puts(source(solve<Eigen::Matrix3f>).c_str());
  Queue queue;
  const bool is_right = agrees_with_host<Eigen::Matrix3f>(queue) && agrees_with_host<RowMajor4f>(queue);
  std::puts(is_right ? "Every matrix agrees with the host." : "The result is wrong.");
  return is_right ? 0 : 1;
}
