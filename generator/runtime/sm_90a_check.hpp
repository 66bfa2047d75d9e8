// Decides whether a queue's kernels may use the instructions of sm_90a.
#pragma once

#include <kiln/runtime/device.hpp>
#include <kiln/runtime/options.hpp>

namespace kiln::detail {

/// The device, with `Target::sm_90a` if a kernel that was retargeted gives the right result on it. Otherwise
/// the log says why not. The program cache remembers a success.
Device after_sm_90a_check(const Device& device, const QueueOptions& options);

}  // namespace kiln::detail
