// The kernels of `scatter`, and the checks that it shares with `scatter_add`.
#include "algo/scatter/scatter.hpp"

#include <kiln/algo/output.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/cast.hpp>

#include <cstdint>
#include <limits>
#include <optional>

#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

/// For each element of the output, the last position that has its index, or 0.
Region last_positions(const Scattering& scattering) {
  if (scattering.size > std::numeric_limits<std::uint32_t>::max()) {
    throw LimitError(join("a scatter in which the last value wins takes fewer than 2^32 values, not ",
                          scattering.size, "; scatter a slice at a time"));
  }
  Region last = scratch_region(scattering.call.queue(), scattering.out.size(), sizeof(std::uint32_t));
  clear_words(scattering.call.queue(), last);
  Call call = scattering.call.renamed("scatter_claim");
  const auto slot = call.write<std::uint32_t>(last, Reach::anywhere, "last");
  for_each_index(call, scattering.size, [&](Frame& frame, const Val<std::size_t>& i) {
    const Span<std::uint32_t> positions = frame.write(slot);
    const auto index = cast<std::size_t>(frame.load(scattering.where, i));
    // The next launch reports the bad indices. If both did, two waits would throw.
    frame.builder().if_(index < positions.size(),
                        [&] { atomic_max(positions[index], cast<std::uint32_t>(i)); });
  });
  return last;
}

}  // namespace

void if_in_bounds(Builder& k, const Val<std::int64_t>& index, const Val<std::size_t>& length,
                  FunctionRef<void(const Val<std::size_t>&)> use) {
  const auto given = k.var(index, "index");
  const auto unsigned_index = cast<std::size_t>(given);
  k.if_(unsigned_index < length, [&] { use(unsigned_index); }).else_([&] {
    Recorder& recorder = Access::recorder(k);
    const auto replaced = k.enforced_index(given, length, "the output of a scatter");
    recorder.add({Op::discard}, {Access::of(replaced)->read(recorder)});  // Only its report is wanted.
  });
}

void scatter_elements(const Scattering& scattering, FunctionRef<Slot(const Region&)> add_output,
                      FunctionRef<void(const At&, const Slot&, const Val<std::size_t>&)> store) {
  if (scattering.size == 0) return;
  Call& call = scattering.call;
  const StagedOutput destination(call, scattering.out, Reach::anywhere);
  const auto last =
      scattering.order == ScatterOrder::repeatable ? std::optional(last_positions(scattering)) : std::nullopt;
  const auto last_slot =
      last ? call.read<std::uint32_t>(*last, Reach::anywhere, "last") : ArraySlot<std::uint32_t>();
  const Slot out = add_output(destination.region());
  const auto length = call.value(scattering.out.size(), "length");
  call.key(last.has_value());
  destination.prepare();
  for_each_index(call, scattering.size, [&](Frame& frame, const Val<std::size_t>& i) {
    Builder& k = frame.builder();
    Run run(frame, i, 1);
    const At at{run};
    if_in_bounds(k, scattering.where(at), frame.value(length), [&](const Val<std::size_t>& index) {
      if (!last) return store(at, out, index);
      k.if_(frame.read(last_slot)[index] == cast<std::uint32_t>(i), [&] { store(at, out, index); });
    });
  });
  destination.commit();
}

}  // namespace kiln::detail::algo
