// Tunes the n-body kernel on the best device and checks the winner. Usage: nbody [BODIES]
#include "nbody.hpp"

#include "nbody_host.hpp"

#include <cstdio>
#include <cstdlib>

using namespace kiln;

int main(int argc, char** argv) {
  const Queue queue;
  long count = queue.target().kind == DeviceKind::gpu ? 100'000 : 2'000;
  char* rest = nullptr;
  if (argc > 1) count = std::strtol(argv[1], &rest, 10);
  if (argc > 2 || (rest && *rest != '\0') || count < 2 || count > 10'000'000) {
    std::fputs("usage: nbody [BODIES], where BODIES is from 2 to 10000000\n", stderr);
    return 2;
  }
  std::printf("%ld bodies on %s\n", count, queue.device().name().c_str());
  std::fflush(stdout);

  const auto host_bodies = random_bodies<float>(count);
  const Array<Body<float>> bodies(queue, host_bodies);
  Array<Body<float>> accel(queue, count);
  const TuneResult best = tune_nbody(accel, bodies, {.progress = true});

  for (const Trial& trial : best.trials()) {
    std::printf("%-42s", trial.configuration.to_string().c_str());
    if (trial.ok()) {
      std::printf("%9.1f GFLOP/s\n", gflops(count, trial.seconds));
    } else {
      std::printf("%s\n", trial.cause.c_str());
    }
  }
  const Trial& winner = best.winner();
  std::printf("winner: %s, %.1f GFLOP/s, %.2fx the default\n", winner.configuration.to_string().c_str(),
              gflops(count, winner.seconds), best.trials().front().seconds / winner.seconds);

  best.launch();
  const double error = relative_error(accel.to_vector(), host_bodies);
  std::printf("error against the host's double precision: %.1e\n", error);
  return error < float_error_limit ? 0 : 1;
}
