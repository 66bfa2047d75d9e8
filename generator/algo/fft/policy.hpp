// Chooses the policy of a transform.
#pragma once

#include <kiln/algo/fft.hpp>
#include <kiln/algo/policy.hpp>

BOOST_HANA_ADAPT_STRUCT(kiln::FftPolicy, radix, group, columns, pass_length, simd, prefetch);

namespace kiln::detail::fft {

/// The user's policy once it is checked. Else that of the closest valid record under `name`, or the default
/// for the kind of device.
FftPolicy choose_policy(const Queue& queue, const char* name, std::size_t size,
                        const std::optional<FftPolicy>& given);

}  // namespace kiln::detail::fft
