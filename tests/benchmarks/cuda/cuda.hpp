#pragma once

// What rows need of CUDA, in plain C++. It can be linked only where KILN_BENCH_CUDA is defined.

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "../problems.hpp"

namespace bench::cuda {

/// Throws unless `status`, from any of NVIDIA's libraries, is 0.
void check(int status, const char* action);

/// Waits for all queued work.
void finish();

/// Memory on the first GPU.
class Memory {
 public:
  /// All its bits are set, so that an element that nothing writes is a NaN.
  explicit Memory(std::size_t bytes);
  template <class T>
  explicit Memory(const std::vector<T>& host) : Memory(host.size() * sizeof(T)) {
    write(host.data());
  }

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_.get());
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> host(bytes_ / sizeof(T));
    read(host.data());
    return host;
  }

  /// Queues a copy of as many bytes as this holds.
  void copy_from(const Memory& source) const;

 private:
  void write(const void* host) const;
  void read(void* host) const;

  std::shared_ptr<void> data_;
  std::size_t bytes_;
};

}  // namespace bench::cuda
