// A user's function with arguments of its own, which runs inside one of the library's kernels.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/ir/shared_function.hpp>

namespace kiln::detail::algo {

/// A host value among the arguments of a hook.
template <class X>
struct HookArgument {
  using Traced = Val<X>;

  X value;

  /// Adds it to a call whose work writes `output`, and returns a function that gives it to the body.
  [[nodiscard]] auto bind(Call& call, const Region& /*output*/) const {
    return [slot = call.value(value)](const Frame& frame) { return frame.value(slot); };
  }
};

/// An array or a slice among them. It is copied if it overlaps the output, so bind it before that is written.
template <DeviceElements X>
struct HookArgument<X> {
  using Traced = Span<const ElementOf<X>>;

  Slice<const ElementOf<X>> value;

  [[nodiscard]] auto bind(Call& call, const Region& output) const {
    const Region& given = region_of(value);
    const auto slot = call.read(given.overlaps(output) ? decltype(value)(given.clone()) : value, "extra");
    return [slot](const Frame& frame) { return frame.read(slot); };
  }
};

/// Computes a `Result` from `Params` that the kernel supplies, and from the user's arguments.
template <class Result, class... Params>
class Hook {
 public:
  using Bound = SharedFunction<Result(const Frame&, Params...)>;

  Hook() = default;
  template <class F, class... Args>
    requires std::is_invocable_r_v<Result, const F&, Params..., typename HookArgument<Args>::Traced...>
  Hook(F function, const Args&... arguments)
      : bind_(
            [function, ... given = HookArgument<Args>{arguments}](Call& call, const Region& output) -> Bound {
              call.key_function<Params..., typename HookArgument<Args>::Traced...>(
                  [&](Builder& /*k*/, auto... each) -> Result { return function(std::move(each)...); });
              return [&function, ... bound = given.bind(call, output)]([[maybe_unused]] const Frame& frame,
                                                                       Params... each) -> Result {
                return function(std::move(each)..., bound(frame)...);
              };
            }) {}

  explicit operator bool() const { return static_cast<bool>(bind_); }

  /// Adds it to a call whose work writes `output`. The result borrows this hook, and is empty if that is.
  [[nodiscard]] Bound bind(Call& call, const Region& output) const {
    call.key(static_cast<bool>(bind_));
    return bind_ ? bind_(call, output) : Bound();
  }

 private:
  SharedFunction<Bound(Call&, const Region&)> bind_;
};

}  // namespace kiln::detail::algo
