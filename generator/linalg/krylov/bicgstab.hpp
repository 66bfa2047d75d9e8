// A step of BiCGStab, preconditioned from the right, in five launches.
#pragma once

#include "linalg/krylov/system.hpp"

namespace kiln::detail::linalg::krylov {

/// The names are van der Vorst's. Only a step's last kernel judges the scalars and changes x.
template <class T>
class Bicgstab final : public Iteration {
  using R = RealPart<T>;
  using State = Recurrence<R, T>;

 public:
  explicit Bicgstab(const System<T>& system) : system_(system) {}

  Progress start(double squares, double goal) override {
    goal_ = static_cast<R>(goal);
    shadow_.write(system_.r);
    p_.write(system_.r);
    return states_.start(static_cast<R>(squares), squares, running);
  }

  void step() override {
    multiply_with_dots(p_, y_, v_, shadow_, shadow_v_, vv_);
    update_s();
    multiply_with_dots(s_, z_, t_, s_, st_, tt_);

    // t is 0 if s is, and then the first half of the step has solved the system.
    const Expression<R> tt = tt_;
    const Expression<T> omega = conjugate(Expression<T>(st_)) / select(tt > R{0}, tt, R{1});
    const Expression<T> r = Expression<T>(s_) - omega * Expression<T>(t_);
    fuse(assign(system_.r, r), assign_sum(rho_, conjugate(Expression<T>(shadow_)) * r),
         assign_sum(squares_, squared(r)));
    system_.share(rho_, squares_);
    update_solution();
  }

  Progress poll() override { return states_.poll(); }

 private:
  /// Sets `product` to A M u, and takes its dots with `other` and with itself.
  void multiply_with_dots(const Slice<T>& u, const Slice<T>& preconditioned, const Slice<T>& product,
                          const Slice<T>& other, const Slice<T>& dot, const Slice<R>& squares) const {
    if (system_.m != nullptr) multiply<T>(*system_.m, u, preconditioned);
    multiply<T>(system_.a, preconditioned, product, other,
                [&](const Expression<T>& with, const Expression<T>& result) {
                  return std::tuple(assign_sum(dot, conjugate(with) * result),
                                    assign_sum(squares, squared(result)));
                });
    system_.share(dot, squares);
  }

  /// 0 for a divisor of 0, so that a breakdown makes no NaN.
  static Val<T> quotient(const Val<T>& a, const Val<T>& b) {
    const Val<R> size = magnitude(b);
    if constexpr (std::floating_point<T>) {
      return select(size == 0, R{0}, a / b);
    } else {
      const Val<T> direction = b / size;
      return select(size == 0, Val<T>(), a * conj(direction) / (norm(direction) * size));
    }
  }

  void update_s() const {
    Call call(system_.queue(), "bicgstab_half");
    const auto old = call.read(states_.current(), "old");
    const auto dot = call.read(shadow_v_, "shadow_v"), r = call.read(system_.r, "r"), v = call.read(v_, "v");
    const auto s = call.write(s_, "s");
    Tiling::launch(call, s_.size(), false, [&](Frame& frame, const Tiling& tiling) {
      Builder& k = frame.builder();
      const auto alpha = k.var(quotient(frame.read(old)[0][&State::rho], frame.read(dot)[0]), "alpha");
      tiling.write<T>(k, {frame.write(s)}, [&](const Val<std::size_t>& i) -> std::vector<Val<T>> {
        return {frame.read(r)[i] - alpha * frame.read(v)[i]};
      });
    });
  }

  void update_solution() {
    const bool is_preconditioned = system_.m != nullptr;
    Call call(system_.queue(), "bicgstab");
    const auto old_slot = call.read(states_.current(), "old");
    const auto dot_slot = call.read(shadow_v_, "shadow_v"), st = call.read(st_, "st");
    const auto rho_slot = call.read(rho_, "rho");
    const auto vv_slot = call.read(vv_, "vv"), tt_slot = call.read(tt_, "tt");
    const auto squares_slot = call.read(squares_, "squares");
    const auto r = call.read(system_.r, "r"), v = call.read(v_, "v"), z = call.read(z_, "z");
    const auto goal = call.value(goal_, "goal"), unit = call.value(system_.unit, "unit");
    const auto x_slot = call.write(system_.x, "x"), p_slot = call.write(p_, "p");
    const auto y = is_preconditioned ? call.read(y_, "y") : p_slot;
    const auto next_slot = call.write(states_.advance(), "next");
    call.key(is_preconditioned);
    Tiling::launch(call, p_.size(), false, [&](Frame& frame, const Tiling& tiling) {
      Builder& k = frame.builder();
      const Val<State> old = frame.read(old_slot)[0];
      const Val<T> dot = frame.read(dot_slot)[0], rho = frame.read(rho_slot)[0];
      const Val<R> vv = frame.read(vv_slot)[0], tt = frame.read(tt_slot)[0];
      const Val<R> squares = frame.read(squares_slot)[0];
      const auto alpha = k.var(quotient(old[&State::rho], dot), "alpha");
      const auto omega = k.var(conjugate(frame.read(st)[0]) / select(tt > 0, tt, R{1}), "omega");
      const auto beta = k.var(quotient(quotient(rho, dot), omega), "beta");

      auto status = k.var(old[&State::status], "status");
      stop_if(status, !isfinite(vv), SolverStatus::not_finite);
      // A step that long would leave no digit of the residual.
      const auto is_too_long = epsilon<T> * magnitude(alpha) * sqrt(vv) >= sqrt(old[&State::squares]);
      stop_if(status, magnitude(dot) == 0 || is_too_long, SolverStatus::breakdown);
      stop_if(status, !isfinite(tt) || !isfinite(squares), SolverStatus::not_finite);
      stop_if(status, squares > lost_squares<T>, SolverStatus::breakdown);
      const auto counts = k.var(status == running, "counts");
      stop_if(status, squares <= frame.value(goal), SolverStatus::converged);
      stop_if(status, magnitude(omega) == 0 || magnitude(rho) <= epsilon<T> * epsilon<T> * sqrt(squares),
              SolverStatus::breakdown);

      k.if_(k.global_id(0) == 0U, [&] {
        frame.write(next_slot)[0] =
            Val<State>(rho, alpha, squares, status, old[&State::steps] + cast<int>(counts));
      });
      k.if_(counts, [&] {
        const Span<T> x = frame.write(x_slot), p = frame.write(p_slot);
        tiling.write<T>(k, {x, p}, [&](const Val<std::size_t>& i) -> std::vector<Val<T>> {
          return {x[i] + (alpha * frame.read(y)[i] + omega * frame.read(z)[i]) * frame.value(unit),
                  frame.read(r)[i] + beta * (p[i] - omega * frame.read(v)[i])};
        });
      });
    });
  }

  const System<T>& system_;
  Slice<T> shadow_ = system_.vector(), p_ = system_.vector(), v_ = system_.vector(), s_ = system_.vector();
  Slice<T> t_ = system_.q;
  Slice<T> y_ = system_.m != nullptr ? system_.vector() : p_;
  Slice<T> z_ = system_.m != nullptr ? system_.vector() : s_;
  Slice<T> shadow_v_ = system_.scratch(1), rho_ = system_.scratch(1);
  Slice<R> vv_ = system_.template scratch<R>(1), squares_ = system_.template scratch<R>(1);
  DeviceScalar<T> st_{system_.queue()};
  DeviceScalar<R> tt_{system_.queue()};
  Recurrences<R, T> states_{system_.queue()};
  R goal_ = 0;
};

}  // namespace kiln::detail::linalg::krylov
