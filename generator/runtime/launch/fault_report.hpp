// The buffer to which a kernel reports its first fault, with what is needed to put that into words.
#pragma once

#include <kiln/emit/generated.hpp>

#include <string>
#include <vector>

#include "runtime/opencl.hpp"

namespace kiln::detail {

class QueueState;

class ReportBuffer {
 public:
  ReportBuffer(const QueueState& queue, std::string kernel, std::vector<FaultSite> sites);

  [[nodiscard]] cl_mem native() const noexcept { return memory_.get(); }

  /// Waits for the queue's work. If the kernel has reported a fault, clears it and throws a `KernelError`.
  /// `dimensions` are those of the grid, or 0 if the launch is long past.
  void throw_if_reported(const QueueState& queue, int dimensions) const;

 private:
  void clear(const QueueState& queue) const;

  Reference<cl_mem> memory_;
  std::string kernel_;
  std::vector<FaultSite> sites_;
};

}  // namespace kiln::detail
