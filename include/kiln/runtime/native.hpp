// OpenCL's handle types, declared without its headers so that the host may include those with any settings.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_kernel;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace kiln {

using NativeQueue = ::_cl_command_queue*;  ///< `cl_command_queue`
using NativeContext = ::_cl_context*;      ///< `cl_context`
using NativeDevice = ::_cl_device_id*;     ///< `cl_device_id`
using NativeEvent = ::_cl_event*;          ///< `cl_event`
using NativeKernel = ::_cl_kernel*;        ///< `cl_kernel`
using NativeBuffer = ::_cl_mem*;           ///< `cl_mem`

}  // namespace kiln
