// GemmPolicy, which says how a matrix product is cut into tiles.
#pragma once

#include <cstdint>
#include <string>

namespace kiln {

/// Which of its kernels `gemm` uses.
enum class GemmForm : std::uint8_t {
  groups,    ///< For GPUs: a work-group computes a tile through local memory.
  items,     ///< For CPUs: one work-item computes a tile in vector registers.
  vectors,   ///< For a matrix times a few vectors, on any device: the matrix is read once, in place.
  pipeline,  ///< For Hopper's tensor cores: a `Pipeline` feeds groups that compute one tile after another.
};

/// How a matrix product is cut up. It changes the speed and the order of the sums, and nothing else.
struct GemmPolicy {
  GemmForm form = GemmForm::groups;  ///< The kernel, which decides which fields count.
  int rows = 64;                     ///< The rows in a tile of C.
  int columns = 64;                  ///< The columns in a tile of C.
  int depth = 16;                    ///< The products for each element in one step.
  int team_rows = 32;                ///< The rows of a group's tile that one team, of 32 work-items, holds.
  int team_columns = 32;             ///< The columns that a team holds.
  int stages = 2;                    ///< The steps whose factors a group holds in local memory at once.
  int band = 8;                      ///< The rows of tiles that advance together, and share the cache.
  int splits = 1;                    ///< The parts into which K is cut, which are computed in parallel.
  bool pack = true;                  ///< Whether `groups` and `pipeline` copy factors that are not aligned.
  int vector_bytes = 64;             ///< The widest vectors that `items` and `vectors` compute on.
  int group = 1;                     ///< The work-items in a group of `vectors`.
  int lanes = 1;                     ///< Those of them that share each sum.
  int unsplit = 0;  ///< The first tiles, to which `splits` does not apply: those that fill whole waves.

  friend bool operator==(const GemmPolicy&, const GemmPolicy&) = default;
};

/// Such as "items rows=6 columns=16 depth=4 band=16 splits=1 vector_bytes=64".
[[nodiscard]] std::string to_string(const GemmPolicy& policy);

}  // namespace kiln
