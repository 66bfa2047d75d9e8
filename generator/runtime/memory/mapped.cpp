// Maps a region into the host's memory, and unmaps it.
#include <kiln/runtime/mapped.hpp>

#include <utility>

#include "runtime/log.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {

void Buffer::refuse_mapped(std::string_view subject) const {
  if (int failed = unmapping_failed; mappings.compare_exchange_strong(failed, 0)) {
    throw DeviceError(
        join(subject, " could not be unmapped, so what the host wrote may be lost; write it again"),
        CL_MAP_FAILURE);
  }
  if (mappings == never_written)
    throw UsageError(join(subject, " was made during tune_policy, which runs no launch; make it again"));
  throw UsageError(
      join(subject, " is mapped to the host; first drop the result of map(), or call its unmap()"));
}

HostMapping::HostMapping(const Region& region, HostAccess access)
    : region_(region), writes_(access != HostAccess::read) {
  const Buffer& buffer = buffer_of(region);
  if (region.size() == 0) return;
  if ((access != HostAccess::overwrite && !buffer.host_reads) || (writes_ && !buffer.host_writes)) {
    throw UsageError(
        "this buffer was made with a CL_MEM_HOST_ flag that forbids such a mapping; use read() or write()");
  }
  cl_map_flags flags = writes_ ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
  if (access == HostAccess::overwrite)
    flags = buffer.state->context()->driver.has_1_2_calls ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;

  int count = buffer.mappings;
  do {
    if (count < 0 || (writes_ && count > 0)) buffer.refuse_mapped("this array");
  } while (!buffer.mappings.compare_exchange_weak(count, writes_ ? Buffer::mapped_for_writing : count + 1));

  try {
    refuse_in_capture();
    buffer.state->transfer("mapping an array", [&](cl_command_queue queue, cl_event* event) {
      cl_int code = CL_SUCCESS;
      host_ = clEnqueueMapBuffer(queue, region.native(), CL_TRUE, flags, first_byte(region), region.bytes(),
                                 0, nullptr, event, &code);
      return code;
    });
  } catch (...) {
    if (host_ != nullptr)
      clEnqueueUnmapMemObject(buffer.state->native(), region.native(), host_, 0, nullptr, nullptr);
    forget_mapping();
    throw;
  }
}

HostMapping::HostMapping(HostMapping&& other) noexcept
    : region_(std::move(other.region_)), writes_(other.writes_), host_(std::exchange(other.host_, nullptr)) {}

HostMapping::~HostMapping() {
  try {
    unmap();
  } catch (const std::exception& error) {
    write_log(LogLevel::warn, error.what());
    if (host_ == nullptr) return;  // The unmapping itself was queued.
    if (writes_) {
      region_.buffer()->mappings = Buffer::unmapping_failed;  // So that the array's next use throws.
    } else {
      forget_mapping();
    }
  }
}

void HostMapping::unmap() {
  if (host_ == nullptr) return;
  const auto enqueue = [&](cl_command_queue queue) {
    const cl_int code = clEnqueueUnmapMemObject(queue, region_.native(), host_, 0, nullptr, nullptr);
    if (code == CL_SUCCESS) forget_mapping();
    return code;
  };
  check(region_.buffer()->state->submit(enqueue), "unmapping an array");
}

void HostMapping::forget_mapping() noexcept {
  host_ = nullptr;
  region_.buffer()->mappings += writes_ ? -Buffer::mapped_for_writing : -1;
}

}  // namespace kiln::detail
