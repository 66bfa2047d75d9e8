// A search's journal: a file of JSON objects, one a line, which docs/formats.md describes.
#pragma once

#include <kiln/tune/tune.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.hpp"

namespace kiln::detail::tuning {

inline constexpr int journal_version = 1;

/// A "search" line begins each run, and the "trial" and "result" lines after it belong to that search.
struct JournalHeader {
  std::string identity;  ///< A hash of all that makes trials comparable. Runs that share it are one search.
  std::string kernel;
  std::string device;
  std::string platform;
  std::string driver;
  std::string shape;  ///< The default candidate's arrays, such as "y[1024] x[1024]".
  std::uint64_t seed = 0;
  std::int64_t started = 0;  ///< Seconds since 1970.
  std::vector<ErasedParam> parameters;
  Configuration default_configuration{};
};

struct JournalTrial {
  Trial trial;
  std::string fingerprint;  ///< Of its sources and launches; empty if it could not be recorded.
  std::string source;       ///< Only where it was the best so far.
  double time_limit = 0;    ///< The limit that stopped it, if one did.
};

struct JournalResult {
  std::vector<Finalist> finalists;  ///< The winner first.
  std::string source;               ///< The winner's.
};

/// All runs of one search.
struct JournalSearch {
  JournalHeader header;
  std::vector<JournalTrial> trials;  ///< As they ended. A configuration appears once, with its last result.
  std::optional<JournalResult> result;  ///< Absent if the last run was cut short, or nothing passed.
};

/// The searches in a journal, with the one that ran last at the back. An unfinished last line is skipped.
/// Throws a `UsageError` if the file cannot be read, is no journal, is damaged, or is of a later version.
std::vector<JournalSearch> read_journal(const std::string& path);
/// The same for the text of a journal. The path serves only in messages.
std::vector<JournalSearch> parse_journal(std::string_view text, const std::string& path);

/// Whether a last line that has no newline is complete all the same, as an editor may leave it.
bool is_whole_line(std::string_view line);

/// Lines for a journal, each with its newline.
std::string journal_line(const JournalHeader& header);
std::string journal_line(const JournalTrial& trial);
std::string journal_line(const JournalResult& result);

/// The journal that one search appends to, locked against others. Trouble with one that the caller named is
/// an error. Trouble with the one in the cache folder is only logged, and the search goes on without.
class JournalFile {
 public:
  /// Until this is called, nothing is kept.
  void open(const TuneOptions& options, const std::string& identity);

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  /// The whole lines that it held when it was opened.
  [[nodiscard]] const std::string& earlier() const noexcept { return earlier_; }
  void append(std::string_view line);
  /// The search has ended: removes the file, unless the caller named it.
  void conclude();

 private:
  void open_locked();
  void give_up(const std::string& cause);

  std::string path_;
  bool named_ = false;
  std::optional<os::File> file_;
  std::string earlier_;
};

}  // namespace kiln::detail::tuning
