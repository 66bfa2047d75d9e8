// os/file.hpp on POSIX systems. Locks use flock, since those of fcntl do not exclude a process's other
// threads.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/posix/calls.hpp"
#include "os/posix/system.hpp"

namespace kiln::detail::os {
namespace {

int open_for(Open purpose, const char* path) {
  constexpr std::array flags{O_RDONLY, O_WRONLY | O_CREAT | O_EXCL, O_RDWR | O_CREAT | O_APPEND,
                             O_RDWR | O_CREAT};
  const int file = open(path, flags[static_cast<std::size_t>(purpose)] | O_CLOEXEC, 0666);
  // Only NFS needs a file to be writable to lock it.
  const bool may_read_only = file < 0 && errno == EACCES && purpose == Open::lock;
  return may_read_only ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666) : file;
}

}  // namespace

Handle::~Handle() {
  if (native_ >= 0) close(descriptor(*this));
}

File::File(const std::filesystem::path& path, Open purpose)
    : Handle(checked("open", [&] { return open_for(purpose, path.c_str()); })) {}

std::size_t File::read_some(std::span<char> into) const {
  return checked("read", [&] { return ::read(descriptor(*this), into.data(), into.size()); });
}

void File::seek_to_last(std::size_t bytes) const {
  const auto size = static_cast<std::size_t>(lseek(descriptor(*this), 0, SEEK_END));
  lseek(descriptor(*this), static_cast<off_t>(size - std::min(size, bytes)), SEEK_SET);
}

void File::write(std::string_view text) const {
  while (!text.empty())
    text.remove_prefix(
        checked("write", [&] { return ::write(descriptor(*this), text.data(), text.size()); }));
}

void File::resize(std::size_t bytes) const {
  checked("ftruncate", [&] { return ftruncate(descriptor(*this), static_cast<off_t>(bytes)); });
}

void File::sync() const {
  checked("fsync", [&] { return fsync(descriptor(*this)); });
}

void File::lock() const {
  checked("flock", [&] { return flock(descriptor(*this), LOCK_EX); });
}

bool File::try_lock() const {
  return flock(descriptor(*this), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool File::is_at(const std::filesystem::path& path) const {
  struct stat own{}, named{};
  return fstat(descriptor(*this), &own) == 0 && stat(path.c_str(), &named) == 0 && own.st_ino == named.st_ino;
}

Mapping::Mapping(const File& file, ByteRange range, bool writable) : size_(range.size) {
  if (size_ == 0) return;
  const std::size_t lead = range.offset % page_size();
  void* pages = mmap(nullptr, lead + size_, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
                     descriptor(file), static_cast<off_t>(range.offset - lead));
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  pages_ = {static_cast<std::byte*>(pages), lead + size_};
}

Mapping::~Mapping() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::optional<FileStatus> regular_file_status(const std::filesystem::path& path) {
  using namespace std::chrono;
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const timespec time = time_written(status);
  const auto written = system_clock::from_time_t(time.tv_sec) + nanoseconds(time.tv_nsec);
  return FileStatus{static_cast<std::size_t>(status.st_size), floor<system_clock::duration>(written)};
}

bool is_executable(const std::filesystem::path& path) { return access(path.c_str(), X_OK) == 0; }

bool is_device_name(const std::filesystem::path& /*name*/) { return false; }

void rename_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::filesystem::rename(from, to);
}

}  // namespace kiln::detail::os
