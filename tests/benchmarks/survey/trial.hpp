// What the survey times for one shape: Kiln, its peers, and the check of their results.
#pragma once

#include <kiln/runtime/array.hpp>

#include <memory>

#include "../cuda/cuda.hpp"
#include "../reference.hpp"
#include "draw.hpp"

namespace bench::survey {

using Bytes = std::vector<std::byte>;
using Outputs = std::vector<Bytes>;

template <class T>
std::span<const T> as(const Bytes& bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
std::span<T> as_writable(Bytes& bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// An input that the contenders and their check share.
using HostInput = std::shared_ptr<const Bytes>;

/// `count` elements, each `make` of its own random bits.
template <class T, class Make>
std::shared_ptr<Bytes> random_input(std::size_t count, std::uint64_t seed, const Make& make) {
  const auto bytes = std::make_shared<Bytes>(count * sizeof(T));
  fill_random(as_writable<T>(*bytes), seed, make);
  return bytes;
}

template <class T>
HostInput random_input(std::size_t count, std::uint64_t seed) {
  return random_input<T>(count, seed, [](std::uint64_t bits) { return value_from<T>(bits); });
}

template <class T>
kiln::Slice<T> upload(const kiln::Queue& queue, const Bytes& host) {
  kiln::Array<T> array(queue, as<T>(host));
  return array;
}

/// One side of a comparison, with its memory allocated and its plans made. Outputs start with all bits set,
/// so that an element that is not written fails the check.
struct Contender {
  /// One that works on the host.
  explicit Contender(std::string its_name) : name(std::move(its_name)) {}
  /// One that works on a queue.
  Contender(std::string its_name, const kiln::Queue& queue)
      : name(std::move(its_name)), wait([queue] { queue.finish(); }) {}

  std::string name;
  std::function<void()> enqueue;
  std::function<void()> wait = [] {};
  std::function<void()> restore;  ///< For work in place: puts the input back, and is not timed.
  std::vector<std::function<Bytes()>> outputs;
  std::function<bool(const Outputs&)> is_right;  ///< Replaces the trial's check, for other work than Kiln's.

  /// Adds an output that is already allocated.
  void read_from(const kiln::detail::Region& region, std::size_t element_bytes);

  template <class T>
  kiln::Slice<T> add_output(const kiln::Queue& queue, std::size_t count) {
    T unwritten;
    std::memset(static_cast<void*>(&unwritten), 0xFF, sizeof(T));
    kiln::Array<T> array(queue, count, unwritten);
    read_from(kiln::detail::region_of(array), sizeof(T));
    return array;
  }

  /// The memory lasts as long as the contender.
  Bytes& add_host_output(std::size_t bytes);

#ifdef KILN_BENCH_CUDA
  /// Also makes `wait` wait for CUDA.
  cuda::Memory add_cuda_output(std::size_t bytes);
#endif
};

struct Trial {
  explicit Trial(const kiln::Queue& queue) : kiln("Kiln", queue) {}

  Contender kiln;
  std::vector<Contender> peers;  ///< The fastest counts.
  std::function<bool(const Outputs&)> is_right;
  bool needs_rests = false;  ///< Whether each turn comes `after_a_rest`.
};

/// Whose libraries can be compared with a device.
enum class Peers : std::uint8_t { none, host, nvidia };

Trial gemm_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial tensor_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial fft_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial primitive_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial statement_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial segment_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial reduction_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial factorization_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial sparse_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial analysis_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);
Trial cg_trial(const kiln::Queue& queue, const Shape& shape, Peers peers);

#ifdef KILN_BENCH_OPENBLAS
/// Calls `solve`, which uses OpenBLAS, for each problem of a batch, and keeps all cores busy.
template <class Solve>
void openblas_batch(std::size_t batch, const Solve& solve) {
  if (batch == 1) return solve(0);
  // Small problems are faster with a thread for each than with all threads on each.
  const int threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
  const auto solve_range = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) solve(i);
  };
  in_parallel(batch, solve_range, 1);
  openblas_set_num_threads(threads);
}
#endif

/// Makes copies of `bytes` a trial's peers.
void add_copies(Trial& trial, const kiln::Queue& queue, std::size_t bytes, Peers peers);

/// Times the contenders in turns. Then it checks all their results, and throws if one is wrong.
Result measure(const Trial& trial);

}  // namespace bench::survey
