#include "runtime/faults.hpp"

#include <kiln/lang/view_shape.hpp>

#include <utility>

#include "runtime/text.hpp"

namespace kiln {

KernelError::KernelError(const std::string& message, KernelFault fault)
    : Error(message), fault_(std::make_shared<const KernelFault>(std::move(fault))) {}

namespace detail {
namespace {

std::string what_happened(const KernelFault& fault) {
  switch (fault.kind) {
    case Fault::out_of_bounds: {
      // Unnamed memory has a description, which holds spaces, in place of a name.
      const char* const quote = fault.subject.find(' ') == std::string::npos ? "'" : "";
      return join("index ", fault.index, " is out of bounds for ",
                  fault.dimension < 0 ? "" : join("dimension ", fault.dimension, " of "), quote,
                  fault.subject, quote, " of length ", fault.length);
    }
    case Fault::division_by_zero:
      return "integer division by zero";
    case Fault::assertion:
      return fault.subject.empty() ? "an assertion failed" : join("assertion '", fault.subject, "' failed");
    case Fault::too_deep:
      return join("recursive function '", fault.subject, "' went past its stated depth of ", fault.length);
  }
  return {};
}

std::string work_item_text(const KernelFault& fault, int dimensions) {
  const auto [x, y, z] = fault.work_item;
  if (dimensions == 3 || z != 0) return join("(", x, ", ", y, ", ", z, ")");
  return dimensions == 2 || y != 0 ? join("(", x, ", ", y, ")") : join(x);
}

}  // namespace

Reference<cl_mem> make_report(const QueueState& queue) {
  // Not CL_MEM_COPY_HOST_PTR, whose contents SOCL loses.
  static constexpr FaultReport none;
  Reference<cl_mem> report =
      create("allocating a kernel's fault report", clCreateBuffer, queue.native_context(),
             cl_mem_flags{CL_MEM_READ_WRITE}, sizeof(none), nullptr);
  const auto clear = [&](cl_command_queue native) {
    return clEnqueueWriteBuffer(native, report.get(), CL_FALSE, 0, sizeof(none), &none, 0, nullptr, nullptr);
  };
  check(queue.submit(clear), "clearing a kernel's fault report");
  return report;
}

void throw_if_reported(const QueueState& queue, cl_mem report, const std::string& kernel,
                       std::span<const Site> sites, int dimensions) {
  FaultReport found;
  queue.transfer(
      join("waiting for kernel '", kernel, "'").c_str(), [&](cl_command_queue native, cl_event* event) {
        return clEnqueueReadBuffer(native, report, CL_TRUE, 0, sizeof(found), &found, 0, nullptr, event);
      });
  if (found.site == 0) return;
  const std::uint32_t subject = found.subject % subject_per_dimension;
  if (found.site > sites.size() || subject > sites.size()) {
    throw UsageError(join("kernel '", kernel,
                          "' overwrote its own fault report; look for a write out of bounds, with "
                          "KILN_CHECK=1 or in its hand-written OpenCL"));
  }

  const Site& site = sites[found.site - 1];
  KernelFault fault{.kind = site.fault,
                    .kernel = kernel,
                    .subject = subject != 0 ? sites[subject - 1].text : "",
                    .dimension = static_cast<int>(found.subject / subject_per_dimension) - 1,
                    .index = found.index,
                    .length = found.length,
                    .work_item = {found.work_item[0], found.work_item[1], found.work_item[2]},
                    .file = site.origin.file != nullptr ? site.origin.file : "",
                    .line = site.origin.line};
  const std::string message =
      join(fault.file.empty() ? "" : join(fault.file, ":", fault.line, ": "), "kernel '", kernel,
           "', work-item ", work_item_text(fault, dimensions), ": ", what_happened(fault));
  throw KernelError(message, std::move(fault));
}

}  // namespace detail
}  // namespace kiln
