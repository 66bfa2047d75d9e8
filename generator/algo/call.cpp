// Collects a `Call`'s arguments, and records, builds and launches its kernel.
#include <kiln/algo/call.hpp>

#include <kiln/algo/output.hpp>
#include <kiln/algo/prologue.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/ir/origin.hpp>

#include <algorithm>
#include <bit>

#include "algo/capture.hpp"
#include "ir/digest.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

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

Id opaque(Recorder& recorder, Id address) {
  if (recorder.module().target.ptx == 0) return address;
  const Type type = recorder.graph()[address].type;
  Node copy{Op::pure_assembly, type_of<std::uint64_t>};
  copy.text = "mov.b64 %0, %1;";
  const Id number = recorder.add({Op::bit_cast, copy.type}, {address});
  return recorder.add({Op::bit_cast, type}, {recorder.add(copy, {number})});
}

}  // namespace kiln::detail::algo

namespace kiln {

namespace algo = detail::algo;

Call::Call(const Queue& queue, const char* name) : queue_(&queue), name_(name) {
  key(reinterpret_cast<std::uintptr_t>(name));
}

Call Call::renamed(const char* name) const {
  Call other = *this;
  other.name_ = name;
  other.key(reinterpret_cast<std::uintptr_t>(name));
  return other;
}

Target Call::target() const {
  Target target = queue_->device().target();
  target.max_group_size = std::min(target.max_group_size, largest_group_);
  return target;
}

const detail::Region& Call::stage(const Region& target) {
  require_apart_from_outputs(target);
  return outputs_.push_back(&keep(algo::StagedOutput(*this, target, Reach::anywhere)))->region();
}

void Call::require_apart_from_outputs(const Region& region) const {
  for (const algo::StagedOutput* output : outputs_) {
    if (&output->region() == &region || !output->target().overlaps(region)) continue;
    throw UsageError(
        detail::join("an argument of '", name_,
                     "' overlaps an array that the call writes; add all inputs before any output, "
                     "and give each output memory of its own"));
  }
}

algo::Slot Call::slot_for(std::size_t index) {
  // Each thread counts in a range of its own, which saves an atomic operation for each argument.
  static std::atomic<std::uint64_t> threads = 0;
  thread_local std::uint64_t last = 0;
  if (last == 0) last = ++threads << 44U;
  return {index, serials_.push_back(++last)};
}

algo::Slot Call::add_size(std::size_t size) {
  return queue_->build_options().checked ? Slot(value(size, "input_size")) : slot_for(0);
}

algo::Slot Call::add_array(const Region& region, const detail::Type& type, Declare declarer, bool is_written,
                           Reach reach, const char* name) {
  if (outputs_.size() != 0) require_apart_from_outputs(region);
  const Target& target = region.queue().device().target();
  auto* entry = std::ranges::find_if(entries_, [&](const Entry& other) {
    return other.region != nullptr && other.type == &type && algo::is_same_memory(*other.region, region);
  });
  if (entry == entries_.end()) {
    const bool is_aligned =
        target.kind != DeviceKind::cpu && detail::is_aligned(region, algo::vector_alignment);
    entry = &entries_.push_back(
        {.region = &region, .type = &type, .declare = declarer, .name = name, .is_aligned = is_aligned});
  }
  if (is_written) {
    entry->declare = declarer;
    entry->is_written = true;
  }
  entry->reach = std::max(entry->reach, reach);
  const auto index = static_cast<std::size_t>(entry - entries_.begin());
  key(reinterpret_cast<std::uintptr_t>(&type),
      index * 4 + (is_written ? 2 : 0) + (entry->is_aligned ? 1 : 0));
  return {index};
}

algo::Slot Call::add_value(const void* value, std::size_t bytes, const detail::Type& type, Declare declarer,
                           const char* name) {
  entries_.push_back({nullptr, &type, declarer, name, values_.size(), bytes});
  values_.append(static_cast<const char*>(value), bytes);
  key(reinterpret_cast<std::uintptr_t>(&type));
  return slot_for(entries_.size() - 1);
}

void Call::key_recording(FunctionRef<detail::Id(Builder&)> body) {
  detail::Module module(queue_->target());
  {
    detail::Recorder recorder(module, detail::Function::Kind::kernel, name_);
    Builder k(recorder);
    recorder.add({detail::Op::anchor}, {body(k)});
    algo::require_self_contained(recorder);
    module.entry = recorder.finish();
  }
  key_module(module);
}

void Call::key_module(const detail::Module& module) {
  punned_ |= module.punned;
  std::string bytes = digest(module);
  key(bytes.size());
  const std::size_t words = algo::divide_up(bytes.size(), sizeof(std::uint64_t));
  bytes.resize(words * sizeof(std::uint64_t));
  key_.append(reinterpret_cast<const std::uint64_t*>(bytes.data()), words);
}

void Call::follow(const std::shared_ptr<Prologue>& prologue) {
  if (!prologue->is_queued_ && std::ranges::count(prologues_, prologue) == 0) prologues_.push_back(prologue);
}

void Call::join_prologue() { joins_ = !prologues_.empty() && prologues_.back()->can_join(*this); }

std::size_t Call::joined_group() const {
  const std::size_t group = joins_ && !prologues_.empty() ? prologues_.back()->group_ : 0;
  return group <= largest_group_ ? group : 0;
}

void Call::append(const Call& other) {
  for (Entry entry : other.entries_) {
    entry.value_offset += values_.size();
    entries_.push_back(entry);
  }
  values_.append(other.values_.begin(), other.values_.size());
  key_.append(other.key_.begin(), other.key_.size());
  outputs_.append(other.outputs_.begin(), other.outputs_.size());
  punned_ |= other.punned_;
}

bool Call::conflicts_with(const Region& target, Reach reach) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (entry.region == nullptr || !entry.region->overlaps(target)) return false;
    return std::max(entry.reach, reach) == Reach::anywhere || !algo::is_same_memory(*entry.region, target);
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

void Call::record(detail::Module& module, FunctionRef<void(Frame&)> body, bool is_by_key) const {
  detail::check_name(name_);
  module.is_library = is_by_key;
  {
    detail::Recorder recorder(module, detail::Function::Kind::kernel, name_);
    Frame frame(recorder, *this);
    body(frame);
    module.entry = recorder.finish();
  }
  module.punned = punned_ | (is_by_key ? 0 : module.punned);
}

void Call::launch(const Grid& grid, FunctionRef<void(Frame&)> body) const { run(grid, body, false); }

// NOLINTNEXTLINE(misc-no-recursion): no deeper than deferred operands nest
void Call::run(const Grid& grid, FunctionRef<void(Frame&)> body, bool is_by_key) const {
  for (const auto& prologue : std::span(prologues_).first(separate_prologues())) prologue->launch();
  if (joined_group() != 0) return prologues_.back()->launch_with(*this, grid, body);

  using detail::Argument;
  algo::ShortList<Argument, 16> arguments;
  for (const Entry& entry : entries_) {
    arguments.push_back({.kind = entry.region != nullptr ? Argument::Kind::span : Argument::Kind::value,
                         .writable = entry.is_written,
                         .region = entry.region,
                         .value = values_.begin() + entry.value_offset,
                         .bytes = entry.value_bytes});
  }
  const auto print = [&]() -> detail::NamedSource {
    detail::Module module(queue_->target());
    record(module, body, is_by_key);
    return {detail::print(module), names()};
  };

  const algo::AlgorithmState& state = algo::algorithm_state(*queue_);
  for (const algo::StagedOutput* output : outputs_) output->prepare();
  if (state.capture != nullptr) {
    std::vector<detail::Type> elements;
    for (const Entry& entry : entries_) elements.push_back(*entry.type);
    state.capture->add_launch(print(), grid, arguments, elements);
  } else if (is_by_key) {
    const std::string_view key(reinterpret_cast<const char*>(key_.begin()),
                               key_.size() * sizeof(std::uint64_t));
    detail::Program(state.queue, key, queue_->build_options(), print).enqueue(grid, arguments);
  } else {
    detail::Module module(queue_->target());
    record(module, body, false);
    const std::vector<std::string> owned = names();
    detail::Program(state.queue, module, queue_->build_options(),
                    std::vector<std::string_view>(owned.begin(), owned.end()))
        .enqueue(grid, arguments);
  }
  for (const algo::StagedOutput* output : outputs_) output->commit();
}

void Call::fit_groups(FunctionRef<void()> work) {
  const std::size_t entries = entries_.size(), values = values_.size(), words = key_.size();
  const std::size_t outputs = outputs_.size(), slots = serials_.size();
  const auto key = [&] {
    return std::string_view(reinterpret_cast<const char*>(key_.begin()), words * sizeof(std::uint64_t));
  };
  algo::GroupLimits& limits = algo::algorithm_state(*queue_).group_limits;
  largest_group_ = limits.find(key()).value_or(largest_group_);
  while (true) {
    try {
      return work();
    } catch (const detail::GroupRefused& refused) {
      const std::size_t limit = std::bit_floor(refused.limit);
      if (limit == 0 || limit >= largest_group_) throw;
      largest_group_ = limit;
      limits.keep(key(), limit);
      entries_.truncate(entries);
      values_.truncate(values);
      key_.truncate(words);
      outputs_.truncate(outputs);
      serials_.truncate(slots);
    }
  }
}

Frame::Frame(detail::Recorder& recorder, const Call& call) : call_(call), builder_(recorder) {
  // An address that is summed once takes two registers, which a long function cannot spare.
  for (const std::string& name : call.names())
    parameters_.push_back(
        call.entries_[parameters_.size()].declare(recorder, name, !call.has_long_function()));
}

Frame::Frame(Frame& whole, const Call& last)
    : call_(last),
      builder_(detail::Access::recorder(whole.builder_)),
      parameters_(whole.parameters_.end() - static_cast<std::ptrdiff_t>(last.entries_.size()),
                  whole.parameters_.end()) {}

void Frame::require_own(const algo::Slot& slot) const {
  if (slot.serial != 0 ? std::ranges::count(call_.serials_, slot.serial) == 0
                       : slot.index >= parameters_.size())
    detail::refuse(
        "this slot is not from the Call that is launched; add the argument to that call before its launch");
}

bool Frame::is_written(const algo::Slot& slot) const {
  require_own(slot);
  return call_.entries_[slot.index].is_written;
}

bool Frame::is_aligned(const algo::Slot& array) const {
  require_own(array);
  return call_.entries_[array.index].is_aligned;
}

// Types are compared by value, since a DLL and its program each have their own tags.
const void* Frame::parameter(const algo::Slot& slot, const detail::Type& type, bool to_write) const {
  if (is_written(slot) != to_write || *call_.entries_[slot.index].type != type)
    detail::refuse("this slot was not added for such a use; Frame::write takes one from Call::write");
  return parameters_[slot.index].get();
}

void Frame::for_each_lane(const algo::Slot& size, const Val<std::size_t>& run, int width,
                          const detail::Where& where, FunctionRef<void(const algo::At&)> visit) {
  const bool has_size = size.serial != 0;  // The inputs that Kiln wraps around others have none.
  if (has_size) require_own(size);
  if (width < 1 || !std::has_single_bit(static_cast<unsigned>(width)))
    detail::refuse("the width of load_run is a power of two, such as 4");
  const auto lanes = static_cast<std::size_t>(width);
  const auto safe =
      has_size && builder_.target().checked
          ? builder_.checked_index(run, value(ValueSlot<std::size_t>{size}) / lanes, "the input", where)
          : run;
  algo::Run elements(*this, width == 1 ? safe : safe * lanes, width);
  for (int lane = 0; lane < width; ++lane) visit({elements, lane});
}

}  // namespace kiln
