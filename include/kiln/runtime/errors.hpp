// The exceptions of devices, builds and launches.
#pragma once

#include <kiln/ir/error.hpp>
#include <kiln/ir/fault.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>

namespace kiln {

/// A call to the OpenCL driver failed, or there is no such device.
class DeviceError : public Error {
 public:
  /// For Kiln's own layers.
  DeviceError(const std::string& message, int code) : Error(message), code_(code) {}

  /// The OpenCL error code. The message spells its name.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// The driver refused a program. The message holds its log and the source lines that the log points at.
class BuildError : public DeviceError {
 public:
  /// For Kiln's own layers.
  BuildError(const std::string& message, int code, const std::string& log, const std::string& source)
      : DeviceError(message, code), texts_(new const Texts{log, source}) {}

  /// The driver's log, unchanged.
  [[nodiscard]] const std::string& log() const noexcept { return texts_->log; }
  /// The OpenCL C that the driver was given.
  [[nodiscard]] const std::string& source() const noexcept { return texts_->source; }

 private:
  struct Texts {
    std::string log, source;
  };
  std::shared_ptr<const Texts> texts_;  // Shared, so that copying the exception cannot throw.
};

/// The first fault of a launch.
struct KernelFault {
  Fault kind = Fault::out_of_bounds;       ///< What went wrong.
  std::string kernel;                      ///< The kernel's name.
  std::string subject;                     ///< The memory, the assertion's message or the recursive function.
  int dimension = -1;                      ///< Of a view's index; else -1.
  std::int64_t index = 0;                  ///< The index that was out of bounds.
  std::int64_t length = 0;                 ///< Of the memory, or the stated depth of the function.
  std::array<std::size_t, 3> work_item{};  ///< Its global id.
  std::string file;                        ///< Of the C++. Empty if it is not known.
  unsigned line = 0;                       ///< In that file.
};

/// A kernel reported a fault. The launch has ended, and its queue and arrays remain usable.
class KernelError : public Error {
 public:
  /// For Kiln's own layers.
  KernelError(const std::string& message, const KernelFault& fault)
      : Error(message), fault_(new const KernelFault(fault)) {}

  [[nodiscard]] const KernelFault& fault() const noexcept { return *fault_; }  ///< Where and what it was.

 private:
  std::shared_ptr<const KernelFault> fault_;  // `std::make_shared` would slow every program's compilation.
};

/// A kernel uses a feature that the device lacks.
class FeatureError : public UsageError {
 public:
  using UsageError::UsageError;
};

/// A size is beyond a limit of the device or of Kiln.
class LimitError : public UsageError {
 public:
  using UsageError::UsageError;
};

}  // namespace kiln
