#include <kiln/kiln.hpp>

int main() {
  using namespace kiln;
  const Queue queue;
  Array<int> out(queue, 8);
  const auto ones = kernel("ones", [](Builder& k, Global<int> y) { y[k.global_id(0)] = 1; });
  const auto make = [&](int group) { return candidate(ones, grid(8).local(group), out); };
  tune(queue, search_space(param<"group">(8)), make).launch();
  return out[7] == 1 ? 0 : 1;
}
