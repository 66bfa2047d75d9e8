#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/sort.hpp>

#include <cstdint>
#include <functional>

#include "algo/settings.hpp"
#include "algo/sort_policy.hpp"
#include "cli/array_search.hpp"

namespace kiln::cli {
namespace {

namespace sorting = detail::sorting;
using detail::algo::Tunable;

/// `work` is a user's call, which takes each configuration as it would a record's.
template <class Space>
TuneResult search_primitive(const Queue& queue, Tunable algorithm, const Space& space,
                            const TuneOptions& options, const Expected& expected, std::size_t scratch_bytes,
                            FunctionRef<void()> work) {
  return search_in_process(queue, space, options, expected, scratch_bytes, [&](const Configuration& c) {
    pin(queue, algorithm, c);
    work();
  });
}

/// Those from `begin` up to `end` sum to `level_at(end) - level_at(begin)`, in any order.
Array<float> level_steps(const Queue& queue, std::size_t size) {
  return {queue, tabulated(0, size, [](std::size_t i) { return level_at(i + 1) - level_at(i); })};
}

Values group_sizes(const Queue& queue) { return is_cpu(queue) ? Values{1} : Values{256, 128}; }
Values groups_per_unit(const Queue& queue) {
  return is_cpu(queue) ? Values{16, 4, 64} : Values{8, 4, 16, 32};
}

auto sweep_space(const Queue& queue) {
  return search_space(param<"group">(group_sizes(queue)),
                      param<"bytes">(is_cpu(queue) ? Values{1024, 512, 2048} : Values{64, 128}),
                      param<"groups_per_unit">(groups_per_unit(queue)));
}

TuneResult search_reduce(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const Array<float> x = level_steps(queue, size);
  Array<float> total(queue, 1, -1.0F);
  return search_primitive(queue, Tunable::reduce, sweep_space(queue), options,
                          Expected(total, std::vector{level_at(size)}), 0, [&] { sum(x, total); });
}

template <Tunable Along>
TuneResult search_axis(const Queue& queue, std::size_t size, const TuneOptions& options) {
  constexpr bool is_rows = Along == Tunable::rows;
  const std::size_t rows = rows_for(size), columns = size / rows;
  const std::vector<float> levels = tabulated(0, size, level_at);
  std::vector<float> sums(is_rows ? rows : columns);
  for (std::size_t i = 0; i < size; ++i) sums[is_rows ? i / columns : i % columns] += levels[i];
  const Array<float> x(queue, levels);
  Array<float> totals(queue, sums.size(), -1.0F);
  const auto space = search_space(param<"group">(group_sizes(queue)),
                                  param<"loads">(is_rows ? Values{8, 4, 16, 32} : Values{4, 2, 8, 16}),
                                  param<"groups_per_unit">(groups_per_unit(queue)));
  // A part has 32 elements or more, and one total of 4 bytes.
  return search_primitive(queue, Along, space, options, Expected(totals, sums), size / 4,
                          [&] { sum(x, totals, axis(is_rows ? 1 : 0, {rows, columns})); });
}

TuneResult search_histogram(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const std::vector<float> levels = tabulated(0, size, level_at);
  std::vector<std::uint32_t> wanted(64);
  for (const float level : levels) ++wanted[static_cast<std::size_t>(level)];
  const Array<float> x(queue, levels);
  Array<std::uint32_t> counts(queue, wanted.size());
  return search_primitive(queue, Tunable::histogram, sweep_space(queue), options, Expected(counts, wanted), 0,
                          [&] { histogram(x, counts, 0, 64); });
}

auto scan_space(const Queue& queue, const Values& bytes_in_one_pass) {
  const bool may_wait = queue.target().ptx >= 70;
  return search_space(param<"group">(group_sizes(queue)),
                      param<"bytes">(may_wait ? bytes_in_one_pass : Values{32, 16, 64}),
                      param<"groups_per_unit">(may_wait ? Values{0} : Values{1, 2, 4}),
                      param<"pause">(may_wait ? Values{0, 200, 600} : Values{0}));
}

TuneResult search_scan(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const Array<float> x = level_steps(queue, size);
  Array<float> scanned(queue, size, -1.0F);
  return search_primitive(queue, Tunable::scan, scan_space(queue, {128, 64, 256}), options,
                          ending_with(scanned, [](std::size_t i) { return level_at(i + 1); }), size / 64,
                          [&] { inclusive_scan(x, scanned); });
}

TuneResult search_copy_if(const Queue& queue, std::size_t size, const TuneOptions& options) {
  constexpr auto is_low = [](const auto& level) { return level < 32; };
  std::vector<float> levels = tabulated(0, size, level_at);
  const Array<float> x(queue, levels);
  std::erase_if(levels, std::not_fn(is_low));
  Array<float> chosen(queue, levels.size(), -1.0F);
  Array<std::size_t> count(queue, 1);
  return search_primitive(queue, Tunable::copy_if, scan_space(queue, {128, 64, 32}), options,
                          ending_with(chosen, [&](std::size_t i) { return levels[i]; }), size / 64,
                          [&] { kiln::copy_if(x, chosen, is_low, count); });
}

/// Sorts distinct keys that are spread over all 32 bits.
template <class Space, class Order>
TuneResult search_sorting(const Queue& queue, Tunable algorithm, const Space& space, std::size_t size,
                          const TuneOptions& options, const Order& order) {
  const auto mask = static_cast<std::uint32_t>(size - 1);
  const std::uint32_t spread = ~std::uint32_t{0} / (mask + 1) + 1;
  const auto key_of = [&](std::size_t rank) {
    return static_cast<std::uint32_t>(rank * spread + (rank * 2654435761U >> 16U) % spread);
  };
  // Multiplying by an odd number permutes the ranks and mixes their digits, and so does the shift.
  const auto shuffled = [&](std::size_t i) {
    std::size_t rank = i * 2654435761U & mask;
    rank = (rank ^ rank >> 7U) * 2246822519U & mask;
    return key_of(rank ^ rank >> 9U);
  };
  Array<std::uint32_t> keys(queue, tabulated(0, size, shuffled));
  return search_primitive(queue, algorithm, space, options, ending_with(keys, key_of),
                          6 * size + (std::size_t{16} << 20U), [&] { sort(keys, order); });
}

TuneResult search_radix_sort(const Queue& queue, std::size_t size, const TuneOptions& options) {
  using sorting::RadixForm;
  const sorting::RadixPolicy usual =
      sorting::default_radix_policy(queue.target(), size, sizeof(std::uint32_t));
  const bool is_serial = usual.form == RadixForm::serial;
  const bool sweeps = usual.form == RadixForm::one_sweep;
  const Values items =
      led_by(usual.items, is_serial ? Values{28, 56, 112, 240, 368} : Values{8, 16, 24, 32, 36});
  const auto space =
      search_space(param<"form">(Values{static_cast<int>(usual.form)}),
                   param<"group">(usual.group == 256 ? Values{256, 384} : Values{usual.group}),
                   param<"items">(items), param<"window">(sweeps ? Values{4, 8} : Values{usual.window}),
                   param<"ballots">(Values{usual.ballots ? 1 : 0}));
  return search_sorting(queue, Tunable::radix_sort, space, size, options, SortOrder::ascending);
}

TuneResult search_merge_sort(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const Target target = queue.target();
  const sorting::MergePolicy usual = sorting::default_merge_policy(target, {sizeof(std::uint32_t)});
  const bool is_alone = usual.group == 1;
  const auto space =
      search_space(
          param<"group">(led_by(usual.group, is_alone ? Values{} : Values{64, 128, 256})),
          param<"items">(led_by(usual.items, is_alone ? Values{256, 512, 1024} : Values{4, 8, 16, 32})),
          param<"staged">(Values{usual.staged ? 1 : 0}))
          .where<"group", "items">([=](int group, int items) {
            return sorting::fits(sorting::MergePolicy{group, items, usual.staged}, target,
                                 {sizeof(std::uint32_t)});
          });
  return search_sorting(queue, Tunable::merge_sort, space, size, options, std::less<>());
}

}  // namespace

std::vector<AlgorithmSearch> primitive_searches(std::size_t size) {
  return {search_at(size, "reduce", record_name(Tunable::reduce), search_reduce),
          search_at(size, "rows", record_name(Tunable::rows), search_axis<Tunable::rows>),
          search_at(size, "columns", record_name(Tunable::columns), search_axis<Tunable::columns>),
          search_at(size, "histogram", record_name(Tunable::histogram), search_histogram),
          search_at(size, "scan", record_name(Tunable::scan), search_scan),
          search_at(size, "copy_if", record_name(Tunable::copy_if), search_copy_if),
          search_at(size, "sort", record_name(Tunable::radix_sort), search_radix_sort),
          search_at(size, "merge_sort", record_name(Tunable::merge_sort), search_merge_sort)};
}

}  // namespace kiln::cli
