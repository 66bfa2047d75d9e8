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

/// Kiln's texts are UTF-8, which std::filesystem does not assume on Windows.
std::filesystem::path path_of(std::string_view text);
std::string text_of(const std::filesystem::path& path);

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
  /// A file that goes with its last handle, even if the process is killed.
  static File temporary();

  /// Reads to the end, or until it has more than `limit` bytes.
  [[nodiscard]] std::string read(std::size_t limit = SIZE_MAX) const;
  /// Reads the file's last `bytes`, or all of it if it has fewer.
  [[nodiscard]] std::string read_last(std::size_t bytes) const;
  /// Moves to the first of those, where a child that inherits the file then reads too.
  void seek_to_last(std::size_t bytes) const;
  void write(std::string_view text) const;
  void resize(std::size_t bytes) const;
  /// Waits until what was written is on the disk.
  void sync() const;
  /// Frees the storage of a range that is not mapped, if the system can.
  void discard(ByteRange range) const noexcept;

  /// The lock excludes every other `File`, in this process too, and lasts until this one is closed.
  void lock() const;
  /// False only if another holds the lock, and so true on a file system that has no locks.
  [[nodiscard]] bool try_lock() const;
  /// Whether `path` still leads to this file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;

 private:
  /// Returns the number of bytes, which is 0 only at the end.
  [[nodiscard]] std::size_t read_some(std::span<char> into) const;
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
/// Whether the system keeps a name in every folder for a device, as Windows does "aux".
bool is_device_name(const std::filesystem::path& name);
/// Gives a file another's name in one step. Where a file in use cannot be replaced, it waits some seconds.
void rename_over(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace kiln::detail::os
