#pragma once

#include <kiln/runtime/queue.hpp>

#include "tune/channel.hpp"

#include <span>

namespace kiln::detail::tuning {

/// Does the jobs that come over `channel`, until it is closed or a job may have done damage.
void serve(const Queue& queue, const Channel& channel, int arena);

/// All of the worker program. Its arguments are Kiln's version, the parent's process id, and the descriptors
/// of the channel and the arena.
int worker_main(std::span<char* const> arguments);

}  // namespace kiln::detail::tuning
