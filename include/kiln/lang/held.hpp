#pragma once

#include <kiln/lang/types.hpp>
#include <kiln/lang/value.hpp>

// Bases of Val have a namespace of their own, so that argument-dependent lookup shows users none of `detail`.
namespace kiln::detail::bases {

/// What every `Val<T>` has: a register or a place, which copies and assigns as a `T` does.
template <class T>
class Held {
 public:
  using value_type = T;

  /// Zero.
  constexpr Held() : value_(type_of<T>, 0) {}

  template <class... Arguments>
  constexpr Held(Raw /*tag*/, Arguments&&... arguments) : value_(static_cast<Arguments&&>(arguments)...) {}

  template <class X = void>
  constexpr explicit operator bool() const {
    static_assert(never<X>,
                  "kiln: a traced value is not known while recording; use k.if_, k.while_ or select instead "
                  "of if, while or ?:");
    return false;
  }

  template <class U>
    requires(std::is_arithmetic_v<U> && !std::same_as<U, bool>)
  constexpr explicit operator U() const {
    static_assert(
        never<U>,
        "kiln: a traced value is not known while recording; convert it on the device with cast<T>(x)");
    return {};
  }

 protected:
  friend Access;

  // Takes the value that `make` returns as it is, where a move would be recorded.
  constexpr explicit Held(const std::invocable auto& make) : value_(make()) {}

  Value value_;
};

}  // namespace kiln::detail::bases
