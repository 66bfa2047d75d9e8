// A step of preconditioned conjugate gradients, in three launches.
#pragma once

#include "linalg/krylov/system.hpp"

namespace kiln::detail::linalg::krylov {

/// The launches are the product with its dot, the new residual with its dots, and the new x and direction.
/// Only the last reads the direction to change it, so updating x there saves a pass over that vector.
template <class T>
class ConjugateGradients final : public Iteration {
  using R = RealPart<T>;

 public:
  using State = Recurrence<R, R>;

  explicit ConjugateGradients(const System<T>& system) : system_(system) {}

  Progress start(double squares, double goal) override {
    goal_ = static_cast<R>(goal);
    auto rho = static_cast<R>(squares);
    if (system_.m != nullptr) {
      multiply_with_dot(*system_.m, system_.r, z_, rz_);
      system_.share(rz_);
      rho = rz_[0];
    }
    rho_.fill(rho);
    p_.write(z_);
    const SolverStatus status = rho > 0 ? running : SolverStatus::indefinite_preconditioner;
    return states_.start(rho, squares, std::isfinite(rho) ? status : SolverStatus::not_finite);
  }

  void step() override {
    if (product_) {
      fuse(product_->store, product_->dot);
    } else {
      multiply_with_dot(system_.a, p_, system_.q, pq_);
    }
    system_.share(Slice<R>(pq_));
    update_residual();
    system_.share(sums_);
    update_solution();
  }

  Progress poll() override { return states_.poll(); }
  /// Waits, and returns the scalars of the last step.
  [[nodiscard]] State state() const { return states_.current()[0]; }

 private:
  using Sum = decltype(assign_sum(std::declval<Slice<R>>(), std::declval<Expression<R>>()));
  struct Product {
    Assignment store;
    Sum dot;
  };

  static Expression<R> real_dot(const Expression<T>& u, const Expression<T>& v) {
    return real_part(conjugate(u) * v);
  }

  static void multiply_with_dot(const Operator<T>& a, const Slice<T>& u, const Slice<T>& product,
                                const Slice<R>& dot) {
    multiply<T>(a, u, product, u, [&](const Expression<T>& with, const Expression<T>& result) {
      return std::tuple(assign_sum(dot, real_dot(with, result)));
    });
  }

  /// The statements of `multiply_with_dot`, if there is an operator and they stay the same.
  static std::optional<Product> kept_product(const Operator<T>* a, const Slice<T>& u, const Slice<T>& product,
                                             const Slice<R>& dot) {
    const auto result = a != nullptr && a->is_lazy ? a->apply(u, product) : std::nullopt;
    if (!result) return std::nullopt;
    return Product{assign(product, *result), assign_sum(dot, real_dot(u, product))};
  }

  void update_residual() const {
    if (preconditioning_ && system_.m->is_diagonal)
      return fuse(new_r_, new_squares_, preconditioning_->store, preconditioning_->dot);
    fuse(new_r_, new_squares_);
    if (system_.m != nullptr) multiply_with_dot(*system_.m, system_.r, z_, rz_);
  }

  void update_solution() {
    Call call(system_.queue(), "conjugate_gradients");
    const auto old_slot = call.read(states_.current(), "old");
    const auto pq_slot = call.read(pq_, "pq"), sums_slot = call.read(sums_, "sums");
    const auto z_slot = call.read(z_, "z");
    const auto goal = call.value(goal_, "goal"), unit = call.value(system_.unit, "unit");
    const auto x_slot = call.write(system_.x, "x"), p_slot = call.write(p_, "p");
    const auto next_slot = call.write(states_.advance(), "next");
    const auto rho_slot = call.write(rho_, "rho");
    Tiling::launch(call, p_.size(), false, [&](Frame& frame, const Tiling& tiling) {
      Builder& k = frame.builder();
      const Val<State> old = frame.read(old_slot)[0];
      const Span<const R> sums = frame.read(sums_slot);
      const Val<R> pq = frame.read(pq_slot)[0], squares = sums[0], rho = sums[sums.size() - 1];
      const auto alpha = k.var(old[&State::rho] / pq, "alpha"), beta = k.var(rho / old[&State::rho], "beta");

      auto status = k.var(old[&State::status], "status");
      stop_if(status, pq <= 0, SolverStatus::indefinite_matrix);
      stop_if(status, !isfinite(pq) || !isfinite(squares), SolverStatus::not_finite);
      // The residual can rise only by the root of the condition number.
      stop_if(status, squares > lost_squares<T>, SolverStatus::indefinite_matrix);
      const auto counts = k.var(status == running, "counts");
      stop_if(status, squares <= frame.value(goal), SolverStatus::converged);
      stop_if(status, !isfinite(rho), SolverStatus::not_finite);
      stop_if(status, rho <= 0, SolverStatus::indefinite_preconditioner);

      k.if_(k.global_id(0) == 0U, [&] {
        frame.write(next_slot)[0] =
            Val<State>(rho, alpha, squares, status, old[&State::steps] + cast<int>(counts));
        frame.write(rho_slot)[0] = select(status == running, rho, R{0});  // Then r stays as it is, too.
      });
      k.if_(counts, [&] {
        const Span<T> x = frame.write(x_slot), p = frame.write(p_slot);
        tiling.write<T>(k, {x, p}, [&](const Val<std::size_t>& i) -> std::vector<Val<T>> {
          const Val<T> direction = p[i];
          return {x[i] + direction * alpha * frame.value(unit), frame.read(z_slot)[i] + direction * beta};
        });
      });
    });
  }

  const System<T>& system_;
  Slice<T> p_ = system_.vector();
  Slice<T> z_ = system_.m != nullptr ? system_.vector() : system_.r;
  Slice<R> sums_ = system_.template scratch<R>(system_.m != nullptr ? 2 : 1);  // Of r with r, and with z.
  Slice<R> rz_ = sums_.slice(sums_.size() - 1, sums_.size());
  DeviceScalar<R> rho_{system_.queue()}, pq_{system_.queue()};
  Recurrences<R, R> states_{system_.queue()};
  R goal_ = 0;

  // These are the same in every step, so the host builds them once.
  std::optional<Product> product_ = kept_product(&system_.a, p_, system_.q, pq_);
  std::optional<Product> preconditioning_ = kept_product(system_.m, system_.r, z_, rz_);
  Assignment new_r_ =
      assign(system_.r, Expression<T>(system_.r) -
                            Expression<T>(system_.q) * (Expression<R>(rho_) / Expression<R>(pq_)));
  Sum new_squares_ = assign_sum(sums_.slice(0, 1), squared(Expression<T>(system_.r)));
};

}  // namespace kiln::detail::linalg::krylov
