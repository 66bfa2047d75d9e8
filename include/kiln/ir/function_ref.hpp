// FunctionRef, the one way in which Kiln erases the type of a callable.
#pragma once

#include <concepts>
#include <type_traits>

namespace kiln {
namespace detail {

template <class Signature>
class SharedFunction;

}  // namespace detail

/// Defined for function types only.
template <class Signature>
class FunctionRef;

/// Borrows a callable without allocating, so that a function which takes one need not be a template.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  /// `function` must outlive this object.
  template <class F>
    requires(!std::same_as<F, FunctionRef> && std::is_invocable_r_v<Result, const F&, Args...>)
  FunctionRef(const F& function)
      : function_(&function), call_([](const void* erased, Args... arguments) -> Result {
          return (*static_cast<const F*>(erased))(static_cast<Args&&>(arguments)...);
        }) {}

  /// Calls `Adapter()(object, arguments...)`, for an `object` that does not have the signature itself.
  template <class T, std::default_initializable Adapter>
  FunctionRef(const T& object, Adapter /*stateless*/)
      : function_(&object), call_([](const void* erased, Args... arguments) -> Result {
          return Adapter()(*static_cast<const T*>(erased), static_cast<Args&&>(arguments)...);
        }) {}

  /// Calls it.
  Result operator()(Args... arguments) const { return call_(function_, static_cast<Args&&>(arguments)...); }

 private:
  friend class detail::SharedFunction<Result(Args...)>;
  FunctionRef() = default;

  const void* function_ = nullptr;
  Result (*call_)(const void*, Args...) = nullptr;
};

}  // namespace kiln
