// Chooses the policy of a transform.
#pragma once

#include <kiln/algo/fft.hpp>
#include <kiln/algo/policy.hpp>

BOOST_HANA_ADAPT_STRUCT(kiln::FftPolicy, radix, group, columns, pass_length, simd, prefetch);

namespace kiln::detail::fft {

/// For transforms of `size` complex numbers of `element_bytes` each.
FftPolicy default_policy(const Target& target, std::size_t size, std::size_t element_bytes);

/// The user's policy once it is checked. Else that of the closest valid record under `name`, or the default.
FftPolicy choose_policy(const Queue& queue, const char* name, std::size_t size, std::size_t element_bytes,
                        const std::optional<FftPolicy>& given);

}  // namespace kiln::detail::fft
