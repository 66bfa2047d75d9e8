#pragma once

#include <kiln/algo/extra.hpp>

#include <cstddef>
#include <functional>
#include <type_traits>

namespace kiln {
namespace detail::fft {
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
                                   typename detail::algo::Extra<Args>::Traced...>
  FftHook(F function, const Args&... arguments)
      : bind_([function, ... held = detail::algo::Extra<Args>{arguments}](
                  detail::algo::Call& call, const detail::Region& output) -> Apply {
          call.key_function<Val<Element>, Val<std::size_t>, typename detail::algo::Extra<Args>::Traced...>(
              [&](Builder& /*k*/, auto... each) -> Val<Element> { return function(std::move(each)...); });
          return [function, ... bound = held.bind(call, output)](
                     const detail::algo::Frame& frame, const Val<Element>& element,
                     const Val<std::size_t>& index) -> Val<Element> {
            static_cast<void>(frame);
            return function(Val<Element>(element), Val<std::size_t>(index), bound(frame)...);
          };
        }) {}

 private:
  friend detail::fft::Access;
  using Apply =
      std::function<Val<Element>(const detail::algo::Frame&, const Val<Element>&, const Val<std::size_t>&)>;

  std::function<Apply(detail::algo::Call&, const detail::Region& output)> bind_;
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
