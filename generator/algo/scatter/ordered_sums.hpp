// The repeatable form of `scatter_add`, which sorts the values by index and sums each run as a tree.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/algo/scatter.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/algo/sort.hpp>
#include <kiln/lang/cast.hpp>

#include <cstddef>

#include "algo/scatter/scatter.hpp"
#include "algo/sort/column.hpp"

namespace kiln::detail::algo {

/// Values with their indices, in scratch memory. A bad index is stored as the output's size.
struct IndexedValues {
  IndexedValues(const Queue& queue, std::size_t size, std::size_t index_bytes, std::size_t value_bytes)
      : indices(scratch_region(queue, size, index_bytes)), values(scratch_region(queue, size, value_bytes)) {}

  Region indices;
  Region values;
};

/// Each work-item takes a chunk of the sorted `pairs`, and adds its runs to the output. The last run may go
/// on in the next chunk, so its sum is returned instead, unless there is one chunk. Thus no two work-items
/// write the same element.
template <class Part>
IndexedValues add_runs(const IndexedValues& pairs, const Region& output) {
  using Sum = PartSum<Part>;
  using sorting::ColumnArgument;
  constexpr std::size_t chunk = 32;
  const std::size_t parts = output.element_bytes() / sizeof(Part);
  const std::size_t chunks = divide_up(pairs.indices.size(), chunk);
  Call call(pairs.indices.queue(), "scatter_runs");
  IndexedValues rest(call.queue(), chunks, pairs.indices.element_bytes(), pairs.values.element_bytes());
  const Region values = pairs.values.reinterpreted(sizeof(Sum));
  const Region rest_values = rest.values.reinterpreted(sizeof(Sum));
  const Region out_parts = output.reinterpreted(sizeof(Part));
  const ColumnArgument at(call, &pairs.indices, ColumnArgument::Use::read, "indices");
  const ColumnArgument rest_at(call, &rest.indices, ColumnArgument::Use::write, "rest_indices");
  const auto in = call.read<Sum>(values, Reach::anywhere, "values");
  const auto rest_slot = call.write<Sum>(rest_values, Reach::anywhere, "rest");
  const auto out = call.write<Part>(out_parts, Reach::anywhere);
  call.key(parts);
  for_each_index(call, chunks, [&](Frame& frame, const Val<std::size_t>& item) {
    Builder& k = frame.builder();
    const Val<std::size_t> size = frame.read(in).size() / parts;
    auto index = k.var(at.source(frame).load(item * chunk).number(), "index");
    auto sums = tabulate(parts, [&](std::size_t /*part*/) { return k.var(Sum{0}, "sum"); });
    const auto end_run = [&] {
      k.if_(index < frame.write(out).size() / parts, [&] {
        for (std::size_t p = 0; p < parts; ++p) {
          Val<Part>& element = frame.write(out)[index * parts + p];
          element = cast<Part>(cast<Sum>(element) + sums[p]);
        }
      });
    };
    for (auto i : k.range(item * chunk, kiln::min(item * chunk + chunk, size))) {
      const auto next = k.var(at.source(frame).load(i).number(), "next");
      k.if_(next != index, [&] {
        end_run();
        index = next;
        for (Val<Sum>& sum : sums) sum = Sum{0};
      });
      for (std::size_t p = 0; p < parts; ++p) sums[p] += frame.read(in)[i * parts + p];
    }
    k.if_(size <= chunk, end_run).else_([&] {
      rest_at.target(frame).store(item, sorting::bits_of_number(index));
      for (std::size_t p = 0; p < parts; ++p) frame.write(rest_slot)[item * parts + p] = sums[p];
    });
  });
  return rest;
}

/// Needs no atomic operations, and reads all inputs before it writes the output.
template <class Part>
void add_in_order(const Scattering& scattering, FunctionRef<Parts<PartSum<Part>>(const At&)> load) {
  using Sum = PartSum<Part>;
  using sorting::ColumnArgument;
  const std::size_t parts = scattering.out.element_bytes() / sizeof(Part);
  Call call = scattering.call.renamed("scatter_pairs");
  IndexedValues pairs(call.queue(), scattering.size, sorting::bytes_to_hold(scattering.out.size()),
                      parts * sizeof(Sum));
  const Region values = pairs.values.reinterpreted(sizeof(Sum));
  const ColumnArgument indices_out(call, &pairs.indices, ColumnArgument::Use::write, "indices");
  const auto values_out = call.write<Sum>(values, Reach::anywhere, "values");
  const auto length = call.value(scattering.out.size(), "length");
  for_each_index(call, scattering.size, [&](Frame& frame, const Val<std::size_t>& i) {
    Run run(frame, i, 1);
    const Parts<Sum> value = load(At{run});
    for (std::size_t p = 0; p < parts; ++p) frame.write(values_out)[i * parts + p] = value[p];
    auto index = frame.builder().var(frame.value(length), "key");
    if_in_bounds(frame.builder(), scattering.where(At{run}), frame.value(length),
                 [&](const Val<std::size_t>& given) { index = given; });
    indices_out.target(frame).store(i, sorting::bits_of_number(index));
  });
  sorting::radix_sort(pairs.indices, &pairs.values, sorting::KeyKind::unsigned_integer, SortOrder::ascending);
  do {
    pairs = add_runs<Part>(pairs, scattering.out);
  } while (pairs.indices.size() > 1);
}

}  // namespace kiln::detail::algo
