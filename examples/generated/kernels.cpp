// The kernels that host.c and host.py run.
#include <kiln/lang/lang.hpp>
#include <kiln/validate/bundle.hpp>

using namespace kiln;

template <class T>
constexpr auto axpy = kernel("axpy", {"y", "x", "a"}, [](Builder& k, Span<T> y, Global<const T> x, Val<T> a) {
  k.require_local_size(64);
  auto i = k.global_id(0);
  k.if_(i < y.size(), [&] { y[i] += a * x[i]; });
});

void define_kernels(Bundle& bundle) {
  bundle.add("saxpy", axpy<float>);
  bundle.add("daxpy", axpy<double>);
}
