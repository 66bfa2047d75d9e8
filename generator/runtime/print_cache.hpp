#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/ir/module.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace kiln::detail {

/// Small kernels as they were last printed for one device. `Queue::launch` records its kernel at every call,
/// and printing would take most of its time. Thread-safe.
class PrintCache {
 public:
  std::shared_ptr<const Generated> find_or_print(const Module& module);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Generated>> printed_;
  std::size_t bytes_ = 0;
};

}  // namespace kiln::detail
