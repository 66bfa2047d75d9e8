// The records in memory, which `Records` handles share between threads.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "tune/records/record_files.hpp"

namespace kiln::detail::records {

/// Goes up whenever a lookup may have a new answer, so that one which was remembered can be told from a fresh
/// one.
inline std::atomic<std::uint64_t> generation = 1;

class RecordStore {
 public:
  using List = std::shared_ptr<const std::vector<SharedRecord>>;

  explicit RecordStore(RecordsOptions options) : options_(std::move(options)) {}

  /// A kernel's records as they are now, the latest first.
  List of(std::string_view kernel);
  void add(TuningRecord record);
  std::vector<std::string> problems();

 private:
  List& load(std::string_view kernel);
  const std::vector<TuningRecord>& common();
  LoadedRecords read_folder(const std::filesystem::path& folder);
  void report(const std::string& problem);

  RecordsOptions options_;
  std::mutex mutex_;
  std::optional<std::vector<TuningRecord>>
      common_;  // Those shipped, and those in files that the user put there.
  std::map<std::string, List, std::less<>> kernels_;
  std::vector<std::string> problems_;
};

/// Reaches the private members of `Records` and `Choice`.
struct RecordsAccess {
  static RecordStore& store_of(const Records& records) { return *records.store_; }
  static const TuningRecord& record_of(const Choice& choice) { return *choice.record_; }
  static Choice choice(SharedRecord record, Match match) { return {std::move(record), match}; }
  static Choice with_notes(Choice choice, std::string notes) {
    choice.notes_ = std::make_shared<std::string>(std::move(notes));
    return choice;
  }
};

}  // namespace kiln::detail::records
