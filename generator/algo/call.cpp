#include <kiln/algo/call.hpp>

#include <kiln/ir/misuse.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

#include "algo/workspace.hpp"
#include "ir/digest.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "runtime/memory/buffer.hpp"

namespace kiln::detail::algo {
namespace {

constexpr std::size_t vector_alignment = 16;

bool is_same_memory(const Region& a, const Region& b) {
  return a.offset() == b.offset() && a.size() == b.size() && a.element_bytes() == b.element_bytes() &&
         a.native() == b.native();
}

/// A work-item works on several elements, and not every work-item has one. So the function for one element
/// may neither leave the kernel nor wait for the others.
void require_self_contained(Recorder& recorder) {
  for (const Node& node : recorder.graph().nodes) {
    if (node.op != Op::return_) continue;
    refuse_at(
        "k.return_ in a function of elements would leave other elements undone: assign the result to a k.var "
        "and return that, or put the jump in a device_function",
        recorder.function().name, recorder.module().origins[node.origin]);
  }
  if (recorder.function().has_barrier)
    refuse("a function of elements has no work-group to wait for: put barriers and collectives in a kernel");
}

}  // namespace

Call::Call(const Queue& queue, const char* name) : queue_(&queue), name_(name) {
  key(reinterpret_cast<std::uintptr_t>(name));
}

Call Call::renamed(const char* name) const {
  Call other = *this;
  other.name_ = name;
  other.key(reinterpret_cast<std::uintptr_t>(name));
  return other;
}

std::size_t Call::add_array(const Region& region, const void* type, Declare declare, bool is_written,
                            Reach reach, const char* name) {
  const Target& target = region.queue().device().target();
  auto* entry = std::ranges::find_if(entries_, [&](const Entry& other) {
    return other.region != nullptr && other.type == type && is_same_memory(*other.region, region);
  });
  if (entry == entries_.end()) {
    const bool is_aligned = target.kind != DeviceKind::cpu && detail::is_aligned(region, vector_alignment);
    entry = &entries_.push_back(
        {.region = &region, .type = type, .declare = declare, .name = name, .is_aligned = is_aligned});
  }
  if (is_written) {
    entry->declare = declare;
    entry->is_written = true;
  }
  entry->reach = std::max(entry->reach, reach);
  const auto index = static_cast<std::size_t>(entry - entries_.begin());
  key(reinterpret_cast<std::uintptr_t>(type), index * 4 + (is_written ? 2 : 0) + (entry->is_aligned ? 1 : 0));
  return index;
}

std::size_t Call::add_value(const void* value, std::size_t bytes, const void* type, Declare declare,
                            const char* name) {
  entries_.push_back({nullptr, type, declare, name, values_.size(), bytes});
  values_.append(static_cast<const char*>(value), bytes);
  key(reinterpret_cast<std::uintptr_t>(type));
  return entries_.size() - 1;
}

void Call::key_recording(FunctionRef<Id(Builder&)> body) {
  Module module(queue_->target());
  {
    Recorder recorder(module, Function::Kind::kernel, name_);
    Builder k(recorder);
    recorder.add({Op::anchor}, {body(k)});
    require_self_contained(recorder);
    module.entry = recorder.finish();
  }
  punned_ |= module.punned;
  const std::string bytes = digest(module);
  key(bytes.size());
  for (std::size_t done = 0; done < bytes.size(); done += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + done, std::min(sizeof(word), bytes.size() - done));
    key_.push_back(word);
  }
}

bool Call::conflicts_with(const Region& target, Reach reach) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (entry.region == nullptr || !entry.region->overlaps(target)) return false;
    return std::max(entry.reach, reach) == Reach::anywhere || !is_same_memory(*entry.region, target);
  });
}

std::size_t Call::argument_bytes() const {
  constexpr std::size_t word = sizeof(std::uint64_t);
  std::size_t bytes = 0;
  for (const Entry& entry : entries_) {
    bytes += entry.region != nullptr ? 3 * word : (entry.value_bytes + word - 1) / word * word;
  }
  return bytes;
}

std::vector<std::string> Call::names() const {
  std::vector<std::string> names;
  for (const auto* entry = entries_.begin(); entry != entries_.end(); ++entry) {
    const std::string name = entry->name;
    const auto earlier =
        std::count_if(entries_.begin(), entry, [&](const Entry& other) { return other.name == name; });
    names.push_back(earlier == 0 ? name : name + std::to_string(earlier + 1));
  }
  return names;
}

Generated Call::generate(FunctionRef<void(Frame&)> body) const {
  Module module(queue_->target());
  module.is_library = true;
  {
    Recorder recorder(module, Function::Kind::kernel, name_);
    Frame frame(recorder, *this);
    body(frame);
    module.entry = recorder.finish();
  }
  module.punned = punned_;  // Kiln's own code reads each array as one type.
  return print(module);
}

void Call::run(const Grid& grid, FunctionRef<void(Frame&)> body) const {
  ShortList<Argument, 16> arguments;
  for (const Entry& entry : entries_) {
    arguments.push_back({.kind = entry.region != nullptr ? Argument::Kind::span : Argument::Kind::value,
                         .writable = entry.is_written,
                         .region = entry.region,
                         .value = values_.begin() + entry.value_offset,
                         .bytes = entry.value_bytes});
  }

  Workspace& workspace = workspace_of(*queue_);
  const std::string_view key(reinterpret_cast<const char*>(key_.begin()),
                             key_.size() * sizeof(std::uint64_t));
  if (workspace.stand_in) {
    const std::vector<std::string> owned = names();
    const std::vector<std::string_view> views(owned.begin(), owned.end());
    return workspace.stand_in(generate(body), grid, arguments, views);
  }
  Program(workspace.queue, key, queue_->build_options(), [this, &body]() -> NamedSource {
    return {generate(body), names()};
  }).enqueue(grid, arguments);
}

void Call::fit_groups(FunctionRef<void()> work) {
  const std::size_t entries = entries_.size(), values = values_.size(), words = key_.size();
  const auto key = [&] {
    return std::string_view(reinterpret_cast<const char*>(key_.begin()), words * sizeof(std::uint64_t));
  };
  GroupLimits& limits = workspace_of(*queue_).group_limits;
  largest_group_ = limits.find(key()).value_or(largest_group_);
  while (true) {
    try {
      return work();
    } catch (const GroupRefused& refused) {
      const std::size_t limit = std::bit_floor(refused.limit);
      if (limit == 0 || limit >= largest_group_) throw;
      largest_group_ = limit;
      limits.keep(key(), limit);
      entries_.truncate(entries);
      values_.truncate(values);
      key_.truncate(words);
    }
  }
}

Frame::Frame(Recorder& recorder, const Call& call) : call_(call), builder_(recorder) {
  for (const std::string& name : call.names())
    parameters_.push_back(call.entries_[parameters_.size()].declare(recorder, name));
}

}  // namespace kiln::detail::algo
