#pragma once

#include "io/descriptor.hpp"

#include <cstddef>
#include <memory>
#include <span>

namespace kiln::detail::tuning {

/// Bytes in the arena. Offsets are never used twice, so one names its contents for good.
struct SharedRange {
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// A blob in this process's memory.
class Mapping {
 public:
  Mapping(int memory, SharedRange range, bool writable = false);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return pages_.last(size_); }

 private:
  std::span<std::byte> pages_;
  std::size_t size_;
};

/// A blob that is freed with this object.
class Block {
 public:
  Block(int memory, SharedRange range) : memory_(memory), range_(range), mapping_(memory, range, true) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  [[nodiscard]] SharedRange range() const noexcept { return range_; }
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return mapping_.bytes(); }

 private:
  int memory_;
  SharedRange range_;
  Mapping mapping_;
};

using SharedBlock = std::shared_ptr<const Block>;

/// Memory that all workers share, so that the host holds one copy of each array however many they are.
class SharedMemory {
 public:
  SharedMemory();

  /// The block must not outlive the arena.
  SharedBlock allocate(std::size_t size);
  SharedBlock copy_of(std::span<const std::byte> bytes);
  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }

 private:
  Descriptor file_;
  std::size_t end_ = 0;
};

}  // namespace kiln::detail::tuning
