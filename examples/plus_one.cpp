#include <kiln/kiln.hpp>
using namespace kiln;

constexpr auto plus_one = kernel("plus_one", [](Builder& k, Global<int> a) { a[k.global_id(0)] += 1; });

int main() {
  Queue queue;
  Array<int> a(queue, {1, 2, 3, 4});
  queue.launch(plus_one, grid(a.size()), a);
  return a.to_vector() == std::vector{2, 3, 4, 5} ? 0 : 1;
}
