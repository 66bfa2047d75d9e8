#include "peers.hpp"

#include <vkFFT.h>

#include <memory>

namespace bench {
namespace {

/// VkFFT keeps pointers to its handles.
struct VkPlan {
  cl_command_queue queue = nullptr;
  cl_context context = nullptr;
  cl_mem data = nullptr;
  std::uint64_t bytes = 0;
  cl_device_id device = nullptr;
  VkFFTApplication application{};

  ~VkPlan() { deleteVkFFT(&application); }
};

}  // namespace

std::function<void()> plan_vkfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch) {
  const auto plan = std::make_shared<VkPlan>();
  plan->queue = queue;
  plan->context = context;
  plan->data = data;
  plan->bytes = length * batch * 2 * sizeof(float);
  check_status(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &plan->device, nullptr),
               "clGetCommandQueueInfo");
  VkFFTConfiguration configuration{};
  configuration.FFTdim = 1;
  configuration.size[0] = length;
  configuration.numberBatches = batch;
  configuration.makeForwardPlanOnly = 1;
  configuration.device = &plan->device;
  configuration.context = &plan->context;
  configuration.buffer = &plan->data;
  configuration.bufferSize = &plan->bytes;
  check_status(initializeVkFFT(&plan->application, configuration), "initializeVkFFT");
  return [plan] {
    VkFFTLaunchParams launch{};
    launch.commandQueue = &plan->queue;
    check_status(VkFFTAppend(&plan->application, -1, &launch), "VkFFTAppend");
  };
}

}  // namespace bench
