// The host's side of the n-body problem: input, and a check in double precision.
#pragma once

#include "nbody.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

/// Bodies scattered through a cube, with a total mass near 1.
template <class T>
std::vector<Body<T>> random_bodies(std::size_t count) {
  std::mt19937 random(1);
  std::uniform_real_distribution<T> position(-1, 1), mass(0, 2 / static_cast<T>(count + 1));
  std::vector<Body<T>> bodies(count);
  for (Body<T>& body : bodies) body = {position(random), position(random), position(random), mass(random)};
  return bodies;
}

/// The norm of the error in `accel` over the norm of the right result. The host needs a second for each few
/// hundred million pairs, so of many bodies it takes a sample, from the last one down.
template <class T>
double relative_error(const std::vector<Body<T>>& accel, const std::vector<Body<T>>& bodies) {
  const std::size_t step = std::max<std::size_t>(1, bodies.size() / 1021);
  double error = 0, norm = 0;
  for (std::size_t back = 0; back < bodies.size(); back += step) {
    const std::size_t i = bodies.size() - 1 - back;
    std::array<double, 3> right{};
    for (const Body<T>& other : bodies) {
      std::array<double, 3> d{};
      for (int axis = 0; axis < 3; ++axis) d[axis] = double{other[axis]} - bodies[i][axis];
      const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening_squared;
      const double pull = other[3] / (r2 * std::sqrt(r2));
      for (int axis = 0; axis < 3; ++axis) right[axis] += pull * d[axis];
    }
    for (int axis = 0; axis < 3; ++axis) {
      error += std::pow(accel[i][axis] - right[axis], 2);
      norm += std::pow(right[axis], 2);
    }
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

/// The most that `relative_error` may be in single precision.
inline constexpr double float_error_limit = 1e-4;

/// By the usual count of 20 operations for a pair.
inline double gflops(std::size_t count, double seconds) {
  return 20 * std::pow(static_cast<double>(count), 2) / seconds / 1e9;
}
