// Compiled, the typed handle of a built kernel.
#pragma once

#include <kiln/runtime/arguments.hpp>

#include <span>
#include <string>

namespace kiln {

/// A kernel built for one queue, for hot loops. Made by `Queue::compile`; cheap to copy, and thread-safe.
/// Kernels with the same parameters have the same handle type.
///
///     auto step = queue.compile(saxpy);
///     for (int i = 0; i < 1000; ++i) step(grid(y.size()), y, x, 0.5f);
template <class... Params>
class Compiled {
  using Binding = detail::Binding<detail::TypeList<Params...>>;

 public:
  /// For Kiln's own layers.
  explicit Compiled(const detail::Program& program) noexcept : program_(program) {}

  /// Queues a launch. It allocates nothing, and spares the driver the cost of an event.
  /// A checked or recursive kernel is waited for, and throws a `KernelError` if it reports a fault.
  template <class... Args>
  void operator()(const Grid& grid, Args&&... arguments) const {
    if constexpr (Binding::template accepts<Args...>()) {
      Binding::bind(
          program_, [&](std::span<const detail::Argument> bound) { program_.enqueue(grid, bound); },
          arguments...);
    }
  }

  /// Queues a launch and returns its event.
  template <class... Args>
  Event launch(const Grid& grid, Args&&... arguments) const {
    if constexpr (Binding::template accepts<Args...>()) {
      return Binding::bind(
          program_, [&](std::span<const detail::Argument> bound) { return program_.launch(grid, bound); },
          arguments...);
    } else {
      return {};
    }
  }

  /// The OpenCL C that was built.
  [[nodiscard]] const std::string& source() const noexcept { return program_.source(); }
  /// The raw kernel. Handles to one source share it, so set its arguments only while none launches.
  [[nodiscard]] NativeKernel native() const noexcept { return program_.native(); }

 private:
  detail::Program program_;
};

namespace detail {

template <class... Params>
Compiled<Params...> typed_handle(TypeList<Params...> /*parameters*/, const Program& program) {
  return Compiled<Params...>(program);
}

}  // namespace detail
}  // namespace kiln
