#include "tune/workers/shared_memory.hpp"

#include "tune/system_errors.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace kiln::detail::tuning {
namespace {

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

Mapping::Mapping(int memory, SharedRange range, bool writable) : size_(range.size) {
  if (range.size == 0) return;
  const std::size_t lead = range.offset % page_size();
  void* pages = mmap(nullptr, lead + range.size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, memory,
                     static_cast<off_t>(range.offset - lead));
  succeeded(pages == MAP_FAILED ? -1 : 0, "mapping the copy of an array");
  pages_ = {static_cast<std::byte*>(pages), lead + range.size};
}

Mapping::~Mapping() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

Block::~Block() {
  fallocate(memory_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(range_.offset),
            static_cast<off_t>((range_.size / page_size() + 1) * page_size()));
}

SharedMemory::SharedMemory()
    : file_(succeeded(memfd_create("kiln-tune", MFD_CLOEXEC), "making shared memory")) {}

SharedBlock SharedMemory::allocate(std::size_t size) {
  const SharedRange range{end_, size};
  end_ += (size / page_size() + 1) * page_size();
  succeeded(ftruncate(file_.get(), static_cast<off_t>(end_)), "making room for the copy of an array");
  return std::make_shared<Block>(file_.get(), range);
}

SharedBlock SharedMemory::copy_of(std::span<const std::byte> bytes) {
  SharedBlock block = allocate(bytes.size());
  std::ranges::copy(bytes, block->bytes().begin());
  return block;
}

}  // namespace kiln::detail::tuning
