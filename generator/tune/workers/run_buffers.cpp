// Sets a run's buffers up, and finds stray writes and wrong results in them.
#include "tune/workers/run_buffers.hpp"

#include "runtime/queue_state.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

namespace kiln::detail::tuning {
namespace {

constexpr std::size_t guard_bytes = 8192;  // A multiple of every device's alignment for sub-buffers.
using Guard = std::array<std::uint16_t, guard_bytes / 2>;

/// Both patterns mean the same in all floating types. Arithmetic would leave a NaN as it was, so guards
/// against writes hold an ordinary number.
Guard guard_pattern(bool written) {
  Guard guard;
  guard.fill(written ? 0x3f5b : 0x7ff9);
  return guard;
}

std::size_t guard_for(const Queue& queue, std::size_t bytes) {
  const bool fits = bytes + 2 * guard_bytes <= queue.device().limits().allocation;
  return fits && state_of(queue).context()->driver.has_1_2_calls ? guard_bytes : 0;
}

/// A buffer of its own for the middle of `whole`, since a bare pointer has no offset.
Region without_guards(const Region& whole, std::size_t guard) {
  if (guard == 0) return whole;
  const cl_buffer_region middle{guard, whole.size() - 2 * guard};
  const Reference<cl_mem> inner = create("clCreateSubBuffer", clCreateSubBuffer, whole.native(),
                                         CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &middle);
  return {whole.queue(), inner.get(), middle.size, 1};
}

bool same_bytes(Bytes a, Bytes b) { return std::memcmp(a.data(), b.data(), a.size()) == 0; }

}  // namespace

GuardedBuffer::GuardedBuffer(const Queue& queue, std::size_t bytes, bool written)
    : guard_(guard_for(queue, bytes)),
      whole_(queue, bytes + 2 * guard_, 1),
      inner_(without_guards(whole_, guard_)) {
  const Guard pattern = guard_pattern(written);
  whole_.slice(0, guard_).write(pattern.data(), guard_);
  whole_.slice(guard_ + bytes, whole_.size()).write(pattern.data(), guard_);
}

Region GuardedBuffer::argument(const BufferRange& part) const {
  const std::size_t end = part.offset + part.size;
  return Region(inner_.queue(), inner_.native(), end, part.element_bytes).slice(part.offset, end);
}

std::optional<std::string> GuardedBuffer::overwritten_guard() const {
  const Guard pattern = guard_pattern(true);
  Guard found = pattern;
  whole_.slice(whole_.size() - guard_, whole_.size()).read(found.data(), guard_);
  if (found != pattern) return "past the end of";
  whole_.slice(0, guard_).read(found.data(), guard_);
  if (found != pattern) return "before the start of";
  return std::nullopt;
}

void DeviceCopies::keep_only(const Job& job) {
  std::set<std::size_t> used;
  for (const std::vector<TestRun>& entry : job.entries) {
    for (const TestRun& run : entry) {
      for (const PackedBuffer& buffer : run.buffers) used.insert(buffer.contents.offset);
      for (const OutputCheck& check : run.checks) used.insert(check.start.offset);
    }
  }
  const auto is_unused = [&](const auto& resident) { return !used.contains(resident.first); };
  std::erase_if(copies_, is_unused);
  std::erase_if(work_buffers_, is_unused);
  if (used.empty()) staging_ = std::vector<std::byte>();
}

const GuardedBuffer& DeviceCopies::copy_of(SharedRange range) {
  if (!copies_.contains(range.offset)) {
    const GuardedBuffer copy(queue_, range.size, false);
    copy.data().write(memory_.map(range).bytes().data(), range.size);
    copies_.emplace(range.offset, copy);
  }
  return copies_.at(range.offset);
}

const GuardedBuffer& DeviceCopies::work_buffer_for(SharedRange range) {
  return work_buffers_.try_emplace(range.offset, queue_, range.size, true).first->second;
}

std::span<std::byte> DeviceCopies::staging(std::size_t bytes) {
  if (staging_.size() < bytes) staging_.resize(bytes);
  return {staging_.data(), bytes};
}

RunBuffers::RunBuffers(DeviceCopies& copies, const TestRun& run) : copies_(copies), run_(run) {
  const Queue& queue = copies.queue();
  for (const PackedBuffer& buffer : run.buffers) {
    if (buffer.use == PackedBuffer::Use::input) {
      buffers_.push_back(copies.copy_of(buffer.contents));
    } else if (buffer.use == PackedBuffer::Use::output) {
      buffers_.push_back(copies.work_buffer_for(buffer.contents));
    } else {
      buffers_.emplace_back(queue, buffer.contents.size, true);
      launches_.scratch.push_back({buffers_.back().data(), buffer.use == PackedBuffer::Use::zeroed_scratch});
    }
    if (buffer.image.is_image())
      images_.try_emplace(buffers_.size() - 1, buffer.image, buffers_.back().data());
  }
  for (const PackedLaunch& step : run.steps) {
    Launch& launch = launches_.steps.emplace_back(Launch{step.generated, queue.target(), step.grid, {}});
    for (const PackedArgument& given : step.arguments) {
      std::optional<Region> region;
      if (given.part.size != 0) {
        const auto image = images_.find(given.part.buffer);
        region =
            image != images_.end() ? image->second.image() : buffers_[given.part.buffer].argument(given.part);
      } else if (given.part.element_bytes != 0) {
        region.emplace(queue, 0, given.part.element_bytes);
      }
      launch.arguments.push_back(
          {given.name, given.kind, given.writable, region, {}, given.value, given.bytes});
    }
  }
}

void RunBuffers::restore() const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const PackedBuffer& buffer = run_.buffers[i];
    if (buffer.use == PackedBuffer::Use::output)
      buffers_[i].data().copy_from(copies_.copy_of(buffer.contents).data());
  }
  for (const auto& [buffer, image] : images_) image.load();
}

void RunBuffers::prepare_check() const {
  restore();
  const std::uint8_t all_ones = 0xff;
  for (const ScratchRegion& scratch : launches_.scratch) scratch.region.fill(&all_ones);
  for (const OutputCheck& check : run_.checks) {
    if (check.start.size != 0) bytes_of(check.part).copy_from(copies_.copy_of(check.start).data());
  }
  for (const auto& [buffer, image] : images_) image.load();
}

void RunBuffers::collect() const {
  for (const auto& [buffer, image] : images_) {
    if (run_.buffers[buffer].use == PackedBuffer::Use::output) image.store();
  }
}

std::optional<std::string> RunBuffers::stray_write() const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const PackedBuffer& buffer = run_.buffers[i];
    if (buffer.use == PackedBuffer::Use::input) continue;
    if (const auto where = buffers_[i].overwritten_guard()) return "it writes " + *where + ' ' + buffer.name;
    if (buffer.use == PackedBuffer::Use::output && !is_intact_outside_parts(i)) {
      return "it writes outside the slice " + buffer.name;
    }
  }
  return std::nullopt;
}

bool RunBuffers::is_intact_outside_parts(std::size_t buffer) const {
  const SharedRange original = run_.buffers[buffer].contents;
  std::set<std::pair<std::size_t, std::size_t>> open{{original.size, original.size}};
  const auto allow = [&](const BufferRange& part) {
    if (part.size != 0 && part.buffer == buffer)
      open.emplace(part.first_byte(), part.first_byte() + part.bytes());
  };
  for (const OutputCheck& check : run_.checks) allow(check.part);
  for (const PackedLaunch& step : run_.steps) {
    for (const PackedArgument& argument : step.arguments) {
      if (argument.writable) allow(argument.part);
    }
  }
  std::size_t covered = 0;
  for (const auto& [begin, end] : open) {
    if (begin > covered) {
      const std::span<std::byte> gap = copies_.staging(begin - covered);
      buffers_[buffer].data().slice(covered, begin).read(gap.data(), gap.size());
      const os::Mapping before = copies_.memory().map({original.offset + covered, gap.size()});
      if (!same_bytes(gap, before.bytes())) return false;
    }
    covered = std::max(covered, end);
  }
  return true;
}

Bytes RunBuffers::read_results() const {
  std::size_t total = 0;
  for (const OutputCheck& check : run_.checks) total += check.expected.size != 0 ? check.part.bytes() : 0;
  const std::span<std::byte> results = copies_.staging(total);
  std::size_t filled = 0;
  for (const OutputCheck& check : run_.checks) {
    const Region result = bytes_of(check.part);
    if (check.capture.size != 0) {
      result.read(copies_.memory().map(check.capture, true).bytes().data(), result.size());
    }
    if (check.expected.size == 0) continue;
    result.read(results.data() + filled, result.size());
    filled += result.size();
  }
  return results;
}

std::optional<std::string> RunBuffers::wrong_result(Bytes results) const {
  const SharedMemory& memory = copies_.memory();
  bool writes = false;
  for (const OutputCheck& check : run_.checks) {
    if (check.expected.size == 0) continue;
    const Bytes actual = results.first(check.part.bytes());
    results = results.subspan(actual.size());
    const bool is_replaced = check.start.size != 0;
    const SharedRange original{run_.buffers[check.part.buffer].contents.offset + check.part.first_byte(),
                               actual.size()};
    const bool is_unchanged = same_bytes(actual, memory.map(is_replaced ? check.start : original).bytes());
    writes = writes || !is_unchanged;
    const os::Mapping expected = memory.map(check.expected);
    if (auto fault = ReferenceResult{check.layout, expected.bytes(), check.tolerances}.difference(check.name,
                                                                                                  actual)) {
      return (is_unchanged ? "it writes nothing new: " : "") + *fault +
             (is_replaced ? "; the check began with other contents in " + check.name : "");
    }
  }
  if (run_.must_write && !writes) return "it writes nothing, or only what its arrays already hold";
  return std::nullopt;
}

Region RunBuffers::bytes_of(const BufferRange& part) const {
  return buffers_[part.buffer].data().slice(part.first_byte(), part.first_byte() + part.bytes());
}

}  // namespace kiln::detail::tuning
