#include "io/files.hpp"

#include <kiln/ir/error.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "io/text.hpp"

namespace kiln::detail {
namespace {

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

std::error_code last_error() { return {errno, std::generic_category()}; }

bool is_named(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened{}, named{};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

std::string cache_folder() {
  if (const auto own = environment_text("KILN_CACHE_DIR"); !own.empty()) return std::string(own);
  if (const auto caches = environment_text("XDG_CACHE_HOME"); !caches.empty()) return join(caches, "/kiln");
  const std::string_view home = environment_text("HOME");
  return home.empty() ? "" : join(home, "/.cache/kiln");
}

std::string unique_name() {
  std::random_device random;
  return stable_hash(join(random(), " ", random(), " ", getpid()));
}

void throw_file_error(const char* action, const std::filesystem::path& path, const std::error_code& error) {
  throw Error(join("cannot ", action, " '", path.string(), "': ", error.message()));
}

std::optional<std::string> read_whole_file(const std::filesystem::path& file, std::size_t limit) {
  const Stream stream(std::fopen(file.c_str(), "rbe"));
  if (!stream) throw_file_error("read", file, last_error());
  std::string text;
  std::array<char, 16384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
    text.append(block.data(), count);
    if (text.size() > limit) return std::nullopt;
  }
  if (std::ferror(stream.get()) != 0) throw_file_error("read", file, last_error());
  return text;
}

bool is_wide_text(std::string_view text) {
  const std::string_view start = text.substr(0, 2);
  const bool is_marked = start == "\xff\xfe" || start == "\xfe\xff";
  const bool is_zeroed = text.substr(0, 4).find_first_not_of('\0') == std::string_view::npos;
  return is_marked || (start.find('\0') != std::string_view::npos && !is_zeroed);
}

void replace_file(const std::filesystem::path& file, std::string_view text, Survives survives) {
  if (survives == Survives::machine) sweep_drafts(file.has_parent_path() ? file.parent_path() : ".");
  const auto draft = std::filesystem::path(file).replace_filename(join(".", unique_name(), ".tmp"));
  const Stream stream(std::fopen(draft.c_str(), "wbxe"));
  if (!stream) throw_file_error("write", file, last_error());
  // A private file stays private, and a group's stays the group's to write.
  if (struct stat old{}; stat(file.c_str(), &old) == 0) fchmod(fileno(stream.get()), old.st_mode & 0777U);
  if (std::fwrite(text.data(), 1, text.size(), stream.get()) != text.size() ||
      std::fflush(stream.get()) != 0 || (survives == Survives::machine && fsync(fileno(stream.get())) != 0) ||
      std::rename(draft.c_str(), file.c_str()) != 0) {
    const std::error_code error = last_error();
    std::remove(draft.c_str());
    throw_file_error("write", file, error);
  }
}

void remove_stale_files(const std::filesystem::path& folder, std::string_view prefix, std::string_view suffix,
                        std::chrono::hours age) {
  namespace fs = std::filesystem;
  const std::size_t stem = prefix.size() + 16;
  const auto cutoff = fs::file_time_type::clock::now() - age;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || name.find_first_not_of("0123456789abcdef", prefix.size()) != stem ||
        name.substr(stem) != suffix) {
      continue;
    }
    if (std::error_code unknown; entry->last_write_time(unknown) < cutoff && !unknown)
      unlink(entry->path().c_str());
  }
}

void sweep_drafts(const std::filesystem::path& folder) {
  remove_stale_files(folder, ".", ".tmp", std::chrono::hours(1));
}

UpdateLock::UpdateLock(const std::filesystem::path& file)
    : path_(file.parent_path() / join(".", stable_hash(file.filename().string()), ".lock")) {
  // Each holder removes the lock's file, so one that was waited for may have lost its name.
  while (!lock_ || !is_named(lock_, path_)) {
    lock_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    // It may be another user's. Only NFS needs a file to be writable to lock it.
    if (!lock_ && errno == EACCES)
      lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!lock_) throw_file_error("write", file, last_error());
    if (uninterrupted([&] { return flock(lock_.get(), LOCK_EX); }) != 0)
      throw_file_error("lock", file, last_error());
  }
}

UpdateLock::~UpdateLock() { unlink(path_.c_str()); }

}  // namespace kiln::detail
