#include "runtime/program_cache.hpp"

#include <iterator>
#include <utility>

namespace kiln::detail {

ProgramCache::ProgramCache(cl_context context, Device device, std::size_t capacity)
    : context_(context), device_(std::move(device)), capacity_(capacity) {}

std::shared_ptr<BuiltKernel> ProgramCache::find_or_build(const Generated& generated,
                                                         const std::string& flags) {
  const std::shared_ptr<Entry> entry = entry_for(flags + '\0' + generated.text);
  const std::scoped_lock lock(entry->building);
  count(entry->kernels.empty() ? &CacheStatistics::builds : &CacheStatistics::hits);
  if (entry->kernels.empty()) {
    try {
      entry->kernels.push_back(build_kernel(context_, device_, generated, flags));
    } catch (...) {
      forget(entry);
      throw;
    }
  }
  for (const std::shared_ptr<BuiltKernel>& kernel : entry->kernels) {
    if (kernel->entry == generated.entry) return kernel;
  }
  return entry->kernels.emplace_back(other_kernel_of(*entry->kernels.front(), generated.entry));
}

CacheStatistics ProgramCache::statistics() const {
  const std::scoped_lock lock(mutex_);
  return {.builds = counts_.builds, .hits = counts_.hits, .programs = entries_.size()};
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
  index_.emplace(entry->key, entries_.begin());
  if (entries_.size() > capacity_) {
    index_.erase(entries_.back()->key);
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
  return entry;
}

void ProgramCache::count(std::size_t CacheStatistics::* counter) {
  const std::scoped_lock lock(mutex_);
  ++(counts_.*counter);
}

void ProgramCache::forget(const std::shared_ptr<Entry>& entry) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = index_.find(entry->key); found != index_.end() && *found->second == entry) {
    entries_.erase(found->second);
    index_.erase(found);
  }
}

}  // namespace kiln::detail
