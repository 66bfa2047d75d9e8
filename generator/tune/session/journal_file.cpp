// Opens, locks and appends to a journal's file.
#include "io/files.hpp"
#include "runtime/log.hpp"
#include "tune/session/journal.hpp"

namespace kiln::detail::tuning {
namespace {

/// Reading a pipe or a device might never end.
void require_regular(const std::string& path) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path_of(path), unknown) && !unknown)
    throw UsageError(join("the journal ", path, " is not a regular file"));
}

decltype(auto) on_journal(const char* action, const std::string& path, const auto& calls) {
  return or_complain<UsageError>(join("cannot ", action, " the journal ", path), calls);
}

}  // namespace

std::vector<JournalSearch> read_journal(const std::string& path) {
  require_regular(path);
  const os::File file = on_journal("open", path, [&] { return os::File(path_of(path), os::Open::read); });
  return parse_journal(on_journal("read", path, [&] { return file.read(); }), path);
}

void JournalFile::open(const TuneOptions& options, const std::string& identity) {
  path_ = options.journal;
  named_ = !path_.empty();
  if (!named_) {
    const std::string folder = cache_folder();
    if (!options.resume || folder.empty()) return;
    std::error_code ignored;  // Opening the file reports it.
    std::filesystem::create_directories(path_of(folder) / "journals", ignored);
    // Those of searches that were stopped and never resumed.
    remove_stale_files(path_of(folder) / "journals", "", ".jsonl", std::chrono::days(30));
    path_ = join(folder, "/journals/", identity, ".jsonl");
  }
  try {
    open_locked();
  } catch (const UsageError& error) {
    give_up(error.what());
  }
}

void JournalFile::open_locked() {
  const os::File& file =
      file_.emplace(on_journal("open", path_, [&] { return os::File(path_of(path_), os::Open::append); }));
  if (!file.try_lock()) {
    throw UsageError(join("another search is writing the journal ", path_, "; give each its own"));
  }
  require_regular(path_);
  earlier_ = on_journal("read", path_, [&] { return file.read(); });
  parse_journal(earlier_, path_);  // Nothing is added to a file of another kind.
  const std::size_t last_line = earlier_.rfind('\n') + 1;
  if (is_whole_line(std::string_view(earlier_).substr(last_line))) return append("\n");
  // A killed writer may have left part of a line.
  earlier_.resize(last_line);
  on_journal("write", path_, [&] { file.resize(earlier_.size()); });
}

void JournalFile::append(std::string_view line) {
  try {
    if (file_) on_journal("write", path_, [&, &file = *file_] { file.write(line); });
  } catch (const UsageError& error) {
    give_up(error.what());
  }
}

void JournalFile::conclude() {
  if (std::error_code ignored; file_ && !named_) std::filesystem::remove(path_of(path_), ignored);
  file_.reset();
}

void JournalFile::give_up(const std::string& cause) {
  if (named_) throw UsageError("tune: " + cause);
  write_log(LogLevel::warn, "tune: " + cause + "; this search could not be resumed");
  file_.reset();
  earlier_.clear();
}

}  // namespace kiln::detail::tuning
