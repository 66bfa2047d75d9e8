#pragma once

#include <kiln/emit/generated.hpp>

#include <span>
#include <string>

#include "runtime/queue_state.hpp"

namespace kiln::detail {

/// A buffer that holds a zeroed `FaultReport`.
Reference<cl_mem> make_report(const QueueState& queue);

/// Waits for the queue's work, and throws a `KernelError` if `kernel` has written to `report`.
void throw_if_reported(const QueueState& queue, cl_mem report, const std::string& kernel,
                       std::span<const Site> sites, int dimensions);

}  // namespace kiln::detail
