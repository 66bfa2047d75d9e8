// Turns a launch's grid into the sizes that the driver gets, within the kernel's and the device's limits.
#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/runtime/device.hpp>
#include <kiln/runtime/errors.hpp>
#include <kiln/runtime/grid.hpp>

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

namespace kiln::detail {

/// The sizes that the driver is given.
struct LaunchShape {
  int dimensions = 1;
  GridExtents global{};
  GridExtents local{};  ///< Zeros where the driver chooses.

  [[nodiscard]] bool grouped() const noexcept { return local[0] != 0; }
  [[nodiscard]] bool empty() const noexcept { return global[0] == 0 || global[1] == 0 || global[2] == 0; }
};

/// The driver has refused a launch whose groups are beyond the kernel's own limit.
struct GroupRefused : LimitError {
  GroupRefused(const std::string& message, std::size_t most) : LimitError(message), limit(most) {}

  std::size_t limit;
};

/// The largest `size_t` if the sum would wrap.
constexpr std::size_t saturated_sum(std::size_t a, std::size_t b) noexcept {
  return a + b < a ? std::numeric_limits<std::size_t>::max() : a + b;
}

class ShapeRules {
 public:
  /// Throws a `LimitError` if the device cannot give the kernel's required local size.
  ShapeRules(std::string kernel, const GridExtents& local_size, std::size_t local_bytes,
             const Device& device);
  ShapeRules(const Generated& generated, const Device& device)
      : ShapeRules(generated.entry, generated.local_size, generated.local_bytes, device) {}

  [[nodiscard]] std::size_t largest_group() const noexcept { return limits_.group_size; }
  /// Rounds `grid` up to whole groups, and checks it.
  [[nodiscard]] LaunchShape shape_of(const Grid& grid) const;
  /// Checks the kernel's own local arrays, together with so many bytes of `Local` arguments.
  void check_local_memory(std::size_t argument_bytes) const;

  [[nodiscard]] std::string limit_text(std::size_t value, std::size_t limit, std::string_view unit,
                                       const char* remedy) const;

 private:
  void check_large(const Grid& grid, const GridExtents& global) const;
  void check_group(const GridExtents& local) const;
  [[noreturn]] void refuse_group(const GridExtents& local) const;
  [[noreturn]] void refuse_conflict(const Grid& grid) const;
  [[noreturn]] void refuse_grid(const Grid& grid, std::size_t limit, const char* unit) const;

  std::string kernel_;
  Device device_;
  DeviceLimits limits_;
  std::size_t declared_local_bytes_;
  GridExtents required_{};
  int required_dimensions_ = 1;
  std::size_t max_items_;
};

}  // namespace kiln::detail
