#include "tune/sandbox.hpp"

#include <algorithm>

namespace kiln::detail::tuning {

Sandbox::Sandbox(const Queue& queue, const Launch& launch, std::span<const Output> watched)
    : queue_(queue), grid_(launch.grid), arguments_(launch.arguments) {
  std::map<NativeBuffer, std::size_t> extents;
  const auto extend = [&](const Region& region) {
    std::size_t& extent = extents[region.native()];
    extent = std::max(extent, (region.offset() + region.size()) * region.element_bytes());
  };
  for (const Output& output : watched) extend(output.region);
  for (const OwnedArgument& argument : arguments_) {
    if (argument.region && argument.writable) extend(*argument.region);
  }
  for (const OwnedArgument& argument : arguments_) {
    if (!argument.region) continue;
    argument.region->queue().finish();  // The caller's pending writes may be on another queue than ours.
    if (extents.contains(argument.region->native())) extend(*argument.region);
  }

  for (const auto& [buffer, bytes] : extents) {
    if (bytes != 0) copies_.emplace(buffer, Copy{Region(queue, buffer, bytes, 1), Region(queue, bytes, 1)});
  }
  for (OwnedArgument& argument : arguments_) {
    if (argument.region) argument.region = stand_in(*argument.region);
  }
}

void Sandbox::restore(std::span<const Output> replaced) {
  for (const auto& [buffer, pair] : copies_) pair.copy.copy_from(pair.original);
  for (const Output& output : replaced) {
    stand_in(output.region).write(output.contents.data(), output.region.size());
  }
}

double Sandbox::run(const Program& program) { return tuning::run(program, grid_, arguments_).seconds(); }

Bytes Sandbox::read(const Region& region) const { return contents_of(stand_in(region)); }

Region Sandbox::stand_in(const Region& region) const {
  if (region.size() == 0) return {queue_, 0, region.element_bytes()};
  const auto found = copies_.find(region.native());
  NativeBuffer buffer = found == copies_.end() ? region.native() : found->second.copy.native();
  const std::size_t end = region.offset() + region.size();
  return Region(queue_, buffer, end, region.element_bytes()).slice(region.offset(), end);
}

Bytes contents_of(const Region& region) {
  Bytes bytes(region.bytes());
  region.read(bytes.data(), region.size());
  return bytes;
}

}  // namespace kiln::detail::tuning
