#pragma once

#include <kiln/runtime/queue.hpp>

#include "tune/workers/channel.hpp"

namespace kiln::detail::tuning {

/// Does the jobs that come over `channel`, until it is closed or a job may have done damage.
void serve(const Queue& queue, const Channel& channel, int memory);

}  // namespace kiln::detail::tuning
