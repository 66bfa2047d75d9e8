#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::detail {

/// `KILN_CACHE_DIR`, or else "kiln" in the user's cache folder. Empty if there is neither.
std::string cache_folder();

/// A name that no other writer picks, even on another machine: 16 hexadecimal digits.
std::string unique_name();

/// Throws an `Error` that reads "cannot `action` `path`: `error`".
[[noreturn]] void throw_file_error(const char* action, const std::filesystem::path& path,
                                   const std::error_code& error);

/// All of `file`, or nothing if it holds more than `limit` bytes. Throws an `Error`.
std::optional<std::string> read_whole_file(const std::filesystem::path& file, std::size_t limit);

/// What a file must survive whole. Surviving the machine means waiting for the disk.
enum class Survives : std::uint8_t { process, machine };

/// Makes `file` hold `text`, or else leaves it as it was. Throws an `Error`.
/// A writer that is killed leaves a draft beside it, named "." + `unique_name()` + ".tmp".
void replace_file(const std::filesystem::path& file, std::string_view text,
                  Survives survives = Survives::machine);

}  // namespace kiln::detail
