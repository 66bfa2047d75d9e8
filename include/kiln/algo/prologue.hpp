// Prologue, a launch that may become the first groups of the next one.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/ir/shared_function.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <utility>

namespace kiln {

/// The launch of a `deferred` operand, before it is queued. On NVIDIA's GPUs and on the CPU drivers of PoCL
/// and Intel, a statement or a reduction that reads the operand through `whole` starts with these groups, and
/// its own wait for them. On a CPU that takes groups of 1. Otherwise they get a launch of their own.
class Prologue {
 public:
  /// `groups` groups of up to `group` work-items. `body` finds their size, a power of two, in
  /// `required_local_size`. It is kept, and is recorded as for `Call::launch_by_key`. Kiln refuses one that
  /// returns early, or whose device functions ask for ids.
  template <std::invocable<Frame&> Body>
  Prologue(Call call, std::size_t groups, std::size_t group, Body body)
      : call_(std::move(call)),
        groups_(groups),
        group_(std::bit_floor(std::max<std::size_t>(group, 1))),
        body_(std::move(body)) {
    call_.key_type<Body>();
  }

  /// Queues it alone, unless it has been queued.
  void launch();

 private:
  friend class Call;

  void record(Frame& frame) const;
  [[nodiscard]] bool can_join(const Call& next) const;
  void launch_with(const Call& next, const Grid& items, FunctionRef<void(Frame&)> body);

  Call call_;
  std::size_t groups_;
  std::size_t group_;
  detail::SharedFunction<void(Frame&)> body_;
  bool is_queued_ = false;
};

}  // namespace kiln
