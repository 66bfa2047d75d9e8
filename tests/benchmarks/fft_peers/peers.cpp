#include "peers.hpp"

#include <clFFT.h>
#include <vkFFT.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace bench {
namespace {

void check(int status, const char* action) {
  if (status != 0) throw std::runtime_error(std::string(action) + " failed with " + std::to_string(status));
}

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

std::function<void()> plan_clfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch) {
  clfftSetupData setup;
  check(clfftInitSetupData(&setup), "clfftInitSetupData");
  check(clfftSetup(&setup), "clfftSetup");
  const std::shared_ptr<clfftPlanHandle> plan(new clfftPlanHandle(), [](clfftPlanHandle* handle) {
    clfftDestroyPlan(handle);
    clfftTeardown();
    delete handle;
  });
  check(clfftCreateDefaultPlan(plan.get(), context, CLFFT_1D, &length), "clfftCreateDefaultPlan");
  check(clfftSetPlanBatchSize(*plan, batch), "clfftSetPlanBatchSize");
  check(clfftSetPlanDistance(*plan, length, length), "clfftSetPlanDistance");
  check(clfftBakePlan(*plan, 1, &queue, nullptr, nullptr), "clfftBakePlan");
  return [=]() mutable {
    check(
        clfftEnqueueTransform(*plan, CLFFT_FORWARD, 1, &queue, 0, nullptr, nullptr, &data, nullptr, nullptr),
        "clfftEnqueueTransform");
  };
}

std::function<void()> plan_vkfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch) {
  const auto plan = std::make_shared<VkPlan>();
  plan->queue = queue;
  plan->context = context;
  plan->data = data;
  plan->bytes = length * batch * 2 * sizeof(float);
  check(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &plan->device, nullptr),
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
  check(initializeVkFFT(&plan->application, configuration), "initializeVkFFT");
  return [plan] {
    VkFFTLaunchParams launch{};
    launch.commandQueue = &plan->queue;
    check(VkFFTAppend(&plan->application, -1, &launch), "VkFFTAppend");
  };
}

}  // namespace bench
