#include <kiln/lang/lang.hpp>
#include <kiln/validate/bundle.hpp>

void define_kernels(kiln::Bundle& bundle) {
  using namespace kiln;
  bundle.add(kernel("faulty", [](Builder& k, Global<float> out) {
    constexpr External<Val<float>(Val<float>)> undefined("undefined");
    out[0] = undefined(k, 1);
  }));
}
