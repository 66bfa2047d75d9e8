// Someone else's library, which uses some of the same parts of Kiln as the solver.
#include <kiln/kiln.hpp>

/// Returns the sum of the squares, from a kernel that it tunes first if `tunes`.
extern "C" float neighbour_sum_of_squares(kiln::NativeQueue native, kiln::NativeBuffer buffer, int size,
                                          bool tunes) {
  using namespace kiln;
  const Queue queue = Queue::adopt(native);
  auto x = Array<float>::adopt(queue, buffer, size).clone();
  const auto square = kernel("square", [](Builder& k, Global<float> y) {
    auto&& element = y[k.global_id(0)];
    element *= element;
  });
  const auto make = [&](int group) { return candidate(square, grid(size).local(group), x); };
  if (tunes) {
    tune(queue, search_space(param<"group">(1)), make).launch();
  } else {
    make(1).launch();
  }
  return sum(x);
}
