// Open files, their locks and their mappings: what std::filesystem and the streams lack.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

/// All of Kiln's calls to the operating system. A call that fails throws `std::system_error`.
namespace kiln::detail::os {

/// Owns an object of the operating system. A child process inherits only the handles that it is given.
class Handle {
 public:
  explicit Handle(std::intptr_t native) noexcept : native_(native) {}
  Handle(Handle&& other) noexcept : native_(std::exchange(other.native_, -1)) {}
  ~Handle();

  [[nodiscard]] std::intptr_t native() const noexcept { return native_; }

 private:
  std::intptr_t native_;
};

struct ByteRange {
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// What a file is opened for.
enum class Open : std::uint8_t {
  read,
  create,  ///< For writing. It must not exist yet.
  append,  ///< For reading from the start and writing at the end. It is made if need be.
  lock,    ///< Only for locking, so it may be another user's. It is made if need be.
};

class File : public Handle {
 public:
  File(const std::filesystem::path& path, Open purpose);
  explicit File(Handle handle) noexcept : Handle(std::move(handle)) {}
  /// A file in memory. It has no name, so it goes with its last handle even if the process is killed.
  static File temporary();

  /// Reads to the end, or until it has more than `limit` bytes.
  [[nodiscard]] std::string read(std::size_t limit = SIZE_MAX) const;
  void write(std::string_view text) const;
  void resize(std::size_t bytes) const;
  /// Waits until what was written is on the disk.
  void sync() const;
  /// Frees the storage of a range, if the system can.
  void discard(ByteRange range) const noexcept;

  /// The lock excludes every other `File`, in this process too, and lasts until this one is closed.
  void lock() const;
  /// False only if another holds the lock, and so true on a file system that has no locks.
  [[nodiscard]] bool try_lock() const;
  /// Whether `path` still leads to this file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;
};

/// A range of a file as memory, which all processes that map it share.
class Mapping {
 public:
  Mapping(const File& file, ByteRange range, bool writable);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return pages_.last(size_); }

 private:
  std::span<std::byte> pages_;
  std::size_t size_;
};

/// The unit in which files are mapped and discarded.
std::size_t page_size();

struct FileStatus {
  std::size_t bytes = 0;
  std::chrono::system_clock::time_point written;
};

/// Nothing unless `path` is a regular file, and no link. It takes one call, and std::filesystem three.
std::optional<FileStatus> regular_file_status(const std::filesystem::path& path);
bool is_executable(const std::filesystem::path& path);

}  // namespace kiln::detail::os
