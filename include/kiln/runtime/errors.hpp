#pragma once

#include <kiln/ir/error.hpp>

#include <memory>
#include <string>

namespace kiln {

/// A call to the OpenCL driver failed, or there is no such device.
class DeviceError : public Error {
 public:
  DeviceError(const std::string& message, int code) : Error(message), code_(code) {}

  /// The OpenCL error code. The message spells its name.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// The driver refused a program. The message holds its log and the source lines that the log points at.
class BuildError : public DeviceError {
 public:
  BuildError(const std::string& message, int code, std::string log, std::string source);

  /// The driver's log, unchanged.
  [[nodiscard]] const std::string& log() const noexcept;
  /// The OpenCL C that the driver was given.
  [[nodiscard]] const std::string& source() const noexcept;

 private:
  struct Texts;
  std::shared_ptr<const Texts> texts_;  // Shared, so that copying the exception cannot throw.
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
