#include <doctest/doctest.h>

#include <Eigen/Geometry>
#include <complex>
#include <vector>

#include <kiln/ext/eigen.hpp>

#include "support/run.hpp"

namespace {

using Matrix8f = Eigen::Matrix<float, 8, 8>;

template <class T>
void eigen_formulas(const Eigen::Matrix<T, 8, 8>& a, auto&& put) {
  using Vector3 = Eigen::Matrix<T, 3, 1>;
  const Eigen::Matrix<T, 8, 1> column = a.col(1);
  const Eigen::Matrix<T, 8, 1> image = a * column;
  const Vector3 u(image(0), image(1), 1);
  const Vector3 v = 0.5 * u + Eigen::Vector3f(1, 2, 3).cast<T>();
  put(image.maxCoeff());
  put(column.transpose() * image);
  put(u.cross(v).norm());
  put(u.array().sin().abs().sum());
  put(a.template topLeftCorner<3, 3>().determinant());
  put(Eigen::NumTraits<T>::dummy_precision() * 1000);
}

}  // namespace

TEST_CASE("Eigen's reductions and larger products agree with the host") {
  std::vector<float> entries(64);
  for (int i = 0; i < 64; ++i) entries[i] = static_cast<float>(i * i % 11 - 5) / 8;
  std::vector<float> wanted;
  eigen_formulas(Matrix8f(entries.data()), [&](float x) { wanted.push_back(x); });

  const auto all = kiln::kernel("all_formulas", [](kiln::Builder&, kiln::Span<float> out,
                                                   kiln::Span<const float> in) {
    int slot = 0;
    eigen_formulas(kiln::load_matrix<Matrix8f>(in, 0), [&](const kiln::Val<float>& x) { out[slot++] = x; });
  });
  const auto got = kiln::test::run(all, kiln::grid(1), std::vector<float>(wanted.size()), entries);
  for (std::size_t i = 0; i < wanted.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]));
}

TEST_CASE("a complex Eigen matrix is updated in a device loop") {
  using Z = std::complex<float>;
  using M = Eigen::Matrix2cf;
  const auto gram = kiln::kernel("gram", [](kiln::Builder& k, kiln::Span<Z> data) {
    kiln::TracedMatrix<M> m = kiln::load_matrix<M>(data, 0);
    for ([[maybe_unused]] auto i : k.range(0, 2)) m = m.adjoint() * m;
    kiln::store_matrix<M>(data, 0, m);
  });
  // The first product is {{2, 2 - i}, {2 + i, 5}}, by rows.
  CHECK(kiln::test::run(gram, kiln::grid(1), std::vector<Z>{1, {0, 1}, 2, 1}) ==
        std::vector<Z>{9, {14, 7}, {14, -7}, 30});
}
