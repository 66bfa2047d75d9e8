#include "tune/session/journal_file.hpp"

#include "io/files.hpp"
#include "runtime/log.hpp"
#include "runtime/text.hpp"
#include "tune/session/journal.hpp"
#include "tune/system_errors.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

namespace kiln::detail::tuning {
namespace {

std::string journal_text(const Descriptor& file, const std::string& path) {
  struct stat facts{};
  if (!file || fstat(file.get(), &facts) != 0) {
    throw UsageError(join("cannot open the journal ", path, ": ", error_text(errno)));
  }
  if (!S_ISREG(facts.st_mode)) throw UsageError(join("the journal ", path, " is not a regular file"));
  std::string text(facts.st_size, '\0');
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count = uninterrupted([&] { return read(file.get(), &text[done], text.size() - done); });
    if (count < 0) throw UsageError(join("cannot read the journal ", path, ": ", error_text(errno)));
    done += count;
    if (count == 0) text.resize(done);
  }
  return text;
}

}  // namespace

std::vector<JournalSearch> read_journal(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return parse_journal(journal_text(file, path), path);
}

JournalFile::JournalFile(const TuneOptions& options, const std::string& identity)
    : path_(options.journal), named_(!options.journal.empty()) {
  if (!named_) {
    const std::string folder = cache_folder();
    if (!options.resume || folder.empty()) return;
    std::error_code ignored;  // Opening the file reports it.
    std::filesystem::create_directories(folder + "/journals", ignored);
    // Those of searches that were stopped and never resumed.
    remove_stale_files(folder + "/journals", "", ".jsonl", std::chrono::days(30));
    path_ = join(folder, "/journals/", identity, ".jsonl");
  }
  try {
    open();
  } catch (const UsageError& error) {
    give_up(error.what());
  }
}

void JournalFile::open() {
  file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(join("another search is writing the journal ", path_, "; give each its own"));
  }
  earlier_ = journal_text(file_, path_);
  parse_journal(earlier_, path_);  // Nothing is added to a file of another kind.
  const std::size_t last_line = earlier_.rfind('\n') + 1;
  if (is_whole_line(std::string_view(earlier_).substr(last_line))) return append("\n");
  // A killed writer may have left part of a line.
  earlier_.resize(last_line);
  if (ftruncate(file_.get(), std::ssize(earlier_)) != 0) {
    throw UsageError(join("cannot write the journal ", path_, ": ", error_text(errno)));
  }
}

void JournalFile::append(std::string_view line) {
  while (file_ && !line.empty()) {
    const ssize_t count = uninterrupted([&] { return write(file_.get(), line.data(), line.size()); });
    if (count < 0) return give_up(join("cannot write the journal ", path_, ": ", error_text(errno)));
    line.remove_prefix(count);
  }
}

void JournalFile::conclude() {
  if (file_ && !named_) unlink(path_.c_str());
  file_ = Descriptor();
}

void JournalFile::give_up(const std::string& cause) {
  if (named_) throw UsageError("tune: " + cause);
  write_log(LogLevel::warn, "tune: " + cause + "; this search could not be resumed");
  file_ = Descriptor();
  earlier_.clear();
}

}  // namespace kiln::detail::tuning
