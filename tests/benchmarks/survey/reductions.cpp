// The survey's statements with reductions inside them, against the fastest copy that moves as many bytes.
#include <kiln/array/assignment.hpp>
#include <kiln/array/indexing.hpp>
#include <kiln/array/reductions.hpp>

#include "trial.hpp"

namespace bench::survey {
namespace {

/// A matrix whose rows run along `shape.axis`, with the host's statistics of some of them.
class HostRows {
 public:
  explicit HostRows(const Shape& shape)
      : input(random_input<float>(shape.size(), shape.seed)),
        length(shape.extents[shape.axis]),
        count(shape.size() / length),
        stride_(shape.axis == 1 ? 1 : count) {}

  struct Statistics {
    double sum = 0, exponentials = 0, squares = 0;
  };

  [[nodiscard]] std::size_t place(std::size_t row, std::size_t i) const {
    return stride_ == 1 ? row * length + i : i * stride_ + row;
  }

  /// Whether `is_right(row, statistics)` holds for the first row, the last, and others at random.
  [[nodiscard]] bool all_sampled(const std::function<bool(std::size_t, const Statistics&)>& is_right) const {
    for (std::size_t s = 0; s < std::max<std::size_t>(4, 200'000 / length); ++s) {
      const std::size_t row = s < 2 ? s * (count - 1) : scrambled(s) % count;
      Statistics found;
      for (std::size_t i = 0; i < length; ++i) {
        const double x = as<float>(*input)[place(row, i)];
        found = {found.sum + x, found.exponentials + std::exp(x), found.squares + x * x};
      }
      if (!is_right(row, found)) return false;
    }
    return true;
  }

  HostInput input;
  std::size_t length, count;

 private:
  std::size_t stride_;
};

/// A softmax, or a layer norm with a scale and a shift for each place in a row.
void set_normalization(Trial& trial, const kiln::Queue& queue, const Shape& shape) {
  const HostRows rows(shape);
  const bool is_softmax = shape.operation == Operation::softmax;
  const HostInput weights = random_input<float>(2 * rows.length, shape.seed + 1);
  trial.kiln.enqueue =
      [is_softmax, n = rows.length, along = kiln::axis(shape.axis).keep(), w = upload<float>(queue, *weights),
       x = view(upload<float>(queue, *rows.input), {shape.extents[0], shape.extents[1]}),
       y = view(trial.kiln.add_output<float>(queue, shape.size()), {shape.extents[0], shape.extents[1]})] {
        if (is_softmax) {
          const auto e = exp(x - max(x, along));
          return y.write(e / sum(e, along));
        }
        const auto weight = [&](std::size_t first) {
          return view(w.slice(first, first + n),
                      {along.dimension() == 0 ? n : 1, along.dimension() == 0 ? 1 : n});
        };
        const auto centred = x - mean(x, along);
        y.write(centred * rsqrt(mean(centred * centred, along) + 1e-5F) * weight(0) + weight(n));
      };
  trial.is_right = [=](const Outputs& out) {
    return rows.all_sampled([&](std::size_t row, const HostRows::Statistics& found) {
      const auto n = static_cast<double>(rows.length);
      const double mean = found.sum / n, deviation = std::sqrt(found.squares / n - mean * mean + 1e-5);
      for (std::size_t i = 0; i < rows.length; ++i) {
        const double x = as<float>(*rows.input)[rows.place(row, i)],
                     got = as<float>(out[0])[rows.place(row, i)];
        const double error = is_softmax ? got * found.exponentials / std::exp(x) - 1
                                        : got - (x - mean) / deviation * as<float>(*weights)[i] -
                                              as<float>(*weights)[rows.length + i];
        if (!(std::abs(error) < 1e-4)) return false;
      }
      return true;
    });
  };
}

void set_totals(Trial& trial, const kiln::Queue& queue, const Shape& shape) {
  const HostRows rows(shape);
  const bool is_sum = shape.operation == Operation::axis_sum;
  trial.kiln.enqueue = [is_sum, along = kiln::axis(shape.axis),
                        x = view(upload<float>(queue, *rows.input), {shape.extents[0], shape.extents[1]}),
                        y = trial.kiln.add_output<float>(queue, rows.count)] {
    if (is_sum) return y.write(sum(x, along));
    y.write(max(x, along) + log(sum(exp(x - max(x, along.keep())), along)));
  };
  trial.is_right = [=](const Outputs& out) {
    return rows.all_sampled([&](std::size_t row, const HostRows::Statistics& found) {
      const double wanted = is_sum ? found.sum : std::log(found.exponentials);
      return std::abs(as<float>(out[0])[row] - wanted) <
             2e-5 * (is_sum ? std::sqrt(static_cast<double>(rows.length)) : 1);
    });
  };
}

void set_distances(Trial& trial, const kiln::Queue& queue, const Shape& shape) {
  const std::size_t n = shape.extents[0], m = shape.extents[1], depth = shape.extents[2];
  const HostInput a = random_input<float>(n * depth, shape.seed),
                  b = random_input<float>(m * depth, shape.seed + 1);
  trial.kiln.enqueue = [left = view(upload<float>(queue, *a), {n, 1, depth}),
                        right = view(upload<float>(queue, *b), {1, m, depth}),
                        out = view(trial.kiln.add_output<float>(queue, n * m), {n, m})] {
    const auto difference = left - right;
    out.write(sqrt(sum(difference * difference, kiln::axis(2))));
  };
  trial.is_right = [=](const Outputs& out) {
    for (std::size_t s = 0; s < 100'000; ++s) {
      const std::size_t pair = s < 1000 ? n * m - 1 - s : scrambled(s) % (n * m);
      double total = 0;
      for (std::size_t k = 0; k < depth; ++k)
        total +=
            std::pow(double{as<float>(*a)[pair / m * depth + k]} - as<float>(*b)[pair % m * depth + k], 2);
      if (!(std::abs(as<float>(out[0])[pair] - std::sqrt(total)) < 1e-5)) return false;
    }
    return true;
  };
}

}  // namespace

Trial reduction_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  const Operation operation = shape.operation;
  const bool writes_all = operation == Operation::softmax || operation == Operation::layer_norm;
  Trial trial(queue);
  (writes_all                          ? set_normalization
   : operation == Operation::distances ? set_distances
                                       : set_totals)(trial, queue, shape);
  // A copy moves each of its bytes twice.
  add_copies(trial, queue, shape.extents[0] * shape.extents[1] * sizeof(float) / (writes_all ? 1 : 2), peers);
  return trial;
}

}  // namespace bench::survey
