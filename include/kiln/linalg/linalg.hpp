// Sparse matrices, iterative solvers and dense factorizations.
#pragma once

#include <kiln/linalg/factorizations.hpp>
#include <kiln/linalg/preconditioners.hpp>
#include <kiln/linalg/solvers.hpp>
#include <kiln/linalg/sparse_matrix.hpp>
