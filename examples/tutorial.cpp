// The programs of docs/tutorial.md, from saxpy to a tuned tiled matrix product.
#include <cstdio>
#include <kiln/kiln.hpp>
using namespace kiln;

constexpr auto saxpy =
    kernel("saxpy", {"y", "x", "a"}, [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
    });

bool run_saxpy(const Queue& queue) {
  Array<float> x(queue, {1, 2, 3}), y(queue, {10, 20, 30});
  queue.launch(saxpy, grid(y.size()).local(64), y, x, 2.0f);
  return y.to_vector() == std::vector<float>{12, 24, 36};
}

template <class T, int Power>
constexpr auto moments =
    kernel("moments", {"out", "in", "n"}, [](Builder& k, Global<T> out, Global<const T> in, Val<int> n) {
      auto row = k.global_id<int>(0);
      auto total = k.var(T(0), "total");
      for (auto j : k.range(n)) {  // runs on the device
        auto x = named("x", in[row * n + j]);
        auto term = x;
        for (int p = 1; p < Power; ++p) term = term * x;  // runs while recording
        total += term;
      }
      out[row] = total;
    });

static_assert(source_v<moments<float, 3>> ==
              R"(kernel void moments(global float* out, global const float* in, int n) {
  float total = 0.0f;
  const int i = (int)get_global_id(0);
  for (int j = 0; j < n; ++j) {
    const float x = in[i * n + j];
    total += x * x * x;
  }
  out[i] = total;
}
)");

bool run_moments(const Queue& queue) {
  Array<float> in(queue, {1, 2, 3, 4}), out(queue, 2);
  queue.launch(moments<float, 3>, grid(2), out, in, 2);
  return out.to_vector() == std::vector<float>{9, 91};
}

using Matrix = View2<float>;
using Factor = View2<const float>;

constexpr auto plain = kernel("plain", {"c", "a", "b"}, [](Builder& k, Matrix c, Factor a, Factor b) {
  auto column = k.global_id<int>(0), row = k.global_id<int>(1);
  k.if_(c.contains(row, column), [&] {
    auto total = k.var(0.0f);
    for (auto j : k.range(a.extent(1))) total += a(row, j) * b(j, column);
    c(row, column) = total;
  });
});

constexpr int m = 150, n = 200, depth = 100;

/// A matrix whose elements count from 0 to `period - 1`, over and over.
ArrayView<float, 2> counting(const Queue& queue, std::size_t rows, std::size_t columns, unsigned period) {
  std::vector<float> host(rows * columns);
  for (std::size_t i = 0; i < host.size(); ++i) host[i] = static_cast<float>(i % period);
  return view(Array<float>(queue, host), {rows, columns});
}

struct Problem {
  ArrayView<float, 2> c, a, b;

  explicit Problem(const Queue& queue)
      : c(counting(queue, m, n, 3)), a(counting(queue, m, depth, 7)), b(counting(queue, depth, n, 11)) {}

  /// Small whole numbers add up exactly, in any order.
  [[nodiscard]] bool is_solved() const {
    const std::vector<float> left = a.to_vector(), right = b.to_vector();
    std::vector<float> expected(c.size());
    for (int i = 0; i < m * n; ++i) {
      for (int j = 0; j < depth; ++j) expected[i] += left[i / n * depth + j] * right[j * n + i % n];
    }
    return c.to_vector() == expected;
  }
};

bool run_plain(const Queue& queue) {
  Problem p(queue);
  queue.launch(plain, grid(n, m).local(8, 8), p.c, p.a, p.b);
  return p.is_solved();
}

template <int Tile, int Rows>
constexpr auto tiled = kernel("tiled", {"c", "a", "b"}, [](Builder& k, Matrix c, Factor a, Factor b) {
  k.require_local_size(Tile, Tile / Rows);
  auto a_tile = view<Tile, Tile>(k.local<float, Tile * Tile>("a_tile"));
  auto b_tile = view<Tile, Tile>(k.local<float, Tile * Tile>("b_tile"));
  auto x = k.local_id<int>(0), y = k.local_id<int>(1) * Rows;
  auto column = k.global_id<int>(0), row = k.global_id<int>(1) * Rows;
  auto or_zero = [](const Factor& f, auto i, auto j) { return select(f.contains(i, j), f(i, j), 0); };

  std::array<Val<float>, Rows> totals{};
  for (auto start : k.range(0, a.extent(1), Tile)) {
    for (int r = 0; r < Rows; ++r) {
      a_tile(y + r, x) = or_zero(a, row + r, start + x);
      b_tile(y + r, x) = or_zero(b, start + y + r, column);
    }
    k.barrier();
    for (auto j : k.range(Tile)) {
      auto from_b = b_tile(j, x);
      for (int r = 0; r < Rows; ++r) totals[r] += a_tile(y + r, j) * from_b;
    }
    k.barrier();
  }
  for (int r = 0; r < Rows; ++r) {
    k.if_(c.contains(row + r, column), [&] { c(row + r, column) = totals[r]; });
  }
});

Grid tiled_grid(std::size_t height, std::size_t width, int rows) {
  return grid(width, (height + rows - 1) / rows);
}

bool run_tiled(const Queue& queue) {
  Problem p(queue);
  auto checked = queue.compile(tiled<8, 4>, {.checked = true});
  checked(tiled_grid(m, n, 4), p.c, p.a, p.b);
  return p.is_solved();
}

auto tilings() { return search_space(param<"tile", 8, 16>(), param<"rows", 1, 4>()); }

bool run_search(const Queue& queue) {
  Problem p(queue);
  auto make = [&](auto tile, auto rows) {
    return candidate(tiled<tile(), rows()>, tiled_grid(m, n, rows()), p.c, p.a, p.b);
  };
  auto best = tune(queue, tilings(), make, {.reference = candidate(plain, grid(n, m), p.c, p.a, p.b)});

  for (const Trial& trial : best.trials()) {
    std::printf("%s: %.3f ms %s\n", trial.configuration.to_string().c_str(), trial.seconds * 1e3,
                trial.cause.c_str());
  }
  std::printf("the best has tiles of %d and %d rows an item\n", best["tile"], best["rows"]);
  best.launch();
  return p.is_solved();
}

bool run_tuned(const Queue& queue) {
  auto make = [](auto tile, auto rows) {
    return variant(tiled<tile(), rows()>,
                   [=](const ProblemShape& size) { return tiled_grid(size[0], size[1], rows()); });
  };
  auto multiply = tuned(queue, "tutorial.multiply", tilings(), make, {.tune_on_first_use = true});

  Problem p(queue);
  multiply({m, n, depth}, p.c, p.a, p.b);
  std::puts(multiply.choice({m, n, depth}, p.c, p.a, p.b).reason().c_str());
  return p.is_solved();
}

int main() try {
  const Queue queue;
  std::puts(queue.device().name().c_str());
  bool right = run_saxpy(queue);
  right = right && run_moments(queue) && run_plain(queue) && run_tiled(queue);
  right = right && run_search(queue) && run_tuned(queue);
  std::puts(right ? "right" : "wrong");
  return right ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
