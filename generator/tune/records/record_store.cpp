// Loads each kernel's records once, and adds new ones.
#include "tune/records/record_store.hpp"

#include <algorithm>
#include <utility>

#include "io/files.hpp"
#include "runtime/log.hpp"
#include "tune/records/record_format.hpp"

namespace kiln::detail::records {

RecordStore::List RecordStore::of(std::string_view kernel) {
  const std::scoped_lock lock(mutex_);
  return load(kernel);
}

void RecordStore::add(TuningRecord record) {
  const auto added = std::make_shared<const TuningRecord>(std::move(record));
  const std::string key = key_of(*added);
  {
    const std::scoped_lock lock(mutex_);
    List& list = load(added->kernel);
    std::vector<SharedRecord> updated{added};
    for (const SharedRecord& old : *list) {
      if (key_of(*old) != key) updated.push_back(old);
    }
    list = std::make_shared<const std::vector<SharedRecord>>(std::move(updated));
    ++generation;
  }
  try {
    if (!options_.folder.empty()) write_record(path_of(options_.folder), *added);
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    report(join(error.what(), "; the record of '", added->kernel,
                "' stays in memory. Set KILN_CACHE_DIR to a folder that can be written"));
  }
}

std::vector<std::string> RecordStore::problems() {
  const std::scoped_lock lock(mutex_);
  return problems_;
}

RecordStore::List& RecordStore::load(std::string_view kernel) {
  if (const auto known = kernels_.find(kernel); known != kernels_.end()) return known->second;

  LoadedRecords reading = read_folder(kernel_folder(path_of(options_.folder), kernel));
  if (const auto former = former_name(kernel))
    std::ranges::move(read_folder(kernel_folder(path_of(options_.folder), *former)).records,
                      std::back_inserter(reading.records));
  std::erase_if(reading.records, [&](const TuningRecord& record) { return !record.is_named(kernel); });
  for (const TuningRecord& record : common()) {
    if (record.is_named(kernel)) reading.records.push_back(record);
  }

  std::vector<SharedRecord> list;
  for (TuningRecord& record : latest_records(std::move(reading.records))) {
    list.push_back(std::make_shared<const TuningRecord>(std::move(record)));
  }
  std::ranges::sort(list, std::greater(), &TuningRecord::created);
  return kernels_[std::string(kernel)] = std::make_shared<const std::vector<SharedRecord>>(std::move(list));
}

const std::vector<TuningRecord>& RecordStore::common() {
  if (common_) return *common_;
  LoadedRecords reading = read_folder(path_of(options_.folder));
  for (std::size_t i = 0; i < options_.shipped.size(); ++i) {
    try {
      std::ranges::move(parse_records(options_.shipped[i], join("shipped file ", i + 1)),
                        std::back_inserter(reading.records));
    } catch (const Error& error) {
      report(error.what());
    }
  }
  return common_.emplace(std::move(reading.records));
}

LoadedRecords RecordStore::read_folder(const std::filesystem::path& folder) {
  LoadedRecords reading;
  if (options_.folder.empty()) return reading;
  sweep_drafts(folder);
  read_record_folder(folder, reading);
  for (const std::string& problem : reading.problems) report(problem);
  return reading;
}

void RecordStore::report(const std::string& problem) {
  if (std::ranges::find(problems_, problem) != problems_.end()) return;
  write_log(LogLevel::warn, problem);
  problems_.push_back(problem);
}

}  // namespace kiln::detail::records
