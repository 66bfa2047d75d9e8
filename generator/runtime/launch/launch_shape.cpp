// Rounds a grid up to whole groups, and refuses one that breaks a limit.
#include "runtime/launch/launch_shape.hpp"

#include <kiln/ir/compiler.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "runtime/driver_traits.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

constexpr std::size_t max_32_bits = std::numeric_limits<std::uint32_t>::max();

/// The largest `size_t` if the product would wrap.
std::size_t saturated_volume(const GridExtents& extents) {
  std::size_t product = extents[0];
  const bool wraps = multiply_overflows(product, extents[1]) || multiply_overflows(product, extents[2]);
  return wraps ? std::numeric_limits<std::size_t>::max() : product;
}

}  // namespace

ShapeRules::ShapeRules(std::string kernel, const GridExtents& local_size, std::size_t local_bytes,
                       const Device& device)
    : kernel_(std::move(kernel)),
      device_(device),
      limits_(device.limits()),
      declared_local_bytes_(local_bytes),
      max_items_(limits_.address_bits < 64 ? max_32_bits : Grid::max_items) {
  if (local_size[0] == 0) return;
  for (std::size_t d = 0; d < 3; ++d) {
    required_[d] = std::max<std::size_t>(1, local_size[d]);
    if (required_[d] > 1) required_dimensions_ = static_cast<int>(d) + 1;
  }
  check_group(required_);
}

LaunchShape ShapeRules::shape_of(const Grid& grid) const {
  LaunchShape shape{.dimensions = grid.dimensions(), .global = grid.size(), .local = grid.local_size()};
  if (required_[0] != 0) {
    if (shape.grouped() && shape.local != required_) refuse_conflict(grid);
    shape.local = required_;
    shape.dimensions = std::max(shape.dimensions, required_dimensions_);
  } else if (shape.grouped()) {
    check_group(shape.local);
  }
  if (shape.empty()) return shape;

  // Checked before rounding so that rounding cannot wrap, and again after it.
  if (saturated_volume(shape.global) > max_32_bits) check_large(grid, shape.global);
  if (!shape.grouped()) return shape;
  GridExtents groups{1, 1, 1};
  for (std::size_t d = 0; d < static_cast<std::size_t>(shape.dimensions); ++d) {
    groups[d] = (shape.global[d] + shape.local[d] - 1) / shape.local[d];
    shape.global[d] = groups[d] * shape.local[d];
  }
  if (saturated_volume(shape.global) > max_32_bits) check_large(grid, shape.global);
  // Drivers number groups in 32 bits.
  if (saturated_volume(groups) > max_32_bits) refuse_grid(grid, max_32_bits, "groups");
  return shape;
}

void ShapeRules::check_large(const Grid& grid, const GridExtents& global) const {
  if (saturated_volume(global) > max_items_) refuse_grid(grid, max_items_, "work-items");
  // AMD's drivers hold each extent of a grid in 32 bits.
  const Target& target = device_.target();
  if (std::ranges::max(global) > max_32_bits && target.vendor == Vendor::amd &&
      target.kind == DeviceKind::gpu)
    refuse_grid(grid, max_32_bits, "work-items along one dimension");
}

void ShapeRules::check_local_memory(std::size_t argument_bytes) const {
  const std::size_t bytes = saturated_sum(declared_local_bytes_, argument_bytes);
  const std::size_t limit =
      argument_bytes == 0 ? declared_local_limit(device_.target()) : limits_.local_memory;
  if (bytes > limit)
    throw LimitError(limit_text(bytes, limit, "bytes of local memory", "use smaller local arrays"));
}

std::string ShapeRules::limit_text(std::size_t value, std::size_t limit, std::string_view unit,
                                   const char* remedy) const {
  return join("kernel '", kernel_, "': ", value, " ", unit, " are beyond the limit of ", limit, " on ",
              device_text(device_), "; ", remedy);
}

void ShapeRules::check_group(const GridExtents& local) const {
  const GridExtents& most = limits_.group_extents;
  if (saturated_volume(local) > limits_.group_size || local[0] > most[0] || local[1] > most[1] ||
      local[2] > most[2]) {
    refuse_group(local);
  }
}

void ShapeRules::refuse_group(const GridExtents& local) const {
  const std::string limit =
      saturated_volume(local) > limits_.group_size
          ? join(limits_.group_size, " work-items in a group")
          : join(extents_text(limits_.group_extents, 3), " work-items along a group's sides");
  throw LimitError(join("kernel '", kernel_, "': a local size of ", extents_text(local, 1),
                        " is beyond the limit of ", limit, " on ", device_text(device_),
                        "; use a smaller local size"));
}

void ShapeRules::refuse_conflict(const Grid& grid) const {
  throw UsageError(join("kernel '", kernel_, "' requires a local size of ", extents_text(required_, 1),
                        ", but the grid asks for ", extents_text(grid.local_size(), 1),
                        "; leave out .local(...), and the required size is used"));
}

void ShapeRules::refuse_grid(const Grid& grid, std::size_t limit, const char* unit) const {
  throw LimitError(join("kernel '", kernel_, "': a grid of ", extents_text(grid.size(), grid.dimensions()),
                        " is beyond the limit of ", limit, " ", unit, " in a launch on ",
                        device_text(device_),
                        "; check for a negative size that wrapped around, or give each item more work"));
}

void throw_bad_local_size(const GridExtents& local, int dimensions, int grid_dimensions) {
  const bool has_zero = local[0] == 0 || local[1] == 0 || local[2] == 0;
  throw UsageError(join("a local size of ", extents_text(local, dimensions),
                        has_zero ? std::string(" has no work-items; each extent must be at least 1")
                                 : join(" has more dimensions than its grid, which has ", grid_dimensions)));
}

}  // namespace kiln::detail
