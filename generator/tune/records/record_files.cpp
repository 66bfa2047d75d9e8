// Reads and writes the files of a records folder.
#include "tune/records/record_files.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "io/files.hpp"
#include "tune/records/record_format.hpp"

namespace kiln::detail::records {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_record_file_bytes = std::size_t{64} << 20U;

std::vector<fs::path> json_files(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".json") files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

bool is_gone(const fs::path& file) {
  std::error_code ignored;
  return fs::symlink_status(file, ignored).type() == fs::file_type::not_found;
}

bool holds_only(const fs::path& file, const std::string& key) {
  try {
    return std::ranges::all_of(read_record_file(file),
                               [&](const TuningRecord& old) { return key_of(old) == key; });
  } catch (const Error&) {
    return false;  // Whoever reads the folder reports it.
  }
}

}  // namespace

std::vector<TuningRecord> read_record_file(const fs::path& file) {
  const std::optional<std::string> text = read_whole_file(file, max_record_file_bytes);
  if (!text)
    throw Error(join("'", text_of(file), "' is beyond the limit of 64 MiB for a record file; split it"));
  return parse_records(*text, join("'", text_of(file), "'"));
}

void read_record_folder(const fs::path& folder, LoadedRecords& into) {
  std::set<fs::path> seen;
  // A file that vanishes was replaced by one that the listing may have missed.
  for (bool again = true; std::exchange(again, false);) {
    std::error_code error;
    for (const fs::path& file : json_files(folder, error)) {
      if (!seen.insert(file).second) continue;
      try {
        for (TuningRecord& record : read_record_file(file)) into.records.push_back(std::move(record));
      } catch (const Error& problem) {
        if (is_gone(file)) {
          again = true;
        } else {
          into.problems.emplace_back(problem.what());
        }
      }
    }
    if (error && !is_gone(folder)) {
      into.problems.push_back(join("cannot list '", text_of(folder), "': ", error.message()));
    }
  }
}

fs::path kernel_folder(const fs::path& root, std::string_view kernel) {
  std::string name(kernel.substr(0, 64));
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  std::ranges::replace_if(name, std::not_fn(is_plain), '_');
  return root / (name.empty() || os::is_device_name(name) ? name + "_" : name);
}

// Each record gets a file of its own under a new name, so writers never contend and nothing is overwritten.
// Only files listed before the write are removed after it, so two writers cannot remove each other's.
void write_record(const fs::path& root, const TuningRecord& record) {
  const fs::path folder = kernel_folder(root, record.kernel);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw_file_error("create", folder, error);

  const std::string key = key_of(record);
  const std::vector<fs::path> earlier = json_files(folder, error);
  replace_file(folder / join(key, "-", unique_name(), ".json"), print_records({&record, 1}));
  for (const fs::path& file : earlier) {
    if (text_of(file.filename()).starts_with(key) && holds_only(file, key)) fs::remove(file, error);
  }
}

std::size_t merge_into(const fs::path& file, std::vector<TuningRecord> records) {
  const fs::path target = fs::weakly_canonical(file);
  const UpdateLock lock(target);
  if (fs::exists(target)) std::ranges::move(read_record_file(file), std::back_inserter(records));
  records = latest_records(std::move(records));
  const std::string text = print_records(records);
  if (text.size() > max_record_file_bytes) {
    throw Error(
        join("'", text_of(file),
             "' would pass the limit of 64 MiB for a record file; merge into several, with --kernel"));
  }
  replace_file(target, text);
  return records.size();
}

std::vector<TuningRecord> latest_records(std::vector<TuningRecord> records) {
  using Order = std::tuple<std::string, std::string, std::vector<std::size_t>, std::string>;
  std::map<Order, TuningRecord*> latest;
  for (TuningRecord& record : records) {
    const auto sizes = record.shape.sizes();
    TuningRecord*& kept =
        latest[{record.kernel, record.device, {sizes.begin(), sizes.end()}, key_of(record)}];
    if (kept == nullptr ||
        std::tie(kept->created, record.seconds) < std::tie(record.created, kept->seconds)) {
      kept = &record;
    }
  }
  std::vector<TuningRecord> result;
  result.reserve(latest.size());
  for (const auto& [order, record] : latest) result.push_back(std::move(*record));
  return result;
}

}  // namespace kiln::detail::records
