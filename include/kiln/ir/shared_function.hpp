// A FunctionRef that keeps its callable alive.
#pragma once

#include <kiln/ir/function_ref.hpp>

#include <memory>

namespace kiln::detail {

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

  explicit operator bool() const { return owner_ != nullptr; }
  Result operator()(Args... arguments) const { return function_(static_cast<Args&&>(arguments)...); }

 private:
  std::shared_ptr<const void> owner_;
  FunctionRef<Result(Args...)> function_;  // A `std::optional` of each signature would be slow to compile.
};

}  // namespace kiln::detail
