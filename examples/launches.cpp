#include <kiln/kiln.hpp>
using namespace kiln;

constexpr auto scale = kernel("scale", {"x", "factor"}, [](Builder& k, Span<float> x, Val<float> factor) {
  auto i = k.global_id(0);
  k.if_(i < x.size(), [&] { x[i] *= factor; });
});

int main() {
  Queue queue;
  Array<float> x(queue, {1, 2, 3, 4});

  Event event = queue.launch(scale, grid(x.size()), x, 10);  // records, builds if new, launches
  double seconds = event.seconds();                          // waits; the time on the device

  auto fast = queue.compile(scale, {.math = Math::fast});  // the handle for hot loops
  fast(grid(2).local(64), x.slice(2, 4), 0.5);

  x.slice(1, 4) = x.slice(0, 3);
  return seconds >= 0 && x.to_vector() == std::vector<float>{10, 10, 20, 15} ? 0 : 1;
}
