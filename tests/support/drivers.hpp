#pragma once

// For suites that run on several OpenCL implementations; see tests/system/drivers/matrix.cmake.

#include <doctest/doctest.h>

#include <kiln/runtime/device.hpp>

#include <cstdlib>
#include <string>

namespace kiln::test {

/// Whether the default device is Oclgrind's, which runs about a million operations a second.
inline bool on_simulator() { return default_device().platform() == "Oclgrind"; }

/// Whether a CPU driver plays the GPU, under tests/system/drivers/disguise.cpp. Its builds are not as quick
/// as a GPU's.
inline bool on_disguised_cpu() { return std::getenv("KILN_TEST_GPU_VENDOR") != nullptr; }

/// Whether a `Prologue` shares the launch of the statement that reads it.
inline bool joins_prologues(const Device& device) {
  const Target& target = device.target();
  if (target.kind != DeviceKind::cpu) return target.ptx >= 70;
  return !on_simulator() && device.limits().loop_passes == SIZE_MAX;
}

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
