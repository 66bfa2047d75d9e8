// Reductions and scans of each run of equal keys.
#pragma once

#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/pairs.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/scan/neighbours.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln {
namespace detail::algo {

template <class T, Input Keys, Input Values, class Op>
void scan_runs(const Keys& keys, const Values& values, const Region& out, const T* initial, const Op& op) {
  require_pairs("a scan by key", keys.size(), values.size());
  require_size("the output of a scan by key", out.size(), values.size());
  if (out.size() == 0) return;
  Call call(values.queue(), "scan_by_key");
  const auto key = call.input(keys);
  algo::scan_into(call, values, out, initial, op, [&](const auto& spec) {
    const bool is_exclusive = initial != nullptr;
    const auto last = is_exclusive ? call.value(out.size() - 1, "last") : ValueSlot<std::size_t>();
    const auto is_edge = [&](const At& at) {
      return is_exclusive ? ends_run(key, at, last) : begins_run(key, at);
    };
    algo::scan_each_segment(call, out.size(), is_edge, spec);
  });
}

template <class Key, class T, Input Keys, Input Values, class Op>
void reduce_runs(const Keys& keys, const Values& values, const Region& out_keys, const Region& out_values,
                 const Op& op, const Region& count) {
  static_assert(OperatorOn<Op, T>,
                "kiln: an operator takes two Val<T>, as in [](auto a, auto b) { return a * b; }");
  const std::size_t size = keys.size();
  require_pairs("reduce_by_key", size, values.size());
  require_pair_outputs("reduce_by_key", out_keys, out_values);
  if (size == 0) return count.fill_with_zeros();
  Call call(values.queue(), "reduce_by_key");
  using Total = Accumulator<T, Op>;
  const auto key = call.input(keys);
  const auto load = input_as<Total>(call, values);
  const StagedOutput key_target(call, out_keys, Reach::anywhere), target(call, out_values, Reach::anywhere);
  key_target.prepare();
  target.prepare();
  const auto key_slot = call.write<Key>(key_target.region(), Reach::anywhere, "out_keys");
  const auto slot = call.write<T>(target.region(), Reach::anywhere);
  const StagedOutput count_target(call, count, Reach::anywhere);
  const auto count_slot = call.write<std::size_t>(count_target.region(), Reach::anywhere, "runs_found");
  const auto last = call.value(size - 1, "last");
  ScanInput source;
  if constexpr (DeviceElements<Values>) source.array = &region_of(values);

  const auto count_in = [&]<class Marks>(Marks /*zero*/) {
    using Element = Marked<Total, Marks>;
    const auto room = call.value(static_cast<Marks>(size < out_keys.size() ? size : out_keys.size()), "room");
    const auto marked = [&](const At& at) {
      const Val<Total> value = load(at);
      const auto begins = cast<Marks>(begins_run(key, at));
      return Val<Element>(value, begins * begins_segment | cast<Marks>(ends_run(key, at, last)));
    };
    const auto emit = [&](const At& at, const Val<Element>& prefix) {
      Builder& k = at.builder();
      const Frame& frame = at.frame();
      const Val<Key> own = key(at);
      const auto rank = k.var(prefix[&Element::marks] / begins_segment - 1U, "rank");
      k.if_((prefix[&Element::marks] & 1U) != 0U && rank < frame.value(room), [&] {
        frame.write(key_slot)[rank] = own;
        frame.write(slot)[rank] = result_of<T>(k, prefix[&Element::value]);
      });
      if (at.lane + 1 == at.run.width())
        k.if_(at.index() == frame.value(last), [&] { frame.write(count_slot)[0] = rank + 1U; });
    };
    scan_marked<Total, Marks>(call, size, {Combine<Total>(op), true}, marked, emit, nullptr, source);
  };
  size >> 31U == 0 ? count_in(std::uint32_t{}) : count_in(std::uint64_t{});
  key_target.commit();
  target.commit();
  count_target.commit();
}

}  // namespace detail::algo

/// Combines the values of each run of equal, neighbouring keys, in order and in the type of `out_values`.
/// Writes a key and a result for each run, and returns their number. Throws if the outputs cannot hold them.
/// With no operator it sums as `sum` does, so an integer that does not fit is a `KernelError`.
template <Input Keys, Input Values, Output OutKeys, Output OutValues, class Op = detail::algo::Summing>
  requires(!std::convertible_to<Op&, Slice<std::size_t>>)
std::size_t reduce_by_key(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                          const Op& op = {}) {
  using namespace detail::algo;
  const auto runs = read_result<std::size_t>(values.queue(), [&](const detail::Region& count) {
    reduce_runs<ElementOf<OutKeys>, ElementOf<OutValues>>(keys, values, region_of(out_keys),
                                                          region_of(out_values), op, count);
  });
  require_room("reduce_by_key", runs, out_keys.size());
  return runs;
}

/// The same without waiting. The one element of `count` gets the number of runs, and the outputs as many as
/// fit.
template <Input Keys, Input Values, Output OutKeys, Output OutValues, class Op,
          std::convertible_to<Slice<std::size_t>> Count>
void reduce_by_key(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                   const Op& op, Count&& count) {
  using namespace detail::algo;
  reduce_runs<ElementOf<OutKeys>, ElementOf<OutValues>>(keys, values, region_of(out_keys),
                                                        region_of(out_values), op,
                                                        count_region("the count of reduce_by_key", count));
}

/// Sums each run, without waiting.
template <Input Keys, Input Values, Output OutKeys, Output OutValues,
          std::convertible_to<Slice<std::size_t>> Count>
void reduce_by_key(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                   Count&& count) {
  kiln::reduce_by_key(keys, values, out_keys, out_values, detail::algo::Summing(), count);
}

/// An `inclusive_scan` of the values that starts again with each run of equal, neighbouring keys.
template <Input Keys, Input Values, Output Out, class Op = Plus>
void inclusive_scan_by_key(const Keys& keys, const Values& values, Out&& out, const Op& op = {}) {
  detail::algo::scan_runs<detail::algo::ElementOf<Out>>(keys, values, region_of(out), nullptr, op);
}

/// An `exclusive_scan` of the values that starts again from `initial` with each run.
template <Input Keys, Input Values, Output Out, class Op = Plus>
void exclusive_scan_by_key(const Keys& keys, const Values& values, Out&& out,
                           const detail::algo::InitialFor<Out>& initial = {}, const Op& op = {}) {
  const detail::algo::ElementOf<Out>& first = initial;
  detail::algo::scan_runs(keys, values, region_of(out), &first, op);
}

}  // namespace kiln
