// A cycle of GMRES, preconditioned from the right.
#pragma once

#include <kiln/array/reductions.hpp>

#include "linalg/krylov/system.hpp"

namespace kiln::detail::linalg::krylov {

/// GMRES's small least-squares problem, which Givens rotations keep triangular as its columns arrive.
class HessenbergProblem {
 public:
  using Number = std::complex<double>;

  explicit HessenbergProblem(double residual = 0) : right_side_{residual} {}

  /// Adds a column with one more element, `below`. Refuses one that is within `noise` of the others' span.
  bool add(std::vector<Number> column, double below, double noise) {
    for (std::size_t i = 0; i < rotations_.size(); ++i) rotations_[i].apply(column[i], column[i + 1]);
    const double length = std::hypot(std::abs(column.back()), below);
    if (length <= noise) return false;
    rotations_.push_back({column.back() / length, below / length});
    column.back() = length;
    columns_.push_back(std::move(column));
    right_side_.emplace_back();
    rotations_.back().apply(right_side_[columns_.size() - 1], right_side_.back());
    return true;
  }

  [[nodiscard]] double squares() const { return std::norm(right_side_.back()); }

  [[nodiscard]] std::vector<Number> solution() const {
    std::vector<Number> y(right_side_.begin(), right_side_.end() - 1);
    for (std::size_t j = y.size(); j-- != 0;) {
      y[j] /= columns_[j][j].real();
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    Number cosine;
    double sine;

    void apply(Number& upper, Number& lower) const {
      const Number rotated = std::conj(cosine) * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = rotated;
    }
  };

  std::vector<Rotation> rotations_;
  std::vector<std::vector<Number>> columns_;
  std::vector<Number> right_side_;
};

/// The device builds an orthonormal basis by classical Gram-Schmidt, twice a step: that is as accurate as the
/// modified form, with two reductions however long the basis is. It never needs the least-squares problem,
/// so the host solves that, from the dots that it reads when it polls.
template <class T>
class Gmres final : public Iteration {
  using R = RealPart<T>;

 public:
  /// A cycle has at most `length` steps.
  Gmres(const System<T>& system, std::size_t length)
      : system_(system),
        stride_(padded(system.x.size())),
        dots_stride_(padded(length + 1)),
        basis_(system.scratch((length + 1) * stride_)),
        dots_(make_scratch<T>(system.queue(), 2 * length * dots_stride_)) {}

  Progress start(double squares, double goal) override {
    goal_ = goal;
    queued_ = 0;
    problem_ = HessenbergProblem(std::sqrt(squares));
    vector(0).fill(T{});
    add(vector(0), system_.r, {1 / std::sqrt(squares)});
    return progress_ = {running, 0, squares};
  }

  void step() override {
    const std::size_t count = ++queued_, size = system_.x.size();
    const Slice<T> w = vector(count);
    multiply<T>(system_.a, preconditioned(vector(count - 1)), w);
    // w is the basis's next vector, so the last dot is its squared norm.
    const Expression<T> basis = view(basis_, {count + 1, size}, {stride_, 1});
    const Expression<T> products = sum(conjugate(basis) * Expression<T>(view(w, {1, size})), axis(1));
    for (const std::size_t pass : {0U, 1U}) {
      const std::size_t first = (2 * (count - 1) + pass) * dots_stride_;
      const Slice<T> dots = dots_.slice(first, first + count + 1);
      fuse(assign(dots, products));
      system_.share(dots);
      subtract(w, basis_.slice(0, count * stride_), dots.slice(0, count + pass), count);
    }
  }

  Progress poll() override {
    const auto done = static_cast<std::size_t>(progress_.steps);
    const std::vector<T> dots = dots_.slice(2 * done * dots_stride_, 2 * queued_ * dots_stride_).to_vector();
    for (std::size_t j = done; j < queued_ && progress_.status == running; ++j) {
      const T* const first = &dots[2 * (j - done) * dots_stride_];
      progress_.status = add_column({first, j + 2}, {first + dots_stride_, j + 2});
    }
    return progress_;
  }

  void finish() override {
    if (progress_.steps == 0) return;
    system_.q.fill(T{});
    add(system_.q, basis_, problem_.solution());
    add(system_.x, preconditioned(system_.q), {system_.unit});
  }

 private:
  /// Slices that are all aligned alike share their kernels.
  static std::size_t padded(std::size_t size) { return (size / 32 + 1) * 32; }

  [[nodiscard]] Slice<T> vector(std::size_t j) const {
    return basis_.slice(j * stride_, j * stride_ + system_.x.size());
  }

  [[nodiscard]] Slice<T> preconditioned(const Slice<T>& u) const {
    if (system_.m == nullptr) return u;
    multiply<T>(*system_.m, u, system_.r);
    return system_.r;
  }

  SolverStatus add_column(std::span<const T> first_pass, std::span<const T> second_pass) {
    using Number = HessenbergProblem::Number;
    std::vector<Number> column;
    double rest = std::real(second_pass.back());
    for (std::size_t i = 0; i + 1 < first_pass.size(); ++i) {
      column.push_back(Number(first_pass[i]) + Number(second_pass[i]));
      rest -= std::norm(Number(second_pass[i]));
    }
    const double noise = epsilon<T> * std::sqrt(std::real(first_pass.back()));
    if (!std::isfinite(noise) || !std::isfinite(rest)) return SolverStatus::not_finite;
    // If only rounding is left of the new vector, the basis already spans the solution.
    if (!problem_.add(std::move(column), rest > noise * noise ? std::sqrt(rest) : 0, noise))
      return SolverStatus::breakdown;
    ++progress_.steps;
    progress_.squares = problem_.squares();
    return progress_.squares <= goal_ ? SolverStatus::converged : running;
  }

  /// Adds to `target` the first of `vectors`, times their weights.
  void add(const Slice<T>& target, const Slice<T>& vectors,
           const std::vector<HessenbergProblem::Number>& weights) const {
    std::vector<T> negated(weights.size());
    std::ranges::transform(weights, negated.begin(), [](const HessenbergProblem::Number& weight) {
      if constexpr (std::floating_point<T>) {
        return static_cast<T>(-weight.real());
      } else {
        return static_cast<T>(-weight);
      }
    });
    const Slice<T> on_device = system_.scratch(negated.size());
    on_device.write(negated);
    subtract(target, vectors, on_device, negated.size());
  }

  /// Subtracts `count` vectors times their weights. If there is one more weight, it is the target's squared
  /// norm, and the result is normalized by what Pythagoras leaves of that.
  void subtract(const Slice<T>& target, const Slice<T>& vectors, const Slice<T>& weights,
                std::size_t count) const {
    Call call(system_.queue(), "gmres_subtract");
    const auto vectors_slot = call.read(vectors, "vectors"), weights_slot = call.read(weights, "weights");
    const auto count_slot = call.value(count, "count"), stride = call.value(stride_, "stride");
    const auto target_slot = call.write(target, "target");
    Tiling::launch(call, target.size(), true, [&](Frame& frame, const Tiling& tiling) {
      Builder& k = frame.builder();
      const Span<T> w = frame.write(target_slot);
      const Span<const T> h = frame.read(weights_slot);
      tiling.write<T>(k, {w}, [&](const Val<std::size_t>& i) -> std::vector<Val<T>> {
        auto value = k.var(w[i], "value");
        auto removed = k.var(R{0}, "removed");
        for (auto j : k.range(frame.value(count_slot)).unroll(4)) {
          const Val<T> weight = h[j];
          value = value - weight * frame.read(vectors_slot)[j * frame.value(stride) + i];
          removed += squared(weight);
        }
        k.if_(h.size() > frame.value(count_slot), [&] {
          const Val<R> rest = real_part(h[h.size() - 1]) - removed;
          value = value * select(rest > 0, 1 / sqrt(rest), R{0});
        });
        return {value};
      });
    });
  }

  const System<T>& system_;
  std::size_t stride_, dots_stride_;
  Slice<T> basis_;
  Slice<T> dots_;  // Those of each step's two passes.
  HessenbergProblem problem_;
  Progress progress_;
  std::size_t queued_ = 0;
  double goal_ = 0;
};

}  // namespace kiln::detail::linalg::krylov
