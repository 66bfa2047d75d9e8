#pragma once

#include <kiln/algo/call.hpp>

#include <memory>

namespace kiln::detail::algo {

/// A host value among the arguments that follow a user's function, such as an epilogue or a hook.
template <class X>
struct Extra {
  using Traced = Val<X>;
  X value;

  /// Adds it to a call whose work writes `output`. The function that this returns gives it to the body. Both
  /// that function and this object must outlive the launch.
  [[nodiscard]] auto bind(Call& call, const Region& /*output*/) const {
    return [slot = call.value(value)](const Frame& frame) { return frame.value(slot); };
  }
};

/// An array or a slice among them. It is copied if it overlaps the output, so bind it before that is written.
template <DeviceElements X>
struct Extra<X> {
  using Element = typename X::value_type;
  using Traced = Span<const Element>;
  Slice<const Element> value;

  [[nodiscard]] auto bind(Call& call, const Region& output) const {
    const Region& given = region_of(value);
    const auto copy = given.overlaps(output) ? std::make_shared<const Region>(given.clone()) : nullptr;
    const auto slot = call.read<Element>(copy ? *copy : given, Reach::anywhere, "extra");
    return [slot, kept = copy](const Frame& frame) { return frame.read(slot); };
  }
};

}  // namespace kiln::detail::algo
