// Runs a Krylov method in cycles, and judges each by the true residual.
#include <kiln/linalg/solvers.hpp>

#include <memory>

#include "linalg/krylov/bicgstab.hpp"
#include "linalg/krylov/conjugate_gradients.hpp"
#include "linalg/krylov/gmres.hpp"
#include "linalg/krylov/ranks.hpp"

namespace kiln {
namespace detail::linalg {
namespace krylov {
namespace {

/// `SolverOptions`, checked and with the defaults filled in.
struct Settings {
  Method method;
  double epsilon;
  double tolerance, absolute_tolerance;
  std::int64_t unknowns;  ///< On all ranks.
  std::int64_t max_iterations, cycle_length;
};

Settings settings_for(Method method, const SolverOptions& options, double epsilon, std::size_t size,
                      const Ranks* ranks) {
  const double tolerance = options.tolerance.value_or(std::sqrt(epsilon));
  if (!(tolerance >= 0) || !(options.absolute_tolerance >= 0))
    throw UsageError("a solver's tolerance is negative or NaN; give 0 or more");
  if (options.max_iterations.value_or(0) < 0)
    throw UsageError("a solver's max_iterations is negative; give 0 or more, or leave it out");
  if (options.restart < 1)
    throw UsageError("a solver's restart is " + std::to_string(options.restart) + "; give 1 or more");

  auto total = static_cast<double>(size);
  if (ranks != nullptr) ranks->sum({&total, 1});
  const auto unknowns = static_cast<std::int64_t>(total);
  const std::int64_t limit = options.max_iterations.value_or(std::max<std::int64_t>(10 * unknowns, 1000));
  const std::int64_t cycle =
      method == Method::gmres ? std::min({std::int64_t{options.restart}, unknowns, limit}) : limit;
  require_same_on_all(ranks, "solvers, types or options",
                      {static_cast<double>(method), epsilon, tolerance, options.absolute_tolerance,
                       static_cast<double>(limit), static_cast<double>(cycle)});
  return {method, epsilon, tolerance, options.absolute_tolerance, unknowns, limit, cycle};
}

/// How many steps to queue before the next poll. A poll idles the device, and steps past the end are wasted,
/// so this aims a little short of where the rate so far would reach the goal. No clock enters it.
std::int64_t steps_until_poll(const Progress& progress, double start, double goal, std::int64_t unknowns) {
  constexpr double fewest = 4;
  const double most = unknowns > 1'000'000 ? 16 : 64;  // Beside a long step, a poll costs little.
  const auto steps = static_cast<double>(progress.steps);
  const double fall = std::log(start / progress.squares);
  const double expected = fall > 0 ? steps * std::log(progress.squares / goal) / fall : most;
  return static_cast<std::int64_t>(std::max(fewest, std::min({most, 2 * steps, 0.75 * expected})));
}

Progress run_cycle(const Queue& queue, Iteration& iteration, double start, double goal, std::int64_t length,
                   std::int64_t unknowns) {
  Progress progress = iteration.start(start, goal);
  while (progress.status == running && progress.steps < length) {
    const std::int64_t count =
        std::min(steps_until_poll(progress, start, goal, unknowns), length - progress.steps);
    for (std::int64_t step = 0; step < count; ++step) {
      iteration.step();
      if (step % 16 == 0) queue.flush();  // Some drivers start nothing before that.
    }
    progress = iteration.poll();
  }
  iteration.finish();
  return progress;
}

/// Why no further cycle can help after this one has changed the true residual by `ratio`, or else `running`.
SolverStatus verdict_on(const Progress& cycle, double ratio, const Settings& settings) {
  const bool has_fallen = ratio < 1 - 4 * settings.epsilon;
  switch (cycle.status) {
    case SolverStatus::converged:  // The recurrence has drifted from the truth.
      return ratio < 0.9 ? running : SolverStatus::stagnated;
    case SolverStatus::breakdown:
      if (settings.method == Method::gmres) return has_fallen ? running : cycle.status;
      // BiCGStab gets a new shadow residual, which usually helps unless it was diverging.
      return cycle.steps > 0 && ratio * std::sqrt(settings.epsilon) < 1 ? running : cycle.status;
    case running:
      return settings.method == Method::gmres && cycle.steps == settings.cycle_length && !has_fallen
                 ? SolverStatus::stagnated
                 : running;
    default:
      return cycle.status;
  }
}

template <class T>
std::unique_ptr<Iteration> iteration_for(const System<T>& system, const Settings& settings) {
  if (settings.method == Method::conjugate_gradients) return std::make_unique<ConjugateGradients<T>>(system);
  if (settings.method == Method::bicgstab) return std::make_unique<Bicgstab<T>>(system);
  return std::make_unique<Gmres<T>>(system, static_cast<std::size_t>(settings.cycle_length));
}

template <class T>
SolverResult run_cycles(System<T>& system, const Settings& settings) {
  const double b_norm = system.right_side_norm();
  if (b_norm == 0) {
    system.x.fill(T{});
    return {true, 0, 0, SolverStatus::converged};
  }
  const double goal = std::max(settings.tolerance * b_norm, settings.absolute_tolerance);
  const std::unique_ptr<Iteration> iteration = iteration_for(system, settings);
  double norm = system.residual_norm();
  std::int64_t steps = 0;
  SolverStatus status = running;
  bool has_drifted = false;
  for (;;) {
    if (norm <= goal)
      status = system.has_finite_solution() ? SolverStatus::converged : SolverStatus::not_finite;
    if (!std::isfinite(norm) || !std::isfinite(b_norm)) status = SolverStatus::not_finite;
    if (status != running || steps == settings.max_iterations) break;

    // A recurrence says nothing below epsilon. After one has drifted, the next must fall far enough to show
    // whether the true residual follows.
    const double fall = std::clamp(goal / norm, settings.epsilon, has_drifted ? 0.25 : 1);
    const double start = std::pow(system.normalize(norm), 2);
    const Progress cycle =
        run_cycle(system.queue(), *iteration, start, start * fall * fall,
                  std::min(settings.cycle_length, settings.max_iterations - steps), settings.unknowns);
    steps += cycle.steps;
    const double before = std::exchange(norm, system.residual_norm());
    const bool is_first_drift = cycle.status == SolverStatus::converged && !std::exchange(has_drifted, true);
    status = is_first_drift ? running : verdict_on(cycle, norm / before, settings);
  }
  return {status == SolverStatus::converged, static_cast<std::size_t>(steps), norm / b_norm, status};
}

}  // namespace
}  // namespace krylov

template <class T>
SolverResult run_solver(Method method, const Operator<T>& a, const Operator<T>* preconditioner,
                        const Slice<const T>& b, const Slice<T>& x, const SolverOptions& options) {
  using namespace krylov;
  SolverResult result;
  run_as_solver(a.ranks.get(), [&] {
    if (b.size() != x.size()) {
      throw UsageError("a solver's b has " + std::to_string(b.size()) + " elements, but its x has " +
                       std::to_string(x.size()) + "; give vectors of one size");
    }
    require_shape(a, "the matrix", x.size(), x.size());
    if (preconditioner != nullptr) require_shape(*preconditioner, "the preconditioner", x.size(), x.size());
    require_same_on_all(a.ranks.get(), "kinds of preconditioner",
                        {preconditioner == nullptr ? 0.0 : (preconditioner->ranks ? 1.0 : 2.0)});
    const Settings settings = settings_for(method, options, epsilon<T>, x.size(), a.ranks.get());
    System<T> system(a, preconditioner, b, x);
    result = run_cycles(system, settings);
  });
  return result;
}

template <class T>
void apply_operator(const Operator<T>& a, const Slice<const T>& x, const Slice<T>& y) {
  const auto work = [&] {
    krylov::require_shape(a, "the operator", y.size(), x.size());
    krylov::multiply(a, x, y);
  };
  a.ranks ? a.ranks->together(work) : work();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define KILN_INSTANTIATE(T)                                                                               \
  template SolverResult run_solver(Method, const Operator<T>&, const Operator<T>*, const Slice<const T>&, \
                                   const Slice<T>&, const SolverOptions&);                                \
  template void apply_operator(const Operator<T>&, const Slice<const T>&, const Slice<T>&);
// NOLINTEND(bugprone-macro-parentheses)
KILN_INSTANTIATE(float)
KILN_INSTANTIATE(double)
KILN_INSTANTIATE(std::complex<float>)
KILN_INSTANTIATE(std::complex<double>)
#undef KILN_INSTANTIATE

}  // namespace detail::linalg

std::string_view describe(SolverStatus status) {
  switch (status) {
    case SolverStatus::converged:
      return "converged";
    case SolverStatus::iteration_limit:
      return "reached max_iterations; allow more, or give a better preconditioner";
    case SolverStatus::stagnated:
      return "stagnated; loosen the tolerance, use a wider type, or give GMRES a longer restart";
    case SolverStatus::breakdown:
      return "broke down; the matrix may be singular, or need GMRES";
    case SolverStatus::indefinite_matrix:
      return "the matrix is not positive definite; use BiCGStab or GMRES";
    case SolverStatus::indefinite_preconditioner:
      return "the preconditioner is not positive definite; use another, or BiCGStab or GMRES";
    case SolverStatus::not_finite:
      break;
  }
  return "met a NaN or an infinity; check the matrix, the preconditioner, b and the first x";
}

}  // namespace kiln
