// The gravitational acceleration of each body by all others, and the space to tune it in.
#pragma once

#include <kiln/kiln.hpp>

#include <concepts>

/// A position and a mass; or an acceleration and a zero.
template <class T>
using Body = kiln::Vec<T, 4>;

/// Added to each squared distance, so that the pull of a body on itself is zero and not NaN.
inline constexpr double softening_squared = 0.01;

/// On NVIDIA, `rsqrt` spends three of its four instructions on denormals, which softening rules out.
template <class T, int N>
constexpr auto inverse_sqrt(kiln::Builder& k, const kiln::Val<kiln::Vec<T, N>>& x) {
  if constexpr (std::same_as<T, float>) {
    if (k.target().ptx != 0) {
      auto result = k.var(x, "inverse");
      for (int i = 0; i < N; ++i) result[i] = kiln::ptx<float>(k, "rsqrt.approx.ftz.f32 %0, %1;", x[i]);
      return result;
    }
  }
  return named("inverse", rsqrt(x));
}

/// An item holds `Bodies` bodies in the lanes of its vectors. A group is `Split` teams that hold the same
/// bodies and share out the others, which keeps a large device busy when bodies are few.
template <class T, int Group, int Bodies, int Unroll, int Split>
inline constexpr auto nbody = kiln::kernel(
    "nbody", {"accel", "bodies"},
    [](kiln::Builder& k, kiln::Span<Body<T>> accel, kiln::Span<const Body<T>> bodies) {
      using namespace kiln;
      using Lanes = Vec<T, Bodies>;
      constexpr int team_size = Group / Split;
      k.require_local_size(team_size, Split);
      auto n = k.var(cast<int>(bodies.size()), "n");
      auto first = k.var(k.global_id<int>(0) * Bodies, "first");
      auto team = k.var(k.local_id<int>(1), "team");
      auto item = k.var(team * team_size + k.local_id<int>(0), "item");

      auto x = k.var(Lanes{}, "x"), y = k.var(Lanes{}, "y"), z = k.var(Lanes{}, "z");
      for (int b = 0; b < Bodies; ++b) {
        auto own = named("own", bodies[min(first + b, n - 1)]);
        x[b] = own.x(), y[b] = own.y(), z[b] = own.z();
      }

      auto tile = k.local<Body<T>, Group>("tile");
      auto ax = k.var(Lanes{}, "ax"), ay = k.var(Lanes{}, "ay"), az = k.var(Lanes{}, "az");
      auto fetch = [&](Val<int> index) { return select(index < n, bodies[index], Body<T>{}); };
      auto next = k.var(fetch(item), "next");
      for (auto start : k.range(0, n, Group).named("start")) {
        // Mass first: on NVIDIA, the two operands of each subtraction then lie in different register banks.
        tile[item] = next.template swizzle<3, 0, 1, 2>();
        k.barrier();
        next = fetch(start + Group + item);  // It arrives while this tile is worked on.
        for (auto j : k.range(0, team_size).named("j").unroll(Unroll)) {
          auto other = named("other", tile[team * team_size + j]);
          auto dx = named("dx", other[1] - x), dy = named("dy", other[2] - y), dz = named("dz", other[3] - z);
          auto inverse =
              inverse_sqrt(k, named("r2", fma(dx, dx, fma(dy, dy, fma(dz, dz, softening_squared)))));
          auto pull = named("pull", other[0] * inverse * (inverse * inverse));
          ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        k.barrier();
      }

      if constexpr (Split > 1) {
        auto sums = k.local<Lanes, 3 * Group>("sums");
        sums[item] = ax, sums[item + Group] = ay, sums[item + 2 * Group] = az;
        k.barrier();
        k.if_(team != 0, [&] { k.return_(); });
        for (auto mate : k.range(item + team_size, Group, team_size).named("mate")) {
          ax += sums[mate], ay += sums[mate + Group], az += sums[mate + 2 * Group];
        }
      }
      for (int b = 0; b < Bodies; ++b) {
        k.if_(first + b < n, [&] { accel[first + b] = Val<Body<T>>(ax[b], ay[b], az[b], 0); });
      }
    });

template <class T>
kiln::TuneResult tune_nbody(kiln::Array<Body<T>>& accel, const kiln::Array<Body<T>>& bodies,
                            const kiln::TuneOptions& options = {}) {
  using namespace kiln;
  const auto space =
      search_space(param<"group", 256, 384>(), param<"bodies", 2, 3, 4, 8>(), param<"unroll", 16, 32>(),
                   param<"split", 1, 4, 16>())
          .where([](int group, int per_item, int unroll, int split) {
            return group * per_item <= 2048 && per_item * unroll <= 128 && unroll <= group / split;
          });
  const auto make = [&](auto group, auto per_item, auto unroll, auto split) {
    const auto items = grid((bodies.size() + per_item() - 1) / per_item(), split());
    return candidate(nbody<T, group(), per_item(), unroll(), split()>, items, accel, bodies);
  };
  return tune(bodies.queue(), space, make, options);
}
