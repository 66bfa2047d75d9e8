// Program, the untyped core of every launch, and the arguments that it takes.
#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/runtime/event.hpp>
#include <kiln/runtime/grid.hpp>
#include <kiln/runtime/options.hpp>
#include <kiln/runtime/region.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

class Launcher;
class Module;
class QueueState;

/// The untyped argument for one kernel parameter. It points at its data, and owns nothing.
struct Argument {
  enum class Kind : std::uint8_t { value, global, constant, span, local, view, image };

  Kind kind = Kind::value;
  bool writable = false;           ///< Whether the kernel may write to `region`.
  const Region* region = nullptr;  ///< For all but `value` and `local`. A view's footprint.
  const void* value = nullptr;     ///< For `value`. For `view`, 64 bits each: its origin and dynamic values.
  std::size_t bytes = 0;           ///< Of `value`, or of local memory.
};

/// Says in an error which argument is meant.
struct ArgumentName {
  std::string_view kernel;
  std::string_view parameter;
  std::size_t position = 0;  ///< From 1; or 0 if the user wrote no list of arguments, as for an algorithm.

  [[nodiscard]] std::string text() const;  ///< For example "'x' (argument 2)".
};

/// A printed kernel, with a name for each `Argument`.
struct NamedSource {
  Generated generated;
  std::vector<std::string> names;
};

/// A kernel built for one queue. Cheap to copy, and thread-safe.
class Program {
 public:
  /// Builds `generated`, or finds it in the queue's cache. It must have been generated for
  /// `queue.target(options)`. The names, one for each `Argument`, serve only in messages and may be left out.
  Program(const Queue& queue, const Generated& generated, const BuildOptions& options,
          std::span<const std::string_view> parameter_names = {});
  /// The same for a kernel that has been recorded, but not printed.
  Program(const Queue& queue, const Module& module, const BuildOptions& options,
          std::span<const std::string_view> parameter_names);
  /// The same for a source that `source_key` decides, which is generated only if it is new to the queue.
  Program(const Queue& queue, std::string source_key, FunctionRef<Generated()> generate,
          const BuildOptions& options, std::span<const std::string_view> parameter_names);
  /// The same, unless the queue knows `key`, which decides the source, the options and the names.
  Program(const Queue& queue, std::string_view key, const BuildOptions& options,
          FunctionRef<NamedSource()> print);
  Program(const Program& other) noexcept;
  Program& operator=(const Program& other) noexcept;
  ~Program();

  /// Queues a launch. Allocates nothing.
  void enqueue(const Grid& grid, std::span<const Argument> arguments) const;
  /// Queues a launch and has the driver make an event for it.
  Event launch(const Grid& grid, std::span<const Argument> arguments) const;

  [[nodiscard]] std::string_view name() const noexcept;
  [[nodiscard]] std::string_view parameter_name(std::size_t index) const noexcept;
  [[nodiscard]] const std::string& source() const noexcept;
  [[nodiscard]] NativeKernel native() const noexcept;

 private:
  std::shared_ptr<const QueueState> queue_;  // The launcher only borrows it, since the queue keeps launchers.
  std::shared_ptr<const Launcher> launcher_;
};

}  // namespace kiln::detail
