#pragma once

#include <kiln/runtime/arguments.hpp>
#include <kiln/runtime/program.hpp>

#include <span>
#include <string>

namespace kiln {

/// A kernel built for one queue, for hot loops. Made by `Queue::compile`; cheap to copy, and thread-safe.
/// Kernels with the same parameters have the same handle type.
template <class... Params>
class Compiled {
  using Binding = detail::Binding<detail::TypeList<Params...>>;

 public:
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
  /// Shared by all handles to the same source: set its arguments only while no other thread launches it.
  [[nodiscard]] NativeKernel native() const noexcept { return program_.native(); }

 private:
  detail::Program program_;
};

namespace detail {

template <class Parameters>
struct CompiledFor;

template <class... Params>
struct CompiledFor<TypeList<Params...>> {
  using Type = Compiled<Params...>;
};

}  // namespace detail
}  // namespace kiln
