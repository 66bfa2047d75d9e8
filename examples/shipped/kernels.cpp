// The kernel that host.c runs.
#include <kiln/tune/bundled.hpp>

#include "gravity_records.hpp"
#include "variants.hpp"

using namespace kiln;

void define_kernels(Bundle& bundle) {
  add_tuned(bundle, "nbody", nbody_space, nbody_variant,
            {.records = gravity_records(), .trust = Match::related_device});
}
