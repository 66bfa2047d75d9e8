// os/file.hpp on Windows. Files are opened so that others may read, write, rename and remove them meanwhile.
#include "os/windows/calls.hpp"

#include <winioctl.h>

#include <array>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

extern "C" ULONG NTAPI RtlIsDosDeviceName_U(PCWSTR name);  // NOLINT(readability-identifier-naming)

namespace kiln::detail::os {
namespace {

HANDLE open_shared(const std::filesystem::path& path, DWORD access, DWORD disposition, DWORD flags = 0) {
  return CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                     disposition, flags, nullptr);
}

/// Repeats a call for some seconds while its file is in use, as by an editor or a virus scanner. Some calls
/// say that access is denied instead.
BOOL patiently(bool repeats_if_denied, const auto& call) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + seconds(3);
  while (!call()) {
    const DWORD error = GetLastError();
    const bool is_in_use =
        error == ERROR_SHARING_VIOLATION || (repeats_if_denied && error == ERROR_ACCESS_DENIED);
    if (!is_in_use || steady_clock::now() > deadline) return FALSE;
    std::this_thread::sleep_for(milliseconds(10));
  }
  return TRUE;
}

Handle open_for(Open purpose, const std::filesystem::path& path) {
  constexpr std::array<DWORD, 4> access{GENERIC_READ, GENERIC_WRITE, GENERIC_READ | GENERIC_WRITE,
                                        GENERIC_READ};
  constexpr std::array<DWORD, 4> disposition{OPEN_EXISTING, CREATE_NEW, OPEN_ALWAYS, OPEN_ALWAYS};
  const auto index = static_cast<std::size_t>(purpose);
  // Windows would only say that access is denied.
  if (std::error_code unknown; std::filesystem::is_directory(path, unknown))
    throw std::system_error(std::make_error_code(std::errc::is_a_directory));
  HANDLE file = nullptr;
  // A lock's file that has been removed is denied until all who waited for it have closed it.
  patiently(purpose == Open::lock, [&] {
    file = open_shared(path, access[index], disposition[index]);
    return file != INVALID_HANDLE_VALUE;
  });
  return own("CreateFile", file);
}

/// Unlike MoveFileEx, it replaces a file that others have open, if they allow its removal. It takes NTFS.
bool rename_as_posix(const std::filesystem::path& from, const std::wstring& to) {
  const Handle file(reinterpret_cast<std::intptr_t>(open_shared(from, DELETE, OPEN_EXISTING)));
  constexpr auto rename_with_flags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);  // FileRenameInfoEx
  constexpr DWORD flags = 3;  // FILE_RENAME_FLAG_REPLACE_IF_EXISTS and _POSIX_SEMANTICS, which MinGW lacks.
  const std::size_t name_bytes = to.size() * sizeof(wchar_t);
  std::vector<FILE_RENAME_INFO> request(2 + name_bytes / sizeof(FILE_RENAME_INFO));
  auto* const bytes = reinterpret_cast<char*>(request.data());
  std::memcpy(bytes, &flags, sizeof(flags));
  std::memcpy(bytes + offsetof(FILE_RENAME_INFO, FileName), to.c_str(), name_bytes + sizeof(wchar_t));
  request[0].FileNameLength = static_cast<DWORD>(name_bytes);
  return SetFileInformationByHandle(raw(file), rename_with_flags, bytes,
                                    piece_of(request.size() * sizeof(FILE_RENAME_INFO))) != FALSE;
}

/// Windows enforces its locks on readers too, so the byte that is locked lies beyond any file's end.
BOOL lock_file(const File& file, DWORD flags) {
  OVERLAPPED place{};
  place.OffsetHigh = 1U << 30U;
  return LockFileEx(raw(file), LOCKFILE_EXCLUSIVE_LOCK | flags, 0, 1, 0, &place);
}

/// Whatever the file system does not support is left undone.
void control(const File& file, DWORD code, void* request, DWORD bytes) {
  DWORD ignored = 0;
  DeviceIoControl(raw(file), code, request, bytes, nullptr, 0, &ignored, nullptr);
}

std::uint64_t from_halves(DWORD high, DWORD low) { return std::uint64_t{high} << 32U | low; }

}  // namespace

std::wstring random_name() {
  std::random_device random;
  std::wstring name = L"kiln";
  for (int i = 0; i < 4; ++i) name += L'-' + std::to_wstring(random());
  return name;
}

Handle::~Handle() {
  if (native_ != -1) CloseHandle(raw(*this));
}

File::File(const std::filesystem::path& path, Open purpose) : Handle(open_for(purpose, path)) {}

// Memory that no file backs cannot grow. Windows keeps this file in memory for as long as it has room.
File File::temporary() {
  File file(own("CreateFile", open_shared(std::filesystem::temp_directory_path() / random_name(),
                                          GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE)));
  control(file, FSCTL_SET_SPARSE, nullptr, 0);
  return file;
}

std::size_t File::read_some(std::span<char> into) const {
  DWORD count = 0;
  const BOOL succeeded = ReadFile(raw(*this), into.data(), piece_of(into.size()), &count, nullptr);
  if (succeeded == FALSE && GetLastError() != ERROR_BROKEN_PIPE) throw_last_error("ReadFile");
  return count;
}

void File::write(std::string_view text) const {
  check("SetFilePointerEx", SetFilePointerEx(raw(*this), {}, nullptr, FILE_END));
  for (DWORD count = 0; !text.empty(); text.remove_prefix(count))
    check("WriteFile", WriteFile(raw(*this), text.data(), piece_of(text.size()), &count, nullptr));
}

void File::seek_to_last(std::size_t bytes) const {
  LARGE_INTEGER place{};
  check("GetFileSizeEx", GetFileSizeEx(raw(*this), &place));
  place.QuadPart -= static_cast<LONGLONG>(std::min(static_cast<std::size_t>(place.QuadPart), bytes));
  check("SetFilePointerEx", SetFilePointerEx(raw(*this), place, nullptr, FILE_BEGIN));
}

void File::resize(std::size_t bytes) const {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(bytes);
  check("SetEndOfFile", SetFileInformationByHandle(raw(*this), FileEndOfFileInfo, &end, sizeof(end)));
}

void File::sync() const { check("FlushFileBuffers", FlushFileBuffers(raw(*this))); }

void File::discard(ByteRange range) const noexcept {
  FILE_ZERO_DATA_INFORMATION hole{};
  hole.FileOffset.QuadPart = static_cast<LONGLONG>(range.offset);
  hole.BeyondFinalZero.QuadPart = hole.FileOffset.QuadPart + static_cast<LONGLONG>(range.size);
  control(*this, FSCTL_SET_ZERO_DATA, &hole, sizeof(hole));
}

void File::lock() const { check("LockFileEx", lock_file(*this, 0)); }

bool File::try_lock() const {
  return lock_file(*this, LOCKFILE_FAIL_IMMEDIATELY) != FALSE || GetLastError() != ERROR_LOCK_VIOLATION;
}

bool File::is_at(const std::filesystem::path& path) const {
  const Handle other(reinterpret_cast<std::intptr_t>(open_shared(path, 0, OPEN_EXISTING)));
  BY_HANDLE_FILE_INFORMATION mine{}, named{};
  return other.native() != -1 && GetFileInformationByHandle(raw(*this), &mine) != FALSE &&
         GetFileInformationByHandle(raw(other), &named) != FALSE &&
         mine.nFileIndexHigh == named.nFileIndexHigh && mine.nFileIndexLow == named.nFileIndexLow;
}

Mapping::Mapping(const File& file, ByteRange range, bool writable) : size_(range.size) {
  if (size_ == 0) return;
  const std::size_t lead = range.offset % page_size();
  const std::uint64_t start = range.offset - lead;
  const Handle section =
      own("CreateFileMapping",
          CreateFileMappingW(raw(file), nullptr, writable ? PAGE_READWRITE : PAGE_READONLY, 0, 0, nullptr));
  void* pages = MapViewOfFile(raw(section), writable ? FILE_MAP_WRITE : FILE_MAP_READ,
                              static_cast<DWORD>(start >> 32U), static_cast<DWORD>(start), lead + size_);
  if (pages == nullptr) throw_last_error("MapViewOfFile");
  pages_ = {static_cast<std::byte*>(pages), lead + size_};
}

Mapping::~Mapping() {
  if (!pages_.empty()) UnmapViewOfFile(pages_.data());
}

std::size_t page_size() {
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return system.dwAllocationGranularity;
}

std::optional<FileStatus> regular_file_status(const std::filesystem::path& path) {
  using namespace std::chrono;
  WIN32_FILE_ATTRIBUTE_DATA status{};
  if (GetFileAttributesExW(path.c_str(), GetFileExInfoStandard, &status) == FALSE ||
      (status.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) != 0) {
    return std::nullopt;
  }
  using Ticks = duration<std::int64_t, std::ratio<1, 10'000'000>>;
  const Ticks since_1601(
      from_halves(status.ftLastWriteTime.dwHighDateTime, status.ftLastWriteTime.dwLowDateTime));
  return FileStatus{static_cast<std::size_t>(from_halves(status.nFileSizeHigh, status.nFileSizeLow)),
                    floor<system_clock::duration>(sys_days(1601y / January / 1) + since_1601)};
}

bool is_executable(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_device_name(const std::filesystem::path& name) { return RtlIsDosDeviceName_U(name.c_str()) != 0; }

void rename_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::wstring target = std::filesystem::absolute(to).make_preferred();
  check("MoveFileEx", patiently(true, [&] {
          return rename_as_posix(from, target) ||
                 MoveFileExW(from.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) != FALSE;
        }));
}

}  // namespace kiln::detail::os
