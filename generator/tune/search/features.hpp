#pragma once

#include <kiln/tune/domain.hpp>

#include <vector>

namespace kiln::detail::search {

/// One respect in which two values of an axis can differ.
struct ModelFeature {
  std::size_t axis = 0;
  bool graded = false;             ///< Whether the difference is squared, or only present or absent.
  std::vector<float> coordinates;  ///< For each position on the axis.
  float relevance = 0;             ///< How much it is expected to matter, before any result.
};

/// For each position, whether the value is zero or a power of two. Empty if that tells no two values apart.
std::vector<bool> round_values(const SearchAxis& axis);

/// What may explain a kernel's time: which value a parameter has, how large it is, and whether it is round.
std::vector<ModelFeature> features_of(const std::vector<SearchAxis>& axes);

}  // namespace kiln::detail::search
