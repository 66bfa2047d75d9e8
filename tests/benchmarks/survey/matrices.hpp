// Generates the survey's sparse matrices.
#pragma once

#include "draw.hpp"

namespace bench::survey {

/// The matrix of a sparse shape, which depends on the shape alone. Its values are random. On a grid or a mesh
/// it is a Laplacian with a small shift, so it is symmetric and positive definite, and slow to solve.
Csr generate_matrix(const Shape& shape);

}  // namespace bench::survey
