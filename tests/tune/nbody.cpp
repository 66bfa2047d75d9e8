// The kernel of the n-body example.
#include "nbody.hpp"

#include "nbody_host.hpp"

#include <doctest/doctest.h>

#include <cstddef>

namespace {

/// Checks counts around the edges of a group and a tile, on a slice whose neighbours must stay as they are.
template <class T, int Group, int Bodies, int Unroll, int Split>
void check_nbody(double error_limit) {
  const kiln::Queue queue;
  CHECK(kiln::validate(nbody<T, Group, Bodies, Unroll, Split>, queue.target()).to_string().empty());
  const auto launch = queue.compile(nbody<T, Group, Bodies, Unroll, Split>);
  for (const std::size_t count : {0, 1, 2, Group - 1, Group, Group * Bodies + 1}) {
    CAPTURE(count);
    const auto host_bodies = random_bodies<T>(count);
    const kiln::Array<Body<T>> bodies(queue, host_bodies);
    const Body<T> guard(7);
    kiln::Array<Body<T>> padded(queue, count + 2, guard);
    const auto accel = padded.slice(1, count + 1);
    launch(kiln::grid((count + Bodies - 1) / Bodies, Split), accel, bodies);
    CHECK(relative_error(accel.to_vector(), host_bodies) < error_limit);
    CHECK(padded[0] == guard);
    CHECK(padded[count + 1] == guard);
  }
}

}  // namespace

TEST_CASE("the n-body kernel takes any count of bodies, in either precision") {
  check_nbody<float, 64, 8, 1, 1>(1e-5);
  check_nbody<double, 32, 2, 4, 4>(1e-13);
}
