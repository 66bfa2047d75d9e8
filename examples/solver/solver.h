/* Solves Poisson's equation on the caller's OpenCL queue and buffers. Nothing here shows that Kiln is inside.
 */
#pragma once

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef enum SolverStatus {
  SOLVER_OK,
  SOLVER_NOT_CONVERGED, /* `x` holds the last step's estimate, from which another call can go on. */
  SOLVER_BAD_ARGUMENT,  /* Nothing was written. */
  SOLVER_UNSUPPORTED,   /* The device lacks a feature, such as double, or the problem is too large for it. */
  SOLVER_DEVICE_ERROR,
  SOLVER_OTHER_ERROR,
} SolverStatus;

typedef struct SolverProblem {
  size_t rows, columns; /* Of the grid. A buffer holds one row after another. */
  double tolerance;     /* The factor by which the residual's norm must shrink. */
  int max_steps;
} SolverProblem;

/* The kernels for one queue, each built on first use. Any number of threads may share it. */
typedef struct Solver Solver;
/* NOLINTEND(modernize-use-using) */

/* The solver takes a reference of its own to the queue. Destroy every solver before unloading the library. */
SolverStatus solver_create(cl_command_queue queue, Solver** solver);
void solver_destroy(Solver* solver);

/* Improves the guess in `x` by conjugate gradients, after the work that is already in the queue, until
   4 x(i, j) - x(i - 1, j) - x(i + 1, j) - x(i, j - 1) - x(i, j + 1) = b(i, j). Outside the grid, x is 0. */
SolverStatus solver_solve_float(const Solver* solver, SolverProblem problem, cl_mem b, cl_mem x);
SolverStatus solver_solve_double(const Solver* solver, SolverProblem problem, cl_mem b, cl_mem x);

/* Why this thread's last call failed or, after a solve, how it went. The next call overwrites it. */
const char* solver_message(void);

#ifdef __cplusplus
}
#endif
