// Each case includes only the library that it needs, since both are slow to compile.

#ifdef EIGEN_PIVOTING
// error: kiln: a traced value is not known while recording
#include <Eigen/LU>

#include <kiln/ext/eigen.hpp>

auto body(kiln::Span<float> a) { return kiln::load_matrix<Eigen::Matrix2f>(a, 0).partialPivLu(); }
#endif

#ifdef ODEINT_MULTISTEP
// first error: a multistep method counts its steps on the host
#include <boost/numeric/odeint/stepper/adams_bashforth.hpp>

#include <kiln/ext/odeint.hpp>

using Real = kiln::Val<float>;

void body(kiln::Builder& k, Real x) {
  const boost::numeric::odeint::adams_bashforth<2, Real, float, Real, Real> stepper;
  kiln::integrate_n_steps(k, stepper, [](const Real& y, Real& rate, const Real&) { rate = y; }, x, 0, 1, 9);
}
#endif
