// Has the driver build a kernel, from source or from a binary.
#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/runtime/device.hpp>
#include <kiln/runtime/options.hpp>

#include <mutex>
#include <string>

#include "runtime/driver_traits.hpp"
#include "runtime/opencl.hpp"

namespace kiln::detail {

/// A program that the driver has built, with its kernel.
struct BuiltKernel {
  std::string source;
  std::string entry;
  Reference<cl_program> program;
  Reference<cl_kernel> kernel;
  cl_uint slots = 0;       ///< Parameters in the OpenCL signature.
  bool is_loaded = false;  ///< From a binary, whose parameters a driver need not know.

  // Only for a hand-written kernel.
  std::string signature;  ///< The `signature_key` that it was found to have.
  std::array<std::size_t, 3> local_size{};
  std::size_t local_bytes = 0;

  /// OpenCL keeps arguments in the kernel object, so setting them and launching must be one step.
  std::mutex launching;
};

/// Throws a `FeatureError` if `generated` uses something that `device` lacks.
void require_features(const Generated& generated, const Device& device);

/// The options for the driver's compiler.
std::string build_flags(const Generated& generated, const BuildOptions& options, const DriverTraits& driver);

std::shared_ptr<BuiltKernel> build_kernel(cl_context context, const Device& device,
                                          const Generated& generated, const std::string& flags);

/// Builds from what `binary_of` gave. Throws a `DeviceError` if the driver refuses it.
std::shared_ptr<BuiltKernel> load_kernel(cl_context context, const Device& device, const Generated& generated,
                                         const std::string& flags, std::string_view binary);

/// Empty if the driver has none.
std::string binary_of(cl_program program, const Device& device);

/// The kernel `generated.entry` of the same program, with no new build.
std::shared_ptr<BuiltKernel> other_kernel_of(cl_context context, const Device& device,
                                             const BuiltKernel& built, const Generated& generated,
                                             const std::string& flags);

/// What tells a kernel from others of the same text and name: empty, unless it is hand-written.
std::string checked_signature(const Generated& generated);

}  // namespace kiln::detail
