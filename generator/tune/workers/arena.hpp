#pragma once

#include "validate/descriptor.hpp"

#include <cstddef>
#include <memory>
#include <span>

namespace kiln::detail::tuning {

/// Bytes in the arena. Offsets are never used twice, so one names its contents for good.
struct Blob {
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// A blob in this process's memory.
class Mapping {
 public:
  Mapping(int arena, Blob blob, bool writable = false);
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
  Block(int arena, Blob blob) : arena_(arena), blob_(blob), mapping_(arena, blob, true) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  [[nodiscard]] Blob blob() const noexcept { return blob_; }
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return mapping_.bytes(); }

 private:
  int arena_;
  Blob blob_;
  Mapping mapping_;
};

using SharedBlock = std::shared_ptr<const Block>;

/// Memory that all workers share, so that the host holds one copy of each array however many they are.
class Arena {
 public:
  Arena();

  /// The block must not outlive the arena.
  SharedBlock allocate(std::size_t size);
  SharedBlock copy_of(std::span<const std::byte> bytes);
  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }

 private:
  Descriptor file_;
  std::size_t end_ = 0;
};

}  // namespace kiln::detail::tuning
