#pragma once

#include <cstdint>
#include <string>

namespace kiln {

enum class GemmForm : std::uint8_t {
  groups,  ///< For GPUs: a work-group computes a tile through local memory.
  items,   ///< For CPUs: one work-item computes a tile in vector registers.
};

/// How a matrix product is cut up. It changes the speed and the order of the sums, and nothing else.
struct GemmPolicy {
  GemmForm form = GemmForm::groups;
  int rows = 64;          ///< Of a tile of C.
  int columns = 64;       ///< Of a tile of C.
  int depth = 16;         ///< The products for each element in one step.
  int team_rows = 32;     ///< Of the part of a group's tile that 32 work-items hold.
  int team_columns = 32;  ///< Of that part.
  int stages = 2;         ///< The steps whose factors a group holds in local memory at once.
  int band = 8;           ///< The rows of tiles that advance together, and share the cache.
  int splits = 1;         ///< The parts into which each sum is cut, for as many more tiles.
  bool pack = true;       ///< Whether groups get copies of factors that they cannot read 16 bytes at a time.
  int vector_bytes = 64;  ///< The widest vectors that items compute on. They must divide a row of the tile.

  friend bool operator==(const GemmPolicy&, const GemmPolicy&) = default;
};

/// Such as "items rows=6 columns=16 depth=4 band=16 splits=1 vector_bytes=64".
[[nodiscard]] std::string to_string(const GemmPolicy& policy);

}  // namespace kiln
