// Reads, writes and evicts the files of the disk cache.
#include "runtime/programs/program_folder.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>
#include <utility>
#include <vector>

#include "io/files.hpp"
#include "os/this_process.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

namespace fs = std::filesystem;

// A file has this line, a line with the rest's checksum, one with the key's length, the key and the binary.
constexpr std::string_view format_line = "kiln program 1\n";
constexpr std::string_view program_extension = ".program";
constexpr std::string_view note_extension = ".promised";
constexpr std::string_view draft_extension = ".tmp";
constexpr std::size_t hash_digits = 16;

/// Even an empty file takes room, and so their number is bounded too.
std::size_t room_taken(std::size_t bytes) { return std::max<std::size_t>(bytes, 4096); }

std::string framed(std::string_view key) { return join(key.size(), "\n", key); }

struct OwnFile {
  fs::path path;
  std::size_t bytes = 0;
  std::chrono::system_clock::time_point used;
};

bool is_own_name(std::string_view name) {
  const bool is_draft = name.starts_with('.');
  if (is_draft) name.remove_prefix(1);
  if (name.find_first_not_of("0123456789abcdef") != hash_digits) return false;
  name.remove_prefix(hash_digits);
  return is_draft ? name == draft_extension : name == program_extension || name == note_extension;
}

std::vector<OwnFile> own_files(const fs::path& folder) {
  std::vector<OwnFile> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (!is_own_name(text_of(entry->path().filename()))) continue;
    if (const auto status = os::regular_file_status(entry->path()))
      files.push_back({entry->path(), room_taken(status->bytes), status->written});
  }
  if (error && error != std::errc::no_such_file_or_directory) throw_file_error("list", folder, error);
  return files;
}

FolderUsage usage_of(const std::vector<OwnFile>& files) {
  FolderUsage usage;
  for (const OwnFile& file : files) {
    if (file.path.extension() == program_extension) ++usage.programs;
    usage.bytes += file.bytes;
  }
  return usage;
}

void remove_own(const OwnFile& file) {
  std::error_code error;
  fs::remove(file.path, error);
  if (error) throw_file_error("remove", file.path, error);
}

}  // namespace

fs::path program_folder_path() {
  const std::string cache = cache_folder();
  std::error_code ignored;
  return cache.empty() ? fs::path() : fs::absolute(path_of(cache) / "programs", ignored);
}

std::size_t program_folder_limit() {
  const std::string text = os::environment_text("KILN_CACHE_LIMIT");
  if (text.empty()) return std::size_t{256} << 20U;
  const std::size_t unit = std::string_view("KMG").find(text.back());
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  const char* const end = text.data() + text.size() - (shift != 0 ? 1 : 0);
  std::size_t number = 0;
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end ||
      number > std::size_t{std::numeric_limits<std::ptrdiff_t>::max()} >> shift) {
    throw UsageError(
        join("KILN_CACHE_LIMIT is '", text,
             "'; set it to a size such as 500M (with K, M, G or no unit), or to 0 for no cache"));
  }
  return number << shift;
}

ProgramFolder::ProgramFolder(fs::path path, std::size_t limit) : path_(std::move(path)), limit_(limit) {}

std::optional<std::string> ProgramFolder::find(std::string_view key) const {
  const fs::path file = file_for(key, program_extension);
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return std::nullopt;
  std::string contents;
  try {
    contents = read_whole_file(file, limit_).value_or("");
  } catch (const Error&) {
    return std::nullopt;  // Another process has just removed it, or it is another user's.
  }
  const std::size_t header = format_line.size() + hash_digits + 1;
  const std::string_view body = std::string_view(contents).substr(std::min(header, contents.size()));
  const std::string wanted = framed(key);
  if (!body.starts_with(wanted) || !contents.starts_with(join(format_line, stable_hash(body), "\n")))
    return std::nullopt;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return std::string(body.substr(wanted.size()));
}

void ProgramFolder::store(std::string_view key, std::string_view binary) {
  const std::string body = join(framed(key), binary);
  add(file_for(key, program_extension), join(format_line, stable_hash(body), "\n", body));
  std::error_code ignored;
  fs::remove(file_for(key, note_extension), ignored);
}

void ProgramFolder::remove(std::string_view key) const {
  std::error_code ignored;
  fs::remove(file_for(key, program_extension), ignored);
}

void ProgramFolder::promise(std::string_view key) { add(file_for(key, note_extension), ""); }

bool ProgramFolder::is_overdue(std::string_view key) const {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(file_for(key, note_extension), error);
  return !error && written < opened_;
}

FolderUsage ProgramFolder::usage() const { return usage_of(own_files(path_)); }

FolderUsage ProgramFolder::clear() const {
  const std::vector<OwnFile> files = own_files(path_);
  std::ranges::for_each(files, remove_own);
  return usage_of(files);
}

fs::path ProgramFolder::file_for(std::string_view key, std::string_view extension) const {
  return path_ / join(stable_hash(join(format_line, key)), extension);
}

// Measuring a full folder takes as long as a small build, so each time room is made for a run of files.
void ProgramFolder::add(const fs::path& file, std::string_view contents) {
  const std::size_t bytes = room_taken(contents.size());
  if (bytes > limit_) return;
  if ((room_ -= static_cast<std::ptrdiff_t>(bytes)) < 0) {
    const std::size_t run = std::max(bytes, limit_ / 16);
    trim(limit_ - run);
    room_ = static_cast<std::ptrdiff_t>(run - bytes);
  }
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw_file_error("create", path_, error);
  replace_file(file, contents, Survives::process);  // The checksum finds what a machine's crash has torn.
  // The file system's own clock may be coarser, or another machine's.
  fs::last_write_time(file, fs::file_time_type::clock::now(), error);
}

void ProgramFolder::trim(std::size_t allowed) const {
  std::vector<OwnFile> files = own_files(path_);
  std::ranges::sort(files, {}, &OwnFile::used);
  std::size_t bytes = usage_of(files).bytes;
  const auto cutoff = std::chrono::system_clock::now() - std::chrono::hours(1);
  for (const OwnFile& file : files) {
    const bool is_abandoned = file.path.extension() == draft_extension && file.used < cutoff;
    if (bytes <= allowed && !is_abandoned) continue;
    remove_own(file);
    bytes -= file.bytes;
  }
}

}  // namespace kiln::detail
