// Times a trial's contenders, and checks their outputs.
#include "trial.hpp"

namespace bench::survey {

void Contender::read_from(const kiln::detail::Region& region, std::size_t element_bytes) {
  outputs.emplace_back([region, element_bytes] {
    Bytes bytes(region.size() * element_bytes);
    region.read(bytes.data(), region.size());
    return bytes;
  });
}

Bytes& Contender::add_host_output(std::size_t bytes) {
  const auto memory = std::make_shared<Bytes>(bytes, std::byte{0xFF});
  outputs.emplace_back([memory] { return *memory; });
  return *memory;
}

#ifdef KILN_BENCH_CUDA
cuda::Memory Contender::add_cuda_output(std::size_t bytes) {
  const cuda::Memory memory(bytes);
  outputs.emplace_back([memory] { return memory.to_vector<std::byte>(); });
  wait = cuda::finish;
  return memory;
}
#endif

namespace {

/// Times `calls` calls between two waits, and returns the seconds of one. With `warms_up` an untimed call
/// comes first, which pays for the GPU's switch between OpenCL's context and CUDA's.
std::function<double()> timed_calls(const Contender& side, int calls, bool warms_up) {
  return [&side, warms_up, timed = batched(calls, side.enqueue, side.wait)] {
    // A Cholesky factorization would fail on its own result.
    if (warms_up && side.restore) side.restore();
    if (warms_up) side.enqueue();
    if (side.restore) side.restore();
    side.wait();
    return timed();
  };
}

}  // namespace

Result measure(const Trial& trial) {
  constexpr double turn_seconds = 0.005, trial_seconds = 0.2;
  std::vector<const Contender*> sides{&trial.kiln};
  for (const Contender& peer : trial.peers) sides.push_back(&peer);

  // The first call builds the kernels. The second tells how many calls hide the cost of a wait.
  std::vector<std::function<double()>> turns(sides.size());
  for (std::size_t i = 0; i < sides.size(); ++i) turns[i] = timed_calls(*sides[i], 1, false);
  const std::vector<double> once = best_times(1, turns);
  double round_seconds = 0;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    // Work in place is waited for after each call, and so are its peers.
    const int calls =
        trial.kiln.restore ? 1 : static_cast<int>(std::clamp(turn_seconds / once[i], 1.0, 500.0));
    turns[i] = timed_calls(*sides[i], calls, once[i] < 10 * turn_seconds);
    if (trial.needs_rests) turns[i] = after_a_rest(turns[i]);
    round_seconds += calls * once[i];
  }
  const int rounds =
      static_cast<int>(std::clamp(trial_seconds / round_seconds, 3.0, trial.needs_rests ? 3.0 : 30.0));
  const std::vector<double> times = best_times(rounds, turns);

  for (const Contender* side : sides) {
    Outputs outputs(side->outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = side->outputs[i]();
    require((side->is_right ? side->is_right : trial.is_right)(outputs),
            "the result of " + side->name + " is wrong");
  }
  const auto fastest = std::min_element(times.begin() + 1, times.end());
  return {.peer = sides.at(static_cast<std::size_t>(fastest - times.begin()))->name,
          .seconds = times[0],
          .peer_seconds = *fastest};
}

}  // namespace bench::survey
