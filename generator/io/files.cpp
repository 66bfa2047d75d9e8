// Replaces a file by renaming a finished draft over it.
#include "io/files.hpp"

#include <random>

#include "os/this_process.hpp"

namespace kiln::detail {
namespace {

std::string cannot(const char* action, const std::filesystem::path& path) {
  return join("cannot ", action, " '", text_of(path), "'");
}

void write_draft(const std::filesystem::path& draft, const std::filesystem::path& old, std::string_view text,
                 Survives survives) {
  const os::File file(draft, os::Open::create);
  // A private file stays private, and a group's stays the group's to write.
  std::error_code error;
  if (const auto status = std::filesystem::status(old, error); !error)
    permissions(draft, status.permissions() & std::filesystem::perms::all, error);
  file.write(text);
  if (survives == Survives::machine) file.sync();
}

}  // namespace

std::filesystem::path path_of(std::string_view text) {
  try {
    return os::path_of(text);
  } catch (const std::system_error&) {
    throw UsageError(
        join("the path '", text, "' is not in UTF-8; convert it, as std::filesystem::path::u8string does"));
  }
}

std::string cache_folder() {
  if (std::string own = os::environment_text("KILN_CACHE_DIR"); !own.empty()) return own;
  const std::filesystem::path caches = os::user_cache_folder();
  return caches.empty() ? "" : text_of(caches / "kiln");
}

std::string unique_name() {
  std::random_device random;
  return stable_hash(join(random(), " ", random(), " ", os::process_id()));
}

void throw_file_error(const char* action, const std::filesystem::path& path, const std::error_code& error) {
  throw Error(join(cannot(action, path), ": ", error.message()));
}

std::optional<std::string> read_whole_file(const std::filesystem::path& file, std::size_t limit) {
  std::string text =
      or_complain(cannot("read", file), [&] { return os::File(file, os::Open::read).read(limit); });
  return text.size() > limit ? std::nullopt : std::optional(std::move(text));
}

void replace_file(const std::filesystem::path& file, std::string_view text, Survives survives) {
  if (survives == Survives::machine) sweep_drafts(file.has_parent_path() ? file.parent_path() : ".");
  const auto draft = std::filesystem::path(file).replace_filename(join(".", unique_name(), ".tmp"));
  try {
    write_draft(draft, file, text, survives);
    os::rename_over(draft, file);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw_file_error("write", file, error.code());
  }
}

void remove_stale_files(const std::filesystem::path& folder, std::string_view prefix, std::string_view suffix,
                        std::chrono::hours age) {
  namespace fs = std::filesystem;
  const std::size_t stem = prefix.size() + 16;
  const auto cutoff = fs::file_time_type::clock::now() - age;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = text_of(entry->path().filename());
    if (!name.starts_with(prefix) || name.find_first_not_of("0123456789abcdef", prefix.size()) != stem ||
        name.substr(stem) != suffix) {
      continue;
    }
    if (std::error_code unknown; entry->last_write_time(unknown) < cutoff && !unknown)
      fs::remove(entry->path(), unknown);
  }
}

void sweep_drafts(const std::filesystem::path& folder) {
  remove_stale_files(folder, ".", ".tmp", std::chrono::hours(1));
}

UpdateLock::UpdateLock(const std::filesystem::path& file)
    : path_(file.parent_path() / join(".", stable_hash(text_of(file.filename())), ".lock")) {
  // Each holder removes the lock's file, so one that was waited for may have lost its name.
  while (!lock_ || !lock_->is_at(path_)) {
    const os::File& opened =
        lock_.emplace(or_complain(cannot("write", file), [&] { return os::File(path_, os::Open::lock); }));
    or_complain(cannot("lock", file), [&] { opened.lock(); });
  }
}

UpdateLock::~UpdateLock() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace kiln::detail
