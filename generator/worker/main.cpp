// The program in which `tune` builds and runs candidates, so that one that crashes or hangs costs only
// itself.
#include "tune/executor.hpp"

int main(int argc, char** argv) { return kiln::detail::tuning::worker_main({argv + 1, argv + argc}); }
