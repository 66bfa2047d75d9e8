// Finds a program in memory, or else loads or builds it, and drops the least recently used.
#include "runtime/programs/program_cache.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "io/files.hpp"
#include "os/this_process.hpp"
#include "runtime/programs/disk_cache.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

/// Saves the source in the folder that `KILN_DUMP` names, if it names one.
void dump_source(const Generated& generated) {
  const std::string folder = os::environment_text("KILN_DUMP");
  if (folder.empty()) return;

  // The entry is an identifier of bounded length, and so a safe file name.
  const std::string name = join(generated.entry, "-", std::hash<std::string>()(generated.text), ".cl");
  std::error_code ignored;  // Writing the file then fails, and says why.
  std::filesystem::create_directories(path_of(folder), ignored);
  try {
    replace_file(path_of(folder) / name, generated.text, Survives::process);
  } catch (const Error& error) {
    throw UsageError(join(error.what(), "; set KILN_DUMP to a folder that can be written, or unset it"));
  }
}

/// PoCL keeps four memory mappings for each kernel that has run, and hangs once Linux allows no more.
void require_spare_mappings(const std::string& kernel) {
  constexpr std::ptrdiff_t margin = 1024;  // For the compiler, and for built kernels that have not run.
  const auto [used, limit] = os::count_memory_mappings();
  if (limit == 0 || used + margin < limit) return;
  throw LimitError(join("kernel '", kernel, "' cannot be built: the process has ", used, " of its ", limit,
                        " memory mappings, and PoCL keeps four for each kernel; pass values that change as "
                        "arguments instead of capturing them, or raise vm.max_map_count"));
}

}  // namespace

ProgramCache::ProgramCache(cl_context context, Device device, std::size_t capacity)
    : context_(context), device_(std::move(device)), capacity_(capacity) {}

ProgramCache::Found ProgramCache::find_or_build(const Generated& generated, const std::string& flags,
                                                DiskCache* disk) {
  const std::shared_ptr<Entry> entry = entry_for(flags + '\0' + generated.text);
  const std::scoped_lock lock(entry->building);
  auto& kernels = entry->kernels;
  const std::string signature = checked_signature(generated);
  const auto same = std::ranges::find_if(kernels, [&](const auto& kernel) {
    return kernel->entry == generated.entry && kernel->signature == signature;
  });
  // A binary is proof only of the signature under which it was saved.
  const auto sibling = std::ranges::find_if(
      kernels, [&](const auto& kernel) { return !generated.is_handwritten || !kernel->is_loaded; });
  count(same == kernels.end() && sibling == kernels.end() ? &CacheStatistics::builds
                                                          : &CacheStatistics::hits);
  if (same != kernels.end()) return {*same, entry};
  if (sibling != kernels.end()) {
    kernels.push_back(other_kernel_of(context_, device_, **sibling, generated, flags));
    if (disk != nullptr && generated.is_handwritten) disk->keep(kernels.back(), flags);
    return {kernels.back(), entry};
  }
  try {
    return {kernels.emplace_back(load_or_build(generated, flags, disk)), entry};
  } catch (...) {
    if (kernels.empty()) forget(entry);
    throw;
  }
}

bool ProgramCache::use_again(const Found& found) {
  const std::shared_ptr<Entry> entry = found.entry.lock();
  const std::scoped_lock lock(mutex_);
  const auto position = entry ? entry->position : std::nullopt;
  if (!position) return false;
  entries_.splice(entries_.begin(), entries_, *position);
  ++counts_.hits;
  return true;
}

CacheStatistics ProgramCache::statistics() const {
  const std::scoped_lock lock(mutex_);
  CacheStatistics result = counts_;
  result.programs = entries_.size();
  return result;
}

std::shared_ptr<ProgramCache::Entry> ProgramCache::entry_for(std::string key) {
  Entries evicted;  // Outlives the lock, because releasing a program calls the driver.
  const std::scoped_lock lock(mutex_);
  if (const auto found = index_.find(key); found != index_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return entries_.front();
  }
  auto entry = std::make_shared<Entry>();
  entry->key = std::move(key);
  entries_.push_front(entry);
  entry->position = entries_.begin();
  index_.emplace(entry->key, entries_.begin());
  if (entries_.size() > capacity_) {
    index_.erase(entries_.back()->key);
    entries_.back()->position.reset();
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
  return entry;
}

std::shared_ptr<BuiltKernel> ProgramCache::load_or_build(const Generated& generated, const std::string& flags,
                                                         DiskCache* disk) {
  dump_source(generated);
  if (driver_traits(device_.native()).is_pocl) require_spare_mappings(generated.entry);
  if (auto loaded = disk != nullptr ? disk->load(generated, flags) : nullptr) {
    count(&CacheStatistics::loaded);
    return loaded;
  }
  auto built = build_kernel(context_, device_, generated, flags);
  if (disk != nullptr) disk->keep(built, flags);
  return built;
}

void ProgramCache::count(std::size_t CacheStatistics::* counter) {
  const std::scoped_lock lock(mutex_);
  ++(counts_.*counter);
}

void ProgramCache::forget(const std::shared_ptr<Entry>& entry) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = index_.find(entry->key); found != index_.end() && *found->second == entry) {
    entry->position.reset();
    entries_.erase(found->second);
    index_.erase(found);
  }
}

}  // namespace kiln::detail
