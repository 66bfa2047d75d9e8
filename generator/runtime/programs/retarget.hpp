// The stage of a build that turns the driver's PTX for sm_90 into PTX for sm_90a.
#pragma once

#include <string>
#include <string_view>

namespace kiln::detail {

/// Whether a source holds instructions of sm_90a.
bool needs_retargeting(std::string_view source);

/// `ptx` with those instructions in force. Throws a `DeviceError` if it is not what the driver used to give.
std::string retargeted(std::string_view ptx);

}  // namespace kiln::detail
