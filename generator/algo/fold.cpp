#include <kiln/algo/fold.hpp>

#include <algorithm>
#include <vector>

#include "algo/sweep.hpp"
#include "algo/workspace.hpp"

namespace kiln::detail::algo {
namespace {

void fence_device(Builder& k) {
  if (k.target().ptx != 0) {
    ptx(k, "membar.gl;");
  } else {
    k.mem_fence();
  }
}

// A GPU keeps chains in registers only if their indices are constants.
void for_each_chain(Builder& k, int count, FunctionRef<void(const Val<int>&)> visit) {
  if (k.target().kind == DeviceKind::cpu || count > 16) {
    for (auto chain : k.range(0, count)) visit(chain);
  } else {
    for (int chain = 0; chain < count; ++chain) visit(chain);
  }
}

/// Whether every other group has passed here. No group waits, so this needs no forward progress.
Val<bool> arrives_last(Builder& k, const Span<std::uint32_t>& arrivals, FunctionRef<void()> publish) {
  auto is_last = k.var(0, "is_last");
  k.if_(k.local_id(0) == 0U, [&] {
    publish();
    fence_device(k);
    k.if_(atomic_inc(arrivals[0]) + 1U == k.num_groups<std::uint32_t>(0), [&] {
      fence_device(k);
      atomic_xchg(arrivals[0], 0U);
      is_last = 1;
    });
  });
  return WorkGroup(k).broadcast(is_last) != 0;
}

}  // namespace

void run_fold(Call& call, std::size_t size, std::span<Reducer* const> reducers,
              FunctionRef<void(const At&, AllTotals, const Val<int>&)> visit) {
  std::size_t element_bytes = 1;
  std::size_t words = 0;
  for (Reducer* const reducer : reducers) {
    reducer->bind(call, size);
    element_bytes = std::max(element_bytes, reducer->element_bytes);
    words += reducer->words;
  }
  const Sweep sweep(call, Tunable::reduce, size, element_bytes);
  const Scratch partials(call.queue(), sweep.groups() * words, sizeof(std::uint32_t));
  const auto partials_slot = call.write<std::uint32_t>(partials.region(), Reach::anywhere, "of_groups");
  const auto arrivals_slot =
      call.write<std::uint32_t>(workspace_of(call.queue()).counter(), Reach::anywhere, "arrivals");

  call.launch(sweep.grid(), [&](Frame& frame) {
    Builder& k = frame.builder();
    std::vector<std::unique_ptr<Totals>> totals;
    totals.reserve(reducers.size());
    for (const Reducer* const reducer : reducers) totals.push_back(reducer->start(frame, sweep.chains()));
    const auto with_words = [&](const Val<std::size_t>& group, const auto& action) {
      std::size_t offset = 0;
      for (std::size_t i = 0; i < totals.size(); offset += reducers[i++]->words) {
        ((*totals[i]).*action)(frame.write(partials_slot).data() + (group * words + offset));
      }
    };

    for_each_chain(k, sweep.chains(), [&](const Val<int>& chain) {
      for (const auto& total : totals) total->clear(chain);
    });
    sweep.record(frame, [&](const At& at, const Val<int>& chain) { visit(at, totals, chain); });
    for (int half = sweep.chains() / 2; half > 0; half /= 2) {
      for_each_chain(k, half, [&](const Val<int>& chain) {
        for (const auto& total : totals) total->merge(chain, chain + half);
      });
    }
    for (const auto& total : totals) total->take_first_chain();
    for (const auto& total : totals) total->settle();
    const auto is_last =
        arrives_last(k, frame.write(arrivals_slot), [&] { with_words(k.group_id(0), &Totals::publish); });

    // The last group combines all totals in an order that does not depend on which group it is.
    for (const auto& total : totals) total->restart();
    const auto count = select(is_last, k.num_groups(0), std::size_t{0});
    for (auto group : k.range(k.local_id(0), count, sweep.group()).unroll(4))
      with_words(group, &Totals::absorb);
    for (const auto& total : totals) total->settle();
    k.if_(is_last && k.local_id(0) == 0U, [&] {
      for (const auto& total : totals) total->write_result();
    });
  });
}

}  // namespace kiln::detail::algo
