// Keeps the programs of one context and device on disk, for later processes.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/programs/build.hpp"
#include "runtime/programs/program_folder.hpp"

namespace kiln::detail {

/// Thread-safe. A problem with a file or a binary is only logged, since the source can always be built.
class DiskCache {
 public:
  /// Null if there is no cache folder, if its limit is 0, or if the driver's binaries are of no use.
  static std::unique_ptr<DiskCache> open(cl_context context, const Device& device,
                                         const DriverTraits& driver);

  DiskCache(cl_context context, Device device, const DriverTraits& driver, std::filesystem::path folder,
            std::size_t limit);
  /// Saves what `keep` has deferred, unless the process is exiting.
  ~DiskCache();

  /// Null if there is no sound binary that the driver accepts.
  [[nodiscard]] std::shared_ptr<BuiltKernel> load(const Generated& generated, const std::string& flags) const;
  /// Saves a program that was just built from source: now if that is cheap, and else when the context closes.
  void keep(const std::shared_ptr<BuiltKernel>& built, const std::string& flags);
  void save_deferred();

 private:
  struct Unsaved {
    std::string key;
    std::shared_ptr<BuiltKernel> built;
  };

  [[nodiscard]] std::string key_for(const std::string& source, const std::string& flags) const;
  void save(const Unsaved& program);
  void stop_saving(const Error& cause);

  cl_context context_;
  Device device_;
  DriverTraits driver_;
  std::string compiler_;  // All but the source and the flags that decides what a build gives.
  ProgramFolder folder_;
  std::atomic<bool> saving_ = true;
  std::mutex mutex_;
  std::vector<Unsaved> deferred_;
};

}  // namespace kiln::detail
