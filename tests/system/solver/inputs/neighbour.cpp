// Someone else's library, which uses some of the same parts of Kiln as the solver.
#include <kiln/kiln.hpp>

#include <cstdio>

/// Null if there is none: an exception must not outlive the library that threw it.
extern "C" kiln::NativeDevice neighbour_device() try {
  return kiln::default_device().native();
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return nullptr;
}

/// Only queues its work.
extern "C" void neighbour_negate(kiln::NativeQueue native, kiln::NativeBuffer buffer, int size) {
  auto x = kiln::Array<float>::adopt(kiln::Queue::adopt(native), buffer, size);
  x = -x;
}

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
