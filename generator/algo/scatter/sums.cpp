// Chooses the form of a `scatter_add`, for each type of number.
#include <kiln/algo/scatter.hpp>
#include <kiln/algo/sizing.hpp>

#include <concepts>
#include <cstdint>

#include "algo/scatter/atomic_sums.hpp"
#include "algo/scatter/ordered_sums.hpp"

namespace kiln::detail::algo {

template <class Part>
void scatter_sums(const Scattering& scattering, FunctionRef<Parts<PartSum<Part>>(const At&)> load) {
  if (scattering.size == 0) return;
  if constexpr (sizeof(Part) >= 4) {
    const Device& device = scattering.call.queue().device();
    // Integer sums are the same in any order. Floating atomics are loops, which llvmpipe may cut short.
    const bool takes_any_order =
        std::integral<Part> || (scattering.order == ScatterOrder::any && !is_llvmpipe(device));
    if (takes_any_order && (sizeof(Part) == 4 || device.target().int64_atomics))
      return add_atomically<Part>(scattering, load);
  }
  add_in_order<Part>(scattering, load);
}

template void scatter_sums<std::uint8_t>(const Scattering&, FunctionRef<Parts<std::uint32_t>(const At&)>);
template void scatter_sums<std::uint16_t>(const Scattering&, FunctionRef<Parts<std::uint32_t>(const At&)>);
template void scatter_sums<std::uint32_t>(const Scattering&, FunctionRef<Parts<std::uint32_t>(const At&)>);
template void scatter_sums<std::uint64_t>(const Scattering&, FunctionRef<Parts<std::uint64_t>(const At&)>);
template void scatter_sums<half>(const Scattering&, FunctionRef<Parts<float>(const At&)>);
template void scatter_sums<bfloat16>(const Scattering&, FunctionRef<Parts<float>(const At&)>);
template void scatter_sums<float>(const Scattering&, FunctionRef<Parts<float>(const At&)>);
template void scatter_sums<double>(const Scattering&, FunctionRef<Parts<double>(const At&)>);

}  // namespace kiln::detail::algo
