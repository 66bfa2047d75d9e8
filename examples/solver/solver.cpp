// The C boundary: handles go in, and statuses come out.
#include "solver.h"

#include <kiln/kiln.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>

#include "conjugate_gradients.hpp"
#include "solver_records.hpp"

/// Owns all that the library holds, so that no static is left with an OpenCL handle at exit.
struct Solver {
  kiln::Queue queue;
  kiln::Records records{{.shipped = poisson::shipped_records()}};
  poisson::ConjugateGradients<float> floats{queue, records};
  poisson::ConjugateGradients<double> doubles{queue, records};
};

namespace {

// No std::string: a thread_local with a destructor keeps a library loaded until its thread ends.
thread_local char message[1024];

SolverStatus report(SolverStatus status, const char* text) {
  std::snprintf(message, sizeof message, "%s", text);
  return status;
}

/// Lets no exception reach a caller in C.
SolverStatus guarded(const auto& work) noexcept {
  try {
    return work();
  } catch (const kiln::FeatureError& error) {
    return report(SOLVER_UNSUPPORTED, error.what());
  } catch (const kiln::LimitError& error) {
    return report(SOLVER_UNSUPPORTED, error.what());
  } catch (const kiln::UsageError& error) {
    return report(SOLVER_BAD_ARGUMENT, error.what());
  } catch (const kiln::DeviceError& error) {
    return report(SOLVER_DEVICE_ERROR, error.what());
  } catch (const std::exception& error) {
    return report(SOLVER_OTHER_ERROR, error.what());
  }
}

void require(bool condition, const char* otherwise) {
  if (!condition) throw kiln::UsageError(otherwise);
}

SolverStatus solve(const Solver* solver, auto Solver::* method, SolverProblem problem, cl_mem b, cl_mem x) {
  return guarded([&] {
    require(solver != nullptr, "the solver is null; make one with solver_create");
    require(problem.tolerance >= 0 && problem.max_steps >= 0, "tolerance and max_steps must be 0 or more");
    require(problem.rows == 0 || problem.columns <= SIZE_MAX / problem.rows, "rows times columns overflows");
    const poisson::Outcome outcome = (solver->*method).solve(problem, b, x);
    return report(outcome.converged ? SOLVER_OK : SOLVER_NOT_CONVERGED, outcome.report.c_str());
  });
}

}  // namespace

SolverStatus solver_create(cl_command_queue queue, Solver** solver) {
  return guarded([&] {
    require(solver != nullptr, "solver_create needs the address of a Solver*");
    *solver = nullptr;
    *solver = new Solver{kiln::Queue::adopt(queue)};
    return report(SOLVER_OK, "");
  });
}

void solver_destroy(Solver* solver) { delete solver; }

SolverStatus solver_solve_float(const Solver* solver, SolverProblem problem, cl_mem b, cl_mem x) {
  return solve(solver, &Solver::floats, problem, b, x);
}

SolverStatus solver_solve_double(const Solver* solver, SolverProblem problem, cl_mem b, cl_mem x) {
  return solve(solver, &Solver::doubles, problem, b, x);
}

const char* solver_message() { return message; }
