// Allocates and adopts buffers, and reads, writes, fills and copies their elements.
#include <kiln/runtime/region.hpp>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

/// Queues a command that writes to `region`.
template <class Enqueue>
void submit_for(const Region& region, const char* action, const Enqueue& enqueue) {
  require_unmapped(region, true);
  check(buffer_of(region).state->submit(enqueue), action);
}

constexpr std::size_t largest_pattern = 128;

/// Repeats `pattern` with the driver's own fill. False if the driver cannot.
bool driver_fill(const Region& region, const void* pattern, std::size_t pattern_bytes) {
  if (!buffer_of(region).state->context()->driver.has_1_2_calls || !std::has_single_bit(pattern_bytes) ||
      pattern_bytes > largest_pattern) {
    return false;
  }
  // On NVIDIA, a fill that reaches past the first 2 GiB of a buffer loses the context, however short it is.
  if (first_byte(region) + region.bytes() >= std::size_t{1} << 31U) return false;
  submit_for(region, "filling an array", [&](cl_command_queue queue) {
    return clEnqueueFillBuffer(queue, region.native(), pattern, pattern_bytes, first_byte(region),
                               region.bytes(), 0, nullptr, nullptr);
  });
  return true;
}

/// One element in new memory, put there by fills: a write would have to wait for the queue.
Region queued_element(const Queue& queue, const void* element, std::size_t bytes) {
  const Region memory(queue, bytes, 1);
  for (std::size_t done = 0; done < bytes;) {
    const Region piece = memory.slice(done, done + std::min(std::bit_floor(bytes - done), largest_pattern));
    const std::byte* const pattern = static_cast<const std::byte*>(element) + done;
    if (!driver_fill(piece, pattern, piece.bytes())) piece.write(pattern, piece.bytes());
    done += piece.bytes();
  }
  return memory.reinterpreted(bytes);
}

}  // namespace

std::shared_ptr<Buffer> adopt_memory(const Queue& queue, cl_mem memory, const char* call) {
  constexpr const char* action = "asking about the adopted memory";
  if (query<cl_context>(action, clGetMemObjectInfo, memory, CL_MEM_CONTEXT) != queue.native_context()) {
    throw UsageError(join(call,
                          " was given a cl_mem of another context than the queue's; adopt a queue of its "
                          "context with Queue::adopt"));
  }
  check(clRetainMemObject(memory), "clRetainMemObject");
  auto adopted = std::make_shared<Buffer>(queue, Reference<cl_mem>(memory));
  auto* parent = query<cl_mem>(action, clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent != nullptr) adopted->root = parent;
  adopted->offset_in_root = query<std::size_t>(action, clGetMemObjectInfo, memory, CL_MEM_OFFSET);
  adopted->adopted_bytes = query<std::size_t>(action, clGetMemObjectInfo, memory, CL_MEM_SIZE);
  const auto flags = query<cl_mem_flags>(action, clGetMemObjectInfo, memory, CL_MEM_FLAGS);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0)
    adopted->host_address = query<std::uintptr_t>(action, clGetMemObjectInfo, memory, CL_MEM_HOST_PTR);
  adopted->read_only = (flags & CL_MEM_READ_ONLY) != 0;
  adopted->write_only = (flags & CL_MEM_WRITE_ONLY) != 0;
  adopted->host_reads = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0;
  adopted->host_writes = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) == 0;
  return adopted;
}

const Buffer& buffer_of(const Region& region) {
  if (region.buffer() == nullptr) throw UsageError(join("this array", without_buffer));
  return *region.buffer();
}

void require_unmapped(const Region& region, bool for_writing) {
  if (buffer_of(region).mapping_forbids(for_writing)) region.buffer()->refuse_mapped("this array");
}

void require_equal_sizes(std::size_t source, std::size_t target) {
  if (source != target) {
    throw UsageError(join("cannot copy ", source, " elements onto ", target,
                          "; the sizes must be equal, so take a slice of the larger side"));
  }
}

void require_allocation(const Queue& queue, std::size_t size, std::size_t element_bytes) {
  require_driver_threads();
  const std::size_t limit = queue.device().limits().allocation;
  if (size > limit / element_bytes) {
    throw LimitError(join("an array of ", size, " elements of ", element_bytes,
                          " bytes is beyond the limit of ", limit, " bytes for one allocation on ",
                          device_text(queue.device()), "; split it"));
  }
}

Region::Region(const Queue& queue, Count size, std::size_t element_bytes)
    : size_(size.checked("an array's size")), element_bytes_(element_bytes) {
  require_allocation(queue, size_, element_bytes);
  cl_int code = CL_SUCCESS;
  Reference<cl_mem> memory(
      size_ == 0 ? nullptr
                 : clCreateBuffer(queue.native_context(), allocation_flags(queue), bytes(), nullptr, &code));
  if (code != CL_SUCCESS)
    throw_device_error(code, join("allocating ", bytes(), " bytes on ", device_text(queue.device())));
  buffer_ = std::make_shared<Buffer>(queue, std::move(memory));
  if (capture_of_thread != nullptr) capture_of_thread->add_array(*this);
}

Region::Region(const Queue& queue, NativeBuffer buffer, Count size, std::size_t element_bytes)
    : size_(size.checked("an array's size")), element_bytes_(element_bytes) {
  require_driver_threads();
  if (buffer == nullptr) {
    buffer_ = std::make_shared<Buffer>(queue);
    if (size_ == 0) return;
    throw UsageError(join("Array::adopt was given a null cl_mem for ", size_, " elements"));
  }
  constexpr const char* action = "asking about the adopted buffer";
  if (query<cl_mem_object_type>(action, clGetMemObjectInfo, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    throw UsageError("Array::adopt was given an image or a pipe; it takes a buffer");
  buffer_ = adopt_memory(queue, buffer, "Array::adopt");
  const std::size_t capacity = buffer_->adopted_bytes;
  if (size_ > capacity / element_bytes) {
    throw UsageError(join("Array::adopt was asked for ", size_, " elements of ", element_bytes,
                          " bytes, but the buffer has only ", capacity, " bytes"));
  }
}

Region::Region(std::shared_ptr<const Buffer> buffer, std::size_t size, std::size_t element_bytes) noexcept
    : buffer_(std::move(buffer)), size_(size), element_bytes_(element_bytes) {}

Region::Region(const Region& other) noexcept = default;
Region& Region::operator=(const Region& other) noexcept = default;
Region::~Region() = default;

Region::Region(Region&& other) noexcept { *this = std::move(other); }

Region& Region::operator=(Region&& other) noexcept {
  buffer_ = std::exchange(other.buffer_, nullptr);
  offset_ = std::exchange(other.offset_, 0);
  size_ = std::exchange(other.size_, 0);
  element_bytes_ = other.element_bytes_;
  return *this;
}

const Queue& Region::queue() const { return buffer_of(*this).queue; }
NativeBuffer Region::native() const noexcept { return buffer_ ? buffer_->memory.get() : nullptr; }

Region Region::slice(Count begin, Count end) const {
  const std::size_t first = begin.checked("the begin of a slice");
  const std::size_t last = end.checked("the end of a slice");
  if (first > last || last > size_) {
    throw UsageError(join("slice(", first, ", ", last, ") is out of bounds for ", size_,
                          " elements; it takes [begin, end) with begin <= end <= size"));
  }
  Region part = *this;
  part.offset_ += first;
  part.size_ = last - first;
  return part;
}

Region Region::element(Count index) const {
  const std::size_t position = index.checked("an index");
  if (position >= size_)
    throw UsageError(join("index ", position, " is out of bounds for ", size_, " elements"));
  return slice(position, position + 1);
}

Region Region::reinterpreted(std::size_t element_bytes) const {
  Region other = *this;
  other.offset_ = first_byte(*this) / element_bytes;
  other.size_ = bytes() / element_bytes;
  other.element_bytes_ = element_bytes;
  return other;
}

bool Region::overlaps(const Region& other) const {
  if (size_ == 0 || other.size_ == 0 || buffer_->root != other.buffer_->root) return false;
  const std::size_t begin = buffer_->offset_in_root + first_byte(*this);
  const std::size_t other_begin = other.buffer_->offset_in_root + first_byte(other);
  return begin < other_begin + other.bytes() && other_begin < begin + bytes();
}

Region Region::clone() const {
  Region copy(queue(), size_, element_bytes_);
  copy.copy_from(*this);
  return copy;
}

void Region::read(void* host, std::size_t size) const {
  require_equal_sizes(size_, size);
  if (size_ == 0) return;
  require_unmapped(*this, false);
  if (!buffer_->host_reads) return clone().read(host, size);
  refuse_in_capture();
  if (bytes() <= PinnedReader::capacity && queue().device().target().kind == DeviceKind::gpu)
    return buffer_->state->pinned_reader().read(native(), first_byte(*this), bytes(), host);
  buffer_->state->transfer("reading an array", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueReadBuffer(queue, native(), CL_TRUE, first_byte(*this), bytes(), host, 0, nullptr, event);
  });
}

void Region::write(const void* host, std::size_t size) const {
  require_equal_sizes(size, size_);
  if (size_ == 0) return;
  require_unmapped(*this, true);
  if (!buffer_->host_writes) {
    const Region staged(queue(), size_, element_bytes_);
    staged.write(host, size);
    return copy_from(staged);
  }
  if (capture_of_thread != nullptr) capture_of_thread->add_upload(*this);
  buffer_->state->transfer("writing an array", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueWriteBuffer(queue, native(), CL_TRUE, first_byte(*this), bytes(), host, 0, nullptr,
                                event);
  });
}

void Region::fill(const void* element) const {
  if (capture_of_thread != nullptr) {
    const Region one(queue(), 1, element_bytes_);
    one.write(element, 1);
    return capture_of_thread->add_copy(*this, one);
  }
  if (size_ == 0 || driver_fill(*this, element, element_bytes_)) return;
  slice(0, 1).copy_from(queued_element(queue(), element, element_bytes_));
  for (std::size_t filled = 1; filled < size_; filled *= 2) {
    const std::size_t more = std::min(filled, size_ - filled);
    slice(filled, filled + more).copy_from(slice(0, more));
  }
}

void Region::fill_with_zeros() const {
  const std::vector<std::byte> zeros(element_bytes_);
  // Zeros repeat at any stride, so elements of an odd size can use the driver's fill too.
  const std::size_t stride = std::size_t{1} << std::countr_zero(element_bytes_);
  if (size_ != 0 && (capture_of_thread != nullptr || !driver_fill(*this, zeros.data(), stride)))
    fill(zeros.data());
}

void Region::copy_from(const Region& source) const {
  const QueueState& from = *buffer_of(source).state;
  const QueueState& to = *buffer_of(*this).state;
  if (source.element_bytes_ != element_bytes_)
    throw InternalError("a copy between elements of different sizes");
  require_equal_sizes(source.size_, size_);
  if (from.native_context() != to.native_context()) {
    throw UsageError(join("cannot copy from an array on ", device_text(from.device()),
                          " to one in another context, on ", device_text(to.device()), context_remedy));
  }
  if (size_ == 0 || (source.native() == native() && source.offset_ == offset_)) return;
  if (overlaps(source)) return copy_from(source.clone());
  if (capture_of_thread != nullptr) return capture_of_thread->add_copy(*this, source);
  require_unmapped(source, false);
  to.follow(from);
  submit_for(*this, "copying an array", [&](cl_command_queue queue) {
    return clEnqueueCopyBuffer(queue, source.native(), native(), first_byte(source), first_byte(*this),
                               bytes(), 0, nullptr, nullptr);
  });
  from.follow(to);
}

}  // namespace kiln::detail
