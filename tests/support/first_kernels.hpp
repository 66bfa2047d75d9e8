#pragma once

#include <kiln/lang/lang.hpp>

// The kernels that introduce the language, in the spellings that every release must accept.
namespace kiln::test {

// clang-format off
inline constexpr auto saxpy = kernel("saxpy", {"y", "x", "a"},
    [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
    });

template <int Lo, int Hi>
constexpr Val<float> tree_sum(Global<const float> p, const Val<int>& base) {
  if constexpr (Hi - Lo == 1) return p[base + Lo];
  else return tree_sum<Lo, (Lo + Hi) / 2>(p, base) + tree_sum<(Lo + Hi) / 2, Hi>(p, base);
}

template <int Group, int Chunk>
constexpr auto partial_sums = kernel("partial_sums",
    [](Builder& k, Global<float> out, Global<const float> in) {
      k.require_local_size(Group);
      auto tile = k.local<float, Group>();
      auto lane = k.local_id<int>(0);
      tile[lane] = tree_sum<0, Chunk>(in, k.global_id<int>(0) * Chunk);
      k.barrier();
      k.if_(lane == 0, [&] {
        auto total = k.var(0.0f);
        for (auto j : k.range(0, Group)) total += tile[j];
        out[k.group_id(0)] = total;
      });
    });
// clang-format on

}  // namespace kiln::test
