// Reading and replacing whole files, safely against crashes and other writers. Failures throw an `Error`.
#pragma once

#include <kiln/ir/error.hpp>

#include <system_error>

#include "io/text.hpp"
#include "os/file.hpp"

namespace kiln::detail {

/// Makes calls to `os`, and turns their failure into a `Failure` that reads "`complaint`: the cause".
template <class Failure = Error>
decltype(auto) or_complain(std::string_view complaint, const auto& calls) {
  try {
    return calls();
  } catch (const std::system_error& error) {
    throw Failure(join(complaint, ": ", error.code().message()));
  }
}

using os::text_of;
/// The path that a user's text names. On Windows, throws a `UsageError` unless that is UTF-8.
std::filesystem::path path_of(std::string_view text);

/// `KILN_CACHE_DIR`, or else "kiln" in the user's cache folder. Empty if there is neither.
std::string cache_folder();

/// A name that no other writer picks, even on another machine: 16 hexadecimal digits.
std::string unique_name();

/// Throws an `Error` that reads "cannot `action` `path`: `error`".
[[noreturn]] void throw_file_error(const char* action, const std::filesystem::path& path,
                                   const std::error_code& error);

/// All of `file`, or nothing if it holds more than `limit` bytes.
std::optional<std::string> read_whole_file(const std::filesystem::path& file, std::size_t limit);

/// What a file must survive whole. Surviving the machine means waiting for the disk.
enum class Survives : std::uint8_t { process, machine };

/// Makes `file` hold `text`, or else leaves it as it was.
/// A writer that is killed leaves a draft beside it, named "." + `unique_name()` + ".tmp". A write that must
/// survive the machine is slow anyway, and so also sweeps the drafts of its folder.
void replace_file(const std::filesystem::path& file, std::string_view text,
                  Survives survives = Survives::machine);

/// Removes the files in `folder` that are named `prefix`, 16 hexadecimal digits and `suffix`, and were last
/// written longer than `age` ago. What cannot be removed stays.
void remove_stale_files(const std::filesystem::path& folder, std::string_view prefix, std::string_view suffix,
                        std::chrono::hours age);

/// Removes the drafts that are too old to have a living writer.
void sweep_drafts(const std::filesystem::path& folder);

/// Makes the processes that read a file and then replace it take turns. The constructor waits.
/// The lock is on a file beside it, since replacing a file would lose a lock on that one.
class UpdateLock {
 public:
  explicit UpdateLock(const std::filesystem::path& file);
  UpdateLock(const UpdateLock&) = delete;
  ~UpdateLock();

 private:
  std::filesystem::path path_;
  std::optional<os::File> lock_;
};

}  // namespace kiln::detail
