#pragma once

#include <kiln/tune/options.hpp>

#include "os/file.hpp"

namespace kiln::detail::tuning {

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
