// Reads the caller's buffers into shared memory, and packs launches that refer to them.
#include "tune/workers/snapshots.hpp"

#include "runtime/opencl.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace kiln::detail::tuning {
namespace {

void read_buffer(const Region& region, std::span<std::byte> host) {
  if (describe_image(region).is_image()) return read_pixels(region, host);
  Region(region.queue(), region.native(), host.size(), 1).read(host.data(), host.size());
}

}  // namespace

bool has_changed(const Snapshot& snapshot) {
  std::vector<std::byte> present(snapshot.contents->bytes().size());
  read_buffer(snapshot.buffer, present);
  return std::memcmp(present.data(), snapshot.contents->bytes().data(), present.size()) != 0;
}

std::size_t buffer_bytes(const Region& region) {
  if (!region.native()) return 0;
  if (describe_image(region).is_image()) return region.bytes();
  return query<std::size_t>("clGetMemObjectInfo", clGetMemObjectInfo, region.native(), CL_MEM_SIZE);
}

SharedSnapshot Snapshots::of(const Region& region) {
  std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
  if (SharedSnapshot known = known_[region.native()].lock()) return known;

  const std::size_t size = buffer_bytes(region);
  const SharedBlock contents = memory_.allocate(size);
  read_buffer(region, contents->bytes());
  const std::string_view text(reinterpret_cast<const char*>(contents->bytes().data()), size);
  auto snapshot =
      std::make_shared<const Snapshot>(Snapshot{region, contents, std::hash<std::string_view>()(text)});
  known_[region.native()] = snapshot;
  return snapshot;
}

PackedRun Snapshots::pack(const Launches& launches) {
  PackedRun packed;
  for (const Launch& launch : launches.steps) {
    PackedLaunch step{launch.generated, launch.grid, {}};
    for (const OwnedArgument& argument : launch.arguments) {
      BufferRange part;
      if (argument.region) {
        PackedBuffer::Use use = argument.writable ? PackedBuffer::Use::output : PackedBuffer::Use::input;
        if (const ScratchRegion* scratch = launches.scratch_of(*argument.region)) {
          use = scratch->zeroed ? PackedBuffer::Use::zeroed_scratch : PackedBuffer::Use::scratch;
        }
        part = locate(packed, argument.name, *argument.region, use);
      }
      step.arguments.push_back(
          {argument.name, argument.kind, argument.writable, part, argument.value, argument.bytes});
    }
    packed.run.steps.push_back(std::move(step));
  }
  return packed;
}

BufferRange Snapshots::locate(PackedRun& packed, const std::string& name, const Region& region,
                              PackedBuffer::Use use) {
  if (region.size() == 0) return {.element_bytes = region.element_bytes()};
  const std::size_t index = std::ranges::find(packed.handles, region.native()) - packed.handles.begin();
  if (index == packed.handles.size()) {
    SharedRange contents{0, buffer_bytes(region)};
    if (use == PackedBuffer::Use::input || use == PackedBuffer::Use::output) {
      contents = packed.snapshots.emplace_back(of(region))->contents->range();
    }
    packed.handles.push_back(region.native());
    packed.run.buffers.push_back({name, use, contents, describe_image(region)});
  } else if (PackedBuffer& buffer = packed.run.buffers[index];
             use == PackedBuffer::Use::output && buffer.use == PackedBuffer::Use::input) {
    buffer.name = name;
    buffer.use = use;
  }
  return {index, region.offset(), region.size(), region.element_bytes()};
}

}  // namespace kiln::detail::tuning
