#include "tune/workers/arena.hpp"

#include "tune/system_errors.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace kiln::detail::tuning {
namespace {

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

Mapping::Mapping(int arena, Blob blob, bool writable) : size_(blob.size) {
  if (blob.size == 0) return;
  const std::size_t lead = blob.offset % page_size();
  void* pages = mmap(nullptr, lead + blob.size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, arena,
                     static_cast<off_t>(blob.offset - lead));
  succeeded(pages == MAP_FAILED ? -1 : 0, "mapping the copy of an array");
  pages_ = {static_cast<std::byte*>(pages), lead + blob.size};
}

Mapping::~Mapping() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

Block::~Block() {
  fallocate(arena_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(blob_.offset),
            static_cast<off_t>((blob_.size / page_size() + 1) * page_size()));
}

Arena::Arena() : file_(succeeded(memfd_create("kiln-tune", MFD_CLOEXEC), "making shared memory")) {}

SharedBlock Arena::allocate(std::size_t size) {
  const Blob blob{end_, size};
  end_ += (size / page_size() + 1) * page_size();
  succeeded(ftruncate(file_.get(), static_cast<off_t>(end_)), "making room for the copy of an array");
  return std::make_shared<Block>(file_.get(), blob);
}

SharedBlock Arena::copy_of(std::span<const std::byte> bytes) {
  SharedBlock block = allocate(bytes.size());
  std::ranges::copy(bytes, block->bytes().begin());
  return block;
}

}  // namespace kiln::detail::tuning
