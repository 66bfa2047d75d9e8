// Where records lie on disk.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tune/records/record.hpp"

namespace kiln::detail::records {

/// What some files held, and a message for each that could not be used.
struct LoadedRecords {
  std::vector<TuningRecord> records;
  std::vector<std::string> problems;
};

/// Throws an `Error` that names the file and the cause.
std::vector<TuningRecord> read_record_file(const std::filesystem::path& file);

/// Reads the JSON files directly in `folder`, which need not exist.
void read_record_folder(const std::filesystem::path& folder, LoadedRecords& into);

/// The folder, within that of all records, to which a kernel's records are written.
std::filesystem::path kernel_folder(const std::filesystem::path& root, std::string_view kernel);

/// Writes a record to a new file, then removes the sound files that it replaces. Throws an `Error`.
void write_record(const std::filesystem::path& root, const TuningRecord& record);

/// Makes `file` hold the latest of `records` and of its own, and returns their number. Any number of
/// processes may do so at once. Throws an `Error`.
std::size_t merge_into(const std::filesystem::path& file, std::vector<TuningRecord> records);

/// The latest record of each key, by kernel, device and shape.
std::vector<TuningRecord> latest_records(std::vector<TuningRecord> records);

}  // namespace kiln::detail::records
