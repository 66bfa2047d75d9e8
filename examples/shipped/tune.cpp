// Tunes the variants on the best device. `kiln records merge` then joins the winners into records.json.
#include <cstdio>

#include "../nbody_host.hpp"
#include "variants.hpp"

int main() {
  const kiln::Queue queue;
  const auto best = kiln::tuned(queue, "nbody", nbody_space, nbody_variant);
  for (const std::size_t count : {256, 8192}) {
    const kiln::Array<Body<float>> bodies(queue, random_bodies<float>(count));
    kiln::Array<Body<float>> accel(queue, count);
    std::printf("%zu bodies: %s\n", count,
                best.tune({count}, accel, bodies).winner().configuration.to_string().c_str());
  }
}
