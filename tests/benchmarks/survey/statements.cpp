// The survey's array statements, against the fastest copy that moves as many bytes.
#include <kiln/array/assignment.hpp>
#include <kiln/array/indexing.hpp>
#include <kiln/array/random.hpp>

#include "trial.hpp"

namespace bench::survey {
namespace {

/// A check of the first and the last elements, and of others at random, against `wanted(index)`.
template <class T>
std::function<bool(const Outputs&)> sampled(double tolerance,
                                            const std::function<double(std::size_t)>& wanted) {
  return [=](const Outputs& out) {
    const std::span<const T> got = as<T>(out[0]);
    const auto is_close = [&](std::size_t i) {
      return std::abs(static_cast<double>(got[i]) - wanted(i)) <= tolerance;
    };
    for (std::size_t s = 0; s < 100'000; ++s) {
      if (!is_close(s) || !is_close(got.size() - 1 - s) || !is_close(scrambled(s) % got.size())) return false;
    }
    return true;
  };
}

/// `z = f(x, y)`, where `f` works on expressions and on the host.
template <class T, class F>
void set_binary(Trial& trial, const kiln::Queue& queue, const Shape& shape, double tolerance, F f) {
  const HostInput x = random_input<T>(shape.size(), shape.seed),
                  y = random_input<T>(shape.size(), shape.seed + 1);
  trial.kiln.enqueue = [f, left = upload<T>(queue, *x), right = upload<T>(queue, *y),
                        z = trial.kiln.add_output<T>(queue, shape.size())] {
    z.write(kiln::cast<T>(f(left, right)));
  };
  trial.is_right = sampled<T>(tolerance, [=](std::size_t i) { return f(as<T>(*x)[i], as<T>(*y)[i]); });
}

/// Philox4x32-10, and then the Box-Muller transform.
double host_normal(std::uint64_t counter, std::uint64_t seed) {
  const auto low = [](std::uint64_t x) { return x & 0xFFFF'FFFFU; };
  std::array<std::uint64_t, 4> words{low(counter), counter >> 32U, 0, 0};
  for (std::uint64_t round = 0; round < 10; ++round) {
    const std::uint64_t first = words[0] * 0xD251'1F53U, second = words[2] * 0xCD9E'8D57U;
    words = {second >> 32U ^ words[1] ^ low(seed + round * 0x9E37'79B9U), low(second),
             first >> 32U ^ words[3] ^ low((seed >> 32U) + round * 0xBB67'AE85U), low(first)};
  }
  const auto unit = [](std::uint64_t word) { return static_cast<double>(word >> 8U) * 0x1p-24; };
  return std::sqrt(-2 * std::log(1 - unit(words[0]))) * std::cos(2 * std::numbers::pi * unit(words[2]));
}

void set_normals(Trial& trial, const kiln::Queue& queue, const Shape& shape) {
  trial.kiln.enqueue = [seed = shape.seed, z = trial.kiln.add_output<float>(queue, shape.size())] {
    z.write(kiln::random_normal(kiln::indices(z.queue(), z.size()), seed));
  };
  trial.is_right = sampled<float>(1e-4, [seed = shape.seed](std::size_t i) { return host_normal(i, seed); });
}

/// The Laplacian of 5 or 7 points, with clamped edges.
void set_stencil(Trial& trial, const kiln::Queue& queue, const Shape& shape) {
  const HostInput x = random_input<float>(shape.size(), shape.seed);
  trial.kiln.enqueue = [e = shape.extents, in = upload<float>(queue, *x),
                        out = trial.kiln.add_output<float>(queue, shape.size())] {
    if (e.size() == 2) {
      const auto u = view(in, {e[0], e[1]});
      const auto at = [&](int i, int j) { return kiln::neighbour(u, {i, j}, kiln::clamped_edges); };
      view(out, {e[0], e[1]}) = at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4.0F * u;
    } else {
      const auto u = view(in, {e[0], e[1], e[2]});
      const auto at = [&](int i, int j, int k) { return kiln::neighbour(u, {i, j, k}, kiln::clamped_edges); };
      view(out, {e[0], e[1], e[2]}) =
          at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1) - 6.0F * u;
    }
  };
  trial.is_right = sampled<float>(1e-5, [x, e = shape.extents](std::size_t i) {
    const std::span<const float> u = as<float>(*x);
    double total = 0;
    for (std::size_t d = e.size(), stride = 1; d-- > 0; stride *= e[d]) {
      const std::size_t at = i / stride % e[d];
      total += double{u[at == 0 ? i : i - stride]} + u[at + 1 == e[d] ? i : i + stride] - 2.0 * u[i];
    }
    return total;
  });
}

void set_permutation(Trial& trial, const kiln::Queue& queue, const Shape& shape) {
  const HostInput x = random_input<float>(shape.size(), shape.seed);
  const std::size_t dense[] = {shape.extents[1] * shape.extents[2], shape.extents[2], 1};
  std::array<std::size_t, 3> e{}, s{};
  for (std::size_t d = 0; d < 3; ++d) {
    e[d] = shape.extents[shape.order[d]];
    s[d] = dense[shape.order[d]];
  }
  trial.kiln.enqueue = [in = view(upload<float>(queue, *x), {e[0], e[1], e[2]}, {s[0], s[1], s[2]}),
                        out = view(trial.kiln.add_output<float>(queue, shape.size()), {e[0], e[1], e[2]})] {
    out.write(in);
  };
  trial.is_right = sampled<float>(0, [=](std::size_t i) {
    return as<float>(*x)[i / e[2] / e[1] * s[0] + i / e[2] % e[1] * s[1] + i % e[2] * s[2]];
  });
}

}  // namespace

// A driver's own copy may be slower than a kernel, as PoCL's is with its one thread. So all of them run.
void add_copies(Trial& trial, const kiln::Queue& queue, std::size_t bytes, [[maybe_unused]] Peers peers) {
  using Word = std::uint32_t;
  const std::size_t words = bytes / sizeof(Word);
  const HostInput x = random_input<Word>(words, 1);
  const kiln::Slice<Word> from = upload<Word>(queue, *x);
  Contender by_driver("OpenCL's copy", queue), by_kernel("Kiln's plain copy", queue);
  by_driver.enqueue = [from, to = by_driver.add_output<Word>(queue, words)] { to.write(from); };
  by_kernel.enqueue = [from, to = by_kernel.add_output<Word>(queue, words)] {
    to.write(kiln::Expression<Word>(from));
  };
  trial.peers = {by_driver, by_kernel};
#ifdef KILN_BENCH_CUDA
  if (peers == Peers::nvidia) {
    Contender& peer = trial.peers.emplace_back("cudaMemcpy");
    peer.enqueue = [source = cuda::Memory(*x), to = peer.add_cuda_output(x->size())] {
      to.copy_from(source);
    };
  }
#endif
  for (Contender& peer : trial.peers)
    peer.is_right = [x](const Outputs& out) { return std::memcmp(out[0].data(), x->data(), x->size()) == 0; };
}

Trial statement_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  const Operation operation = shape.operation;
  Trial trial(queue);
  if (operation == Operation::half_axpy)
    set_binary<kiln::half>(trial, queue, shape, 2e-3,
                           [](const auto& x, const auto& y) { return 1.5F * x + y; });
  if (operation == Operation::byte_mean)
    set_binary<std::uint8_t>(trial, queue, shape, 0,
                             [](const auto& x, const auto& y) { return (x + y) >> 1; });
  if (operation == Operation::normals) set_normals(trial, queue, shape);
  if (operation == Operation::stencil) set_stencil(trial, queue, shape);
  if (operation == Operation::permutation) set_permutation(trial, queue, shape);

  // A copy moves each of its bytes twice.
  const bool is_binary = operation == Operation::half_axpy || operation == Operation::byte_mean;
  const std::size_t arrays = is_binary ? 3 : operation == Operation::normals ? 1 : 2;
  add_copies(trial, queue, arrays * shape.size() * size_of(shape.type) / 2, peers);
  return trial;
}

}  // namespace bench::survey
