#pragma once

#include <concepts>
#include <type_traits>

namespace kiln::detail::algo {

template <class Signature>
class FunctionRef;

/// Borrows a callable. Kernels take their parts this way, so that one copy of their code serves all of them.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires(!std::same_as<F, FunctionRef> && std::is_invocable_r_v<Result, const F&, Args...>)
  FunctionRef(const F& function)
      : function_(&function), call_([](const void* erased, Args... arguments) -> Result {
          return (*static_cast<const F*>(erased))(static_cast<Args&&>(arguments)...);
        }) {}

  Result operator()(Args... arguments) const { return call_(function_, static_cast<Args&&>(arguments)...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Args...);
};

}  // namespace kiln::detail::algo
