// Adds a value from constant memory, one for each work-group, to an array of vectors.

#include <cstdint>
#include <cstdio>
#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

// An ordinary template serves every lane type and width. `element` is a place in device memory.
template <class T, int N>
constexpr void add_uniform(Val<Vec<T, N>>& element, const Val<T>& uniform) {
  element += uniform;
}

using Quad = Vec<std::uint32_t, 4>;
constexpr unsigned group_size = 64;

constexpr void update(Builder& k, Global<Quad> data, Constant<std::uint32_t> per_group) {
  k.require_local_size(group_size);
  add_uniform(data[k.global_id(0)], per_group[k.group_id(0)]);
}

constexpr auto uniform_update = kernel("uniform_update", {"data", "per_group"}, update);

}  // namespace

int main() {
  std::puts(source(uniform_update).c_str());
  if (const Validation verdict = validate(uniform_update); !verdict.ok()) throw Error(verdict.to_string());

  const std::vector<std::uint32_t> per_group{1000, 2000, 3000};
  std::vector<Quad> input;
  std::vector<Quad> expected;
  for (unsigned i = 0; i < per_group.size() * group_size; ++i) {
    const std::uint32_t first = i + per_group[i / group_size];
    input.emplace_back(i, i + 1, i + 2, i + 3);
    expected.emplace_back(first, first + 1, first + 2, first + 3);
  }

  Queue queue;
  Array data(queue, input);
  queue.launch(uniform_update, grid(data.size()), data, Array(queue, per_group));

  const bool is_right = data.to_vector() == expected;
  std::puts(is_right ? "Every vector is right." : "The result is wrong.");
  return is_right ? 0 : 1;
}
