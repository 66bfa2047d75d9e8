// A FunctionRef that keeps its callable alive.
#pragma once

#include <kiln/ir/function_ref.hpp>

#include <memory>

namespace kiln::detail::tuning {

/// Copies share one callable, so that need not be copyable itself.
template <class Signature>
class SharedFunction : public FunctionRef<Signature> {
 public:
  template <class F>
  SharedFunction(std::shared_ptr<F> function)
      : FunctionRef<Signature>(*function), owner_(std::move(function)) {}

 private:
  std::shared_ptr<const void> owner_;
};

template <class F>
std::shared_ptr<F> share(F function) {
  return std::make_shared<F>(std::move(function));
}

}  // namespace kiln::detail::tuning
