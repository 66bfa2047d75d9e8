#include "peers.hpp"

#include <clFFT.h>

#include <memory>

namespace bench {

std::function<void()> plan_clfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch) {
  clfftSetupData setup;
  check_status(clfftInitSetupData(&setup), "clfftInitSetupData");
  check_status(clfftSetup(&setup), "clfftSetup");
  const std::shared_ptr<clfftPlanHandle> plan(new clfftPlanHandle(), [](clfftPlanHandle* handle) {
    clfftDestroyPlan(handle);
    clfftTeardown();
    delete handle;
  });
  check_status(clfftCreateDefaultPlan(plan.get(), context, CLFFT_1D, &length), "clfftCreateDefaultPlan");
  check_status(clfftSetPlanBatchSize(*plan, batch), "clfftSetPlanBatchSize");
  check_status(clfftSetPlanDistance(*plan, length, length), "clfftSetPlanDistance");
  check_status(clfftBakePlan(*plan, 1, &queue, nullptr, nullptr), "clfftBakePlan");
  return [=]() mutable {
    check_status(
        clfftEnqueueTransform(*plan, CLFFT_FORWARD, 1, &queue, 0, nullptr, nullptr, &data, nullptr, nullptr),
        "clfftEnqueueTransform");
  };
}

}  // namespace bench
