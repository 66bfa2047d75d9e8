#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/scan_kernels.hpp>

#include <algorithm>
#include <limits>

#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

template <class Rank>
void compact_with(Call& call, std::size_t size, Loader<bool> keep, std::size_t room, Place place,
                  const Region& count) {
  const Destination destination(call, count, Reach::anywhere);
  const auto room_slot = call.value(room, "room");
  const auto last_slot = call.value(size - 1, "last");
  const auto count_slot = call.write<std::size_t>(destination.region(), Reach::anywhere, "chosen");
  const auto flag = [&](const At& at) { return cast<Rank>(keep(at)); };
  const auto emit = [&](const At& at, const Val<Rank>& chosen) {
    Builder& k = at.builder();
    const Frame& frame = at.frame();
    place(at, keep(at) && chosen <= frame.value(room_slot), chosen - 1U);
    k.if_(at.index() == frame.value(last_slot), [&] { frame.write(count_slot)[0] = chosen; });
  };
  const Plus plus;
  Scanner<Rank>(call, size, {flag, Combine<Rank>(plus), emit}).run();
  destination.commit();
}

}  // namespace

void compact(Call& call, std::size_t size, Loader<bool> keep, std::size_t room, Place place,
             const Region& count) {
  if (size == 0) {
    count.fill_with_zeros();
  } else if (size <= std::numeric_limits<std::uint32_t>::max()) {
    compact_with<std::uint32_t>(call, size, keep, room, place, count);
  } else {
    compact_with<std::uint64_t>(call, size, keep, room, place, count);
  }
}

void require_room(std::size_t count, std::size_t room) {
  if (count <= room) return;
  throw UsageError(join("copy_if chose ", count, " elements, but the output has room for only the first ",
                        room, "; pass a larger output"));
}

}  // namespace kiln::detail::algo
