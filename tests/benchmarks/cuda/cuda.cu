#include "cuda.hpp"

#include <stdexcept>
#include <string>

namespace bench::cuda {

void check(int status, const char* action) {
  if (status == 0) return;
  throw std::runtime_error(std::string(action) + " failed with status " + std::to_string(status) +
                           "; CUDA's last error: " + cudaGetErrorString(cudaGetLastError()));
}

void finish() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

Memory::Memory(std::size_t bytes) : bytes_(bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes), "cudaMalloc");
  data_.reset(data, cudaFree);
  check(cudaMemset(data, 0xFF, bytes), "cudaMemset");
}

void Memory::copy_from(const Memory& source) const {
  check(cudaMemcpyAsync(data(), source.data(), bytes_, cudaMemcpyDeviceToDevice), "cudaMemcpyAsync");
}

void Memory::write(const void* host) const {
  check(cudaMemcpy(data(), host, bytes_, cudaMemcpyHostToDevice), "cudaMemcpy");
}

void Memory::read(void* host) const {
  check(cudaMemcpy(host, data(), bytes_, cudaMemcpyDeviceToHost), "cudaMemcpy");
}

}  // namespace bench::cuda
