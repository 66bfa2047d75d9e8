// A worker's own copies of the caller's arrays, on the device.
#pragma once

#include "tune/launches.hpp"
#include "tune/workers/job.hpp"

#include <map>
#include <optional>
#include <vector>

namespace kiln::detail::tuning {

/// A buffer between two guard regions, which show whether a kernel wrote beyond its ends.
class GuardedBuffer {
 public:
  /// The guards of a buffer that is only read hold NaN, which spoils the result of reading beyond it.
  GuardedBuffer(const Queue& queue, std::size_t bytes, bool written);

  /// The bytes between the guards.
  [[nodiscard]] Region data() const { return whole_.slice(guard_, whole_.size() - guard_); }
  /// What a kernel is given for a part.
  [[nodiscard]] Region argument(const BufferRange& part) const;
  /// Such as "past the end of", if a guard has changed.
  [[nodiscard]] std::optional<std::string> overwritten_guard() const;

 private:
  std::size_t guard_;
  Region whole_;
  Region inner_;
};

/// A worker's copies of ranges, which stay on the device from one job to the next while they are in use.
class DeviceCopies {
 public:
  DeviceCopies(const Queue& queue, const SharedMemory& memory) : queue_(queue), memory_(memory) {}

  /// Frees what `job` does not use.
  void keep_only(const Job& job);
  /// A copy that is never written.
  const GuardedBuffer& copy_of(SharedRange range);
  /// A buffer of the same size to work in.
  const GuardedBuffer& work_buffer_for(SharedRange range);

  [[nodiscard]] const Queue& queue() const noexcept { return queue_; }
  [[nodiscard]] const SharedMemory& memory() const noexcept { return memory_; }
  /// Host memory to read results into.
  std::span<std::byte> staging(std::size_t bytes);

 private:
  Queue queue_;
  const SharedMemory& memory_;
  std::map<std::size_t, GuardedBuffer> copies_;
  std::map<std::size_t, GuardedBuffer> work_buffers_;
  std::vector<std::byte> staging_;
};

/// The buffers of one run, in place of the caller's.
class RunBuffers {
 public:
  RunBuffers(DeviceCopies& copies, const TestRun& run);

  [[nodiscard]] const Launches& launches() const noexcept { return launches_; }
  /// Puts the caller's data in all that may be written.
  void restore() const;
  /// The same, but outputs get their `OutputCheck::start`, and scratch is filled with garbage.
  void prepare_check() const;

  /// Copies images back to their buffers. Call it after the launches, before looking for faults.
  void collect() const;
  /// Describes a write outside the arrays that the launches were given to write.
  [[nodiscard]] std::optional<std::string> stray_write() const;
  /// Captures the outputs that are asked for, and returns those to be checked, one after another.
  [[nodiscard]] Bytes read_results() const;
  /// Describes the first output that holds a wrong result. It does not use the device.
  [[nodiscard]] std::optional<std::string> wrong_result(Bytes results) const;

 private:
  [[nodiscard]] Region bytes_of(const BufferRange& part) const;
  [[nodiscard]] bool is_intact_outside_parts(std::size_t buffer) const;

  DeviceCopies& copies_;
  const TestRun& run_;
  std::vector<GuardedBuffer> buffers_;         ///< One for each buffer.
  std::map<std::size_t, StagedImage> images_;  ///< By buffer.
  Launches launches_;
};

}  // namespace kiln::detail::tuning
