// The programs most recently built for one context and device, keyed on their text and flags. Thread-safe.
#pragma once

#include <kiln/runtime/options.hpp>

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/programs/build.hpp"

namespace kiln::detail {

class DiskCache;

class ProgramCache {
  struct Entry;

 public:
  /// A kernel, and its program's place in the cache.
  struct Found {
    std::shared_ptr<BuiltKernel> kernel;
    std::weak_ptr<Entry> entry;
  };

  ProgramCache(cl_context context, Device device, std::size_t capacity);

  /// Threads that ask for one program share one build; different programs build side by side.
  /// A failure is not remembered. `disk` may be null.
  Found find_or_build(const Generated& generated, const std::string& flags, DiskCache* disk);
  /// Counts another use of what was found. Returns false if it has been dropped since.
  bool use_again(const Found& found);

  [[nodiscard]] CacheStatistics statistics() const;
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  using Entries = std::list<std::shared_ptr<Entry>>;
  struct Entry {
    std::string key;
    std::optional<Entries::iterator> position;  ///< None once it is dropped.
    std::mutex building;
    std::vector<std::shared_ptr<BuiltKernel>> kernels;  ///< Those asked for; none until it is built.
  };

  std::shared_ptr<Entry> entry_for(std::string key);
  std::shared_ptr<BuiltKernel> load_or_build(const Generated& generated, const std::string& flags,
                                             DiskCache* disk);
  void count(std::size_t CacheStatistics::* counter);
  void forget(const std::shared_ptr<Entry>& entry);

  cl_context context_;
  Device device_;
  std::size_t capacity_;

  mutable std::mutex mutex_;
  Entries entries_;  // Most recently used first.
  std::unordered_map<std::string_view, Entries::iterator> index_;
  CacheStatistics counts_;
};

}  // namespace kiln::detail
