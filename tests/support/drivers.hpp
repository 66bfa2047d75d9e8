#pragma once

// For suites that run on several OpenCL implementations; see tests/drivers/matrix.cmake.

#include <doctest/doctest.h>

#include <kiln/runtime/device.hpp>

#include <string>

namespace kiln::test {

/// Whether the default device is Oclgrind's, which runs about a million operations a second.
inline bool on_simulator() { return default_device().platform() == "Oclgrind"; }

/// A size, or a list of them: `small` under the simulator, and else `full`.
template <class T>
T sized(T full, T small) {
  return on_simulator() ? small : full;
}

/// Whether the default device lacks a feature, which the log then says:
/// `if (lacks(&Target::fp64, "double")) return;`
template <class Field>
bool lacks(Field Target::* feature, const std::string& name) {
  const Device device = default_device();
  if (device.target().*feature != Field{}) return false;
  MESSAGE("left out, since ", device.name(), " lacks ", name);
  return true;
}

}  // namespace kiln::test
