// Reads the records that a command line names.
#include "cli/record_input.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using namespace detail::records;

/// A records folder has a folder in it for each kernel.
void read_record_tree(const fs::path& root, LoadedRecords& into) {
  read_record_folder(root, into);
  std::error_code ignored;  // The call above has reported it.
  for (const fs::directory_entry& entry : fs::directory_iterator(root, ignored))
    if (entry.is_directory(ignored)) read_record_folder(entry.path(), into);
}

void read_record_path(const fs::path& path, LoadedRecords& into) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return read_record_tree(path, into);
  try {
    for (TuningRecord& record : read_record_file(path)) into.records.push_back(std::move(record));
  } catch (const Error& error) {
    into.problems.emplace_back(error.what());
  }
}

}  // namespace

std::vector<Argument> RecordInput::arguments(std::vector<Argument> own) {
  own.push_back({"PATH", &paths, "Record files, or folders of them; by default the user's own records"});
  own.push_back({"--kernel", &kernel, "Only the records under this name"});
  return own;
}

LoadedRecords RecordInput::read() const {
  LoadedRecords reading;
  for (const std::string& path : paths) read_record_path(path_of(path), reading);
  if (paths.empty()) {
    const std::string folder = default_records_folder();
    if (folder.empty()) throw UsageError("there is no home folder; give a path, or set KILN_CACHE_DIR");
    read_record_tree(path_of(folder), reading);
  }
  if (!kernel.empty()) {
    std::erase_if(reading.records, [&](const TuningRecord& record) { return !record.is_named(kernel); });
    if (reading.records.empty()) {
      reading.problems.push_back("no record is under the name '" + kernel +
                                 "'; `kiln records list` has the names");
    }
  }
  reading.records = latest_records(std::move(reading.records));
  return reading;
}

void fail_on_problems(const LoadedRecords& reading) {
  if (!reading.problems.empty()) throw Error(detail::join_each(reading.problems, "\nkiln: "));
}

}  // namespace kiln::cli
