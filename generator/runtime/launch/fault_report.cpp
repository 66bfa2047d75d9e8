// Reads a kernel's report of a fault, and throws it as a `KernelError`.
#include "runtime/launch/fault_report.hpp"

#include <kiln/lang/memory/view_shape.hpp>

#include <utility>

#include "runtime/queue_state.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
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
      if (fault.subject.empty()) return "an assertion failed";
      return join("assertion '", fault.subject, "' failed");
    case Fault::too_deep:
      return join("recursive function '", fault.subject, "' went past its stated depth of ", fault.length);
    case Fault::bad_input: {
      std::string text = fault.subject;
      for (const std::int64_t number : {fault.index, fault.length}) {
        if (const std::size_t at = text.find("{}"); at != std::string::npos)
          text.replace(at, 2, join(number));
      }
      return text;
    }
  }
  return {};
}

std::string work_item_text(const KernelFault& fault, int dimensions) {
  const auto [x, y, z] = fault.work_item;
  if (dimensions == 3 || z != 0) return join("(", x, ", ", y, ", ", z, ")");
  return dimensions == 2 || y != 0 ? join("(", x, ", ", y, ")") : join(x);
}

}  // namespace

ReportBuffer::ReportBuffer(const QueueState& queue, std::string kernel, std::vector<FaultSite> sites)
    // Not CL_MEM_COPY_HOST_PTR, whose contents SOCL loses.
    : memory_(create("allocating a kernel's fault report", clCreateBuffer, queue.native_context(),
                     cl_mem_flags{CL_MEM_READ_WRITE}, sizeof(FaultReport), nullptr)),
      kernel_(std::move(kernel)),
      sites_(std::move(sites)) {
  clear(queue);
}

void ReportBuffer::clear(const QueueState& queue) const {
  static constexpr FaultReport none;
  const auto write = [&](cl_command_queue commands) {
    return clEnqueueWriteBuffer(commands, native(), CL_FALSE, 0, sizeof(none), &none, 0, nullptr, nullptr);
  };
  check(queue.submit(write), "clearing a kernel's fault report");
}

void ReportBuffer::throw_if_reported(const QueueState& queue, int dimensions) const {
  FaultReport found;
  queue.transfer_only(
      join("waiting for kernel '", kernel_, "'").c_str(), [&](cl_command_queue commands, cl_event* event) {
        return clEnqueueReadBuffer(commands, native(), CL_TRUE, 0, sizeof(found), &found, 0, nullptr, event);
      });
  if (found.site == 0) return;
  clear(queue);
  queue.finish();  // Other queues may watch this report too, and must not find the fault again.
  const std::uint32_t subject = found.subject % subject_per_dimension;
  if (found.site > sites_.size() || subject > sites_.size()) {
    throw UsageError(join("kernel '", kernel_,
                          "' overwrote its own fault report; look for a write out of bounds, with "
                          "KILN_CHECK=1 or in its hand-written OpenCL"));
  }

  const FaultSite& site = sites_[found.site - 1];
  const KernelFault fault{.kind = site.fault,
                          .kernel = kernel_,
                          .subject = subject != 0 ? sites_[subject - 1].text : "",
                          .dimension = static_cast<int>(found.subject / subject_per_dimension) - 1,
                          .index = found.index,
                          .length = found.length,
                          .work_item = {found.work_item[0], found.work_item[1], found.work_item[2]},
                          .file = site.origin.file != nullptr ? site.origin.file : "",
                          .line = site.origin.line};
  std::string message =
      join(fault.file.empty() ? "" : join(fault.file, ":", fault.line, ": "), "kernel '", kernel_,
           "', work-item ", work_item_text(fault, dimensions), ": ", what_happened(fault));
  if (dimensions == 0) {
    // A kernel that expects bad input says itself what became of its results.
    message += join("; that launch did not wait",
                    fault.kind == Fault::bad_input ? "" : ", and its results are wrong",
                    "; KILN_CHECK=1 throws at the launch itself");
  }
  throw KernelError(message, fault);
}

}  // namespace kiln::detail
