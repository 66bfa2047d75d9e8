// Memory that a search shares with its workers, so that the host holds one copy of each array.
#pragma once

#include <algorithm>
#include <memory>

#include "io/files.hpp"

namespace kiln::detail::tuning {

/// Bytes in a `SharedMemory`. No offset is used twice, so it also identifies the contents.
using SharedRange = os::ByteRange;

/// A range that is freed with this object.
class Allocation {
 public:
  Allocation(const os::File& file, SharedRange range) : file_(file), range_(range) {}
  Allocation(const Allocation&) = delete;
  ~Allocation() { file_.discard({range_.offset, room_for(range_.size)}); }

  /// Whole pages, and never none.
  static std::size_t room_for(std::size_t size) { return (size / os::page_size() + 1) * os::page_size(); }
  [[nodiscard]] SharedRange range() const noexcept { return range_; }

 private:
  const os::File& file_;
  SharedRange range_;
};

/// The same, mapped for writing. The order of the bases unmaps it before it is freed.
struct OwnedRange : Allocation, os::Mapping {
  OwnedRange(const os::File& file, SharedRange range) : Allocation(file, range), Mapping(file, range, true) {}
};

using SharedBlock = std::shared_ptr<const OwnedRange>;

/// Only the search allocates. Its workers map the ranges that their jobs name.
class SharedMemory {
 public:
  SharedMemory() : file_(or_complain("tune: making shared memory failed", os::File::temporary)) {}
  explicit SharedMemory(os::Handle inherited) : file_(std::move(inherited)) {}

  /// The block must not outlive this object.
  SharedBlock allocate(std::size_t size) {
    return or_complain("tune: making room for the copy of an array failed", [&] {
      const SharedRange range{end_, size};
      file_.resize(end_ += OwnedRange::room_for(size));
      return std::make_shared<OwnedRange>(file_, range);
    });
  }
  SharedBlock copy_of(std::span<const std::byte> bytes) {
    SharedBlock block = allocate(bytes.size());
    std::ranges::copy(bytes, block->bytes().begin());
    return block;
  }
  [[nodiscard]] os::Mapping map(SharedRange range, bool writable = false) const {
    return or_complain("tune: mapping the copy of an array failed",
                       [&] { return os::Mapping(file_, range, writable); });
  }
  [[nodiscard]] const os::Handle& handle() const noexcept { return file_; }

 private:
  os::File file_;
  std::size_t end_ = 0;
};

}  // namespace kiln::detail::tuning
