// Reductions of each segment of an input, given where the segments start.
#pragma once

#include <kiln/algo/index_input.hpp>
#include <kiln/algo/scan/segmented.hpp>

#include <cstddef>

namespace kiln {
namespace detail::algo {

/// Throws unless there is one more start than there are results.
void require_starts(std::size_t starts, std::size_t results);

}  // namespace detail::algo

/// `out[s]` becomes `initial` and the values from `starts[s]` up to `starts[s + 1]`, combined in order by an
/// associative operator, in the type of `out`. If the starts fall, or pass the end of the values, the queue's
/// next wait throws a `KernelError`.
template <Input Values, Input Starts, Output Out, class Op>
void segmented_reduce(const Values& values, const Starts& starts, Out&& out,
                      const detail::algo::InitialFor<Out>& initial, const Op& op) {
  using namespace detail::algo;
  using T = ElementOf<Out>;
  using Total = Accumulator<T, Op>;
  static_assert(OperatorOn<Op, T>,
                "kiln: an operator takes two Val<T>, as in [](auto a, auto b) { return a * b; }");
  require_starts(starts.size(), out.size());
  if (out.size() == 0) return;
  Call call(values.queue(), "segmented_reduce");
  const auto load = input_as<Total>(call, values);
  const auto start = input_of_indices(call, starts);
  const StagedOutput destination(call, region_of(out), Reach::anywhere);
  const ArraySlot<T> slot = call.write<T>(destination.region(), Reach::anywhere);
  const auto store = [&](Frame& frame, const Val<std::size_t>& segment, const Val<Total>& total) {
    frame.write(slot)[segment] = result_of<T>(frame.builder(), total);
  };
  const auto first = accumulator_of<Total, T>(initial);
  call.fit_groups([&] {
    SegmentedReduction<Total>(call, values.size(), out.size(), load, start, first, Combine<Total>(op), store)
        .run();
  });
  destination.commit();
}

/// `out[s]` becomes the sum of the values from `starts[s]` up to `starts[s + 1]`, or 0 if there are none.
/// If an integer of `out` cannot hold its sum, the queue's next wait throws.
template <Input Values, Input Starts, Output Out>
void segmented_sum(const Values& values, const Starts& starts, Out&& out) {
  kiln::segmented_reduce(values, starts, out, {}, detail::algo::Summing());
}

}  // namespace kiln
