#pragma once

#include <kiln/algo/fft.hpp>
#include <kiln/tune/configuration.hpp>

namespace kiln::detail::fft {

/// `policy`, with the fields that a search or a record names.
FftPolicy configured(const FftPolicy& policy, const Configuration& configuration);

/// The user's policy once it is checked. Else that of the closest sound record under `name`, or the default
/// for the kind of device.
FftPolicy choose_policy(const Queue& queue, const char* name, std::size_t size,
                        const std::optional<FftPolicy>& given);

}  // namespace kiln::detail::fft
