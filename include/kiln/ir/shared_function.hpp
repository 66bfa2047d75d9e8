// A FunctionRef that keeps its callable alive.
#pragma once

#include <kiln/ir/function_ref.hpp>

#include <memory>
#include <optional>

namespace kiln::detail {

template <class Signature>
class SharedFunction;

/// It may be empty. Copies share one callable, so that need not be copyable itself.
template <class Result, class... Args>
class SharedFunction<Result(Args...)> {
 public:
  SharedFunction() = default;
  template <class F>
    requires(!std::same_as<F, SharedFunction> && std::is_invocable_r_v<Result, const F&, Args...>)
  SharedFunction(F function)
      : owner_(std::make_shared<const F>(std::move(function))),
        function_(*static_cast<const F*>(owner_.get())) {}

  explicit operator bool() const { return function_.has_value(); }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only one that is not empty is called.
  Result operator()(Args... arguments) const { return (*function_)(static_cast<Args&&>(arguments)...); }

 private:
  std::shared_ptr<const void> owner_;
  std::optional<FunctionRef<Result(Args...)>> function_;
};

}  // namespace kiln::detail
