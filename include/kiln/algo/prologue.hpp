// Prologue, a launch that may become the first groups of the next one.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/ir/shared_function.hpp>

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
  /// `required_local_size`. It is recorded each time, as for `Call::launch`, but is kept until its launch.
  /// Kiln refuses one that returns early, or whose device functions ask for ids.
  template <std::invocable<Frame&> Body>
  Prologue(Call call, detail::Count groups, detail::Count group, Body body)
      : Prologue(std::move(body), std::move(call), groups, group) {
    key_by_recording();
  }

  /// The same, but the call's key stands for the body, as for `Call::launch_by_key`.
  template <std::invocable<Frame&> Body>
  [[nodiscard]] static Prologue by_key(Call call, detail::Count groups, detail::Count group, Body body) {
    call.key_type<Body>();
    return {std::move(body), std::move(call), groups, group};
  }

  /// Queues it alone, unless it has been queued.
  void launch();

 private:
  friend class Call;

  Prologue(detail::SharedFunction<void(Frame&)> body, Call call, detail::Count groups, detail::Count group);

  void key_by_recording();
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
