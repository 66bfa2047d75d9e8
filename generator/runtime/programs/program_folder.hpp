// The folder of the disk cache: binaries in files, by key, within a limit on their size.
#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::detail {

/// "programs" in the cache folder, as an absolute path. Empty if there is no cache folder.
std::filesystem::path program_folder_path();

/// The bytes that `KILN_CACHE_LIMIT` allows. Throws a `UsageError` if it is not a size.
std::size_t program_folder_limit();

struct FolderUsage {
  std::size_t programs = 0;
  std::size_t bytes = 0;
};

/// Threads and processes may share a folder, and none waits for another. Foreign files are left alone.
class ProgramFolder {
 public:
  ProgramFolder(std::filesystem::path path, std::size_t limit);

  /// Nothing unless a file holds this very key, and passes its checksum.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// Makes room by removing the files least recently used. Throws an `Error`.
  void store(std::string_view key, std::string_view binary);
  void remove(std::string_view key) const;

  /// Leaves a note that `key` is to be stored later. Throws an `Error`.
  void promise(std::string_view key);
  /// Whether there is such a note from before this object was made.
  [[nodiscard]] bool is_overdue(std::string_view key) const;

  [[nodiscard]] FolderUsage usage() const;  ///< Throws an `Error` if the folder exists but cannot be read.
  FolderUsage clear() const;                ///< Returns what was removed. Throws an `Error` if it cannot.

 private:
  [[nodiscard]] std::filesystem::path file_for(std::string_view key, std::string_view extension) const;
  void add(const std::filesystem::path& file, std::string_view contents);
  void trim(std::size_t allowed) const;

  std::filesystem::path path_;
  std::size_t limit_;
  std::filesystem::file_time_type opened_ = std::filesystem::file_time_type::clock::now();
  std::atomic<std::ptrdiff_t> room_ = 0;  // What may be added before the folder is measured again.
};

}  // namespace kiln::detail
