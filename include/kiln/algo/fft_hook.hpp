#pragma once

#include <kiln/algo/call.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <vector>

namespace kiln {
namespace detail::fft {

/// A host number among a hook's arguments.
template <class X>
struct HookArgument {
  using Traced = Val<X>;
  X value;

  [[nodiscard]] auto bind(algo::Call& call) const {
    return [slot = call.value(value)](const algo::Frame& frame) { return frame.value(slot); };
  }
};

/// An array or a slice among them.
template <DeviceElements X>
struct HookArgument<X> {
  using Element = typename X::value_type;
  using Traced = Span<const Element>;
  Slice<const Element> value;

  [[nodiscard]] auto bind(algo::Call& call) const {
    const auto slot = call.read<Element>(region_of(value), algo::Reach::anywhere, "extra");
    return [slot](const algo::Frame& frame) { return frame.read(slot); };
  }
};

struct Access;

}  // namespace detail::fft

/// Code that a transform applies to each `Element` as it loads or stores it, inside its own kernels.
template <class Element>
class FftHook {
 public:
  /// Leaves the elements as they are.
  FftHook() = default;

  /// `function(element, index, arguments...)` returns the new element, and has no other effect. An array or
  /// a slice arrives as a `Span` to read, and any other argument as a `Val`.
  template <class F, class... Args>
    requires std::is_invocable_r_v<Val<Element>, const F&, Val<Element>, Val<std::size_t>,
                                   typename detail::fft::HookArgument<Args>::Traced...>
  FftHook(F function, const Args&... arguments)
      : bind_([function,
               ... held = detail::fft::HookArgument<Args>{arguments}](detail::algo::Call& call) -> Apply {
          call.key_function(function);
          return [function, ... bound = held.bind(call)](const detail::algo::Frame& frame,
                                                         const Val<Element>& element,
                                                         const Val<std::size_t>& index) -> Val<Element> {
            static_cast<void>(frame);
            return function(Val<Element>(element), Val<std::size_t>(index), bound(frame)...);
          };
        }) {
    (note(arguments), ...);
  }

 private:
  friend detail::fft::Access;
  using Apply =
      std::function<Val<Element>(const detail::algo::Frame&, const Val<Element>&, const Val<std::size_t>&)>;

  template <class X>
  void note(const X& argument) {
    if constexpr (detail::DeviceElements<X>) arrays_.push_back(detail::region_of(argument));
  }

  std::function<Apply(detail::algo::Call&)> bind_;
  std::vector<detail::Region> arrays_;
};

// The empty initializers let callers name only one field without a missing-initializer warning.
// NOLINTBEGIN(readability-redundant-member-init)

template <class In, class Out = In>
struct FftHooks {
  FftHook<In> load{};    ///< Applied to the input, with the index in the input.
  FftHook<Out> store{};  ///< Applied to the scaled result, with the index in the output.
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace kiln
