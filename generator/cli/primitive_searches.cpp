// Each search rehearses an algorithm's own host code under each policy, on 32-bit elements.
#include "cli/algorithm_searches.hpp"

#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/array/assignment.hpp>
#include <kiln/array/indexing.hpp>

#include <bit>
#include <cstdint>

#include "algo/sort.hpp"
#include "algo/workspace.hpp"
#include "cli/policy_search.hpp"

namespace kiln::cli {
namespace {

namespace algo = detail::algo;
namespace sorting = detail::sorting;
using algo::ElementwiseForm;

Values led_by(int first, Values others) {
  std::erase(others, first);
  others.insert(others.begin(), first);
  return others;
}

/// Small integers in no order, so that any sum of a few is exact.
float level_at(std::size_t i) { return static_cast<float>(i * 2654435761U >> 20U & 63U); }

template <class F>
auto tabulated(std::size_t begin, std::size_t end, const F& value_at) {
  std::vector<decltype(value_at(begin))> values(end - begin);
  auto* next = values.data();
  for (std::size_t i = begin; i < end; ++i) *next++ = value_at(i);
  return values;
}

/// Reading back all of a large output would take longer than the trial, so its end stands for it.
template <class T, class F>
Expected ending_with(const Array<T>& output, const F& value_at) {
  const std::size_t begin = output.size() - std::min<std::size_t>(output.size(), 1U << 20U);
  return {output.slice(begin, output.size()), tabulated(begin, output.size(), value_at)};
}

template <class Space>
TuneResult search_in_process(const Queue& queue, const Space& space, TuneOptions options,
                             const Expected& expected, std::size_t scratch_bytes,
                             algo::FunctionRef<void(const Configuration&)> work) {
  options.expected = {expected};
  options.isolation = Isolation::none;  // Every policy is safe, and each worker would copy the arrays.
  options.resume = false;
  return search_policies(queue, space, options, scratch_bytes + (std::size_t{1} << 20U), work);
}

TuneResult search_statement(const Queue& queue, ElementwiseForm form, const Values& groups,
                            const Values& bytes, const Values& runs, const TuneOptions& options,
                            const Expected& expected, const Assignment& statement) {
  const algo::ElementwisePolicy usual = algo::default_elementwise_policy(queue.device(), form);
  const auto space =
      search_space(param<"group">(led_by(usual.group, groups)), param<"bytes">(led_by(usual.bytes, bytes)),
                   param<"runs">(led_by(usual.runs, runs)));
  return search_in_process(queue, space, options, expected, 0, [&](const Configuration& c) {
    algo::workspace_of(queue).elementwise.pin(form, {c["group"], c["bytes"], c["runs"]});
    detail::lazy::run(statement);
  });
}

TuneResult search_elementwise(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const Array<float> x(queue, tabulated(0, size, level_at)), y(queue, size, 1.0F);
  Array<float> z(queue, size, -1.0F);
  return search_statement(queue, ElementwiseForm::contiguous, {64, 128, 256},
                          is_cpu(queue) ? Values{16, 32, 64} : Values{8, 16}, {1, 2, 4}, options,
                          ending_with(z, [](std::size_t i) { return 2 * level_at(i) + 1; }),
                          assign(z, 2.0F * x + y));
}

std::size_t rows_for(std::size_t size) { return std::size_t{1} << (std::countr_zero(size) / 2); }

TuneResult search_stencil(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const std::size_t rows = rows_for(size), columns = size / rows;
  const Array<float> x(queue, tabulated(0, size, level_at));
  Array<float> z(queue, size, -1.0F);
  const auto near = [&](int down, int right) {
    return neighbour(view(x, {rows, columns}), {down, right}, clamped_edges);
  };
  const auto wanted = [&](std::size_t i) {
    return level_at(i < columns ? i : i - columns) + level_at(i + columns < size ? i + columns : i) +
           level_at(i % columns == 0 ? i : i - 1) + level_at((i + 1) % columns == 0 ? i : i + 1);
  };
  return search_statement(
      queue, ElementwiseForm::indexed, is_cpu(queue) ? Values{128} : Values{64, 128, 256}, {}, {1, 2, 4, 8},
      options, ending_with(z, wanted),
      assign(view(z, {rows, columns}), near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1)));
}

TuneResult search_transpose(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const std::size_t rows = rows_for(size), columns = size / rows;
  const Array<float> x(queue, tabulated(0, size, level_at));
  Array<float> z(queue, size, -1.0F);
  return search_statement(
      queue, ElementwiseForm::transposed, is_cpu(queue) ? Values{1, 64} : Values{128, 256},
      is_cpu(queue) ? Values{128, 256, 512} : Values{128, 256},
      is_cpu(queue) ? Values{1, 4} : Values{4, 8, 16}, options,
      ending_with(z, [&](std::size_t i) { return level_at(i % columns * rows + i / columns); }),
      assign(view(z, {rows, columns}), view(x, {columns, rows}).transposed()));
}

/// The first `n` of these sum to `level_at(n)`, in any order.
Array<float> level_steps(const Queue& queue, std::size_t size) {
  return {queue, tabulated(0, size, [](std::size_t i) { return level_at(i + 1) - level_at(i); })};
}

TuneResult search_reduce(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const Array<float> x = level_steps(queue, size);
  Array<float> total(queue, 1, -1.0F);
  const bool alone = is_cpu(queue);
  const auto space = search_space(param<"group">(alone ? Values{1} : Values{256, 128}),
                                  param<"bytes">(alone ? Values{1024, 512, 2048} : Values{64, 128}),
                                  param<"groups_per_unit">(alone ? Values{16, 4, 64} : Values{8, 4, 16, 32}));
  return search_in_process(
      queue, space, options, Expected(total, std::vector{level_at(size)}), 0, [&](const Configuration& c) {
        pin_policy(queue, algo::ReducePolicy{c["group"], c["bytes"], c["groups_per_unit"]});
        sum(x, total);
      });
}

TuneResult search_scan(const Queue& queue, std::size_t size, const TuneOptions& options) {
  const Array<float> x = level_steps(queue, size);
  Array<float> scanned(queue, size, -1.0F);
  const bool may_wait = queue.target().ptx >= 70;
  const auto space = search_space(param<"group">(is_cpu(queue) ? Values{1} : Values{256, 128}),
                                  param<"bytes">(may_wait ? Values{128, 64, 256} : Values{32, 16, 64}),
                                  param<"groups_per_unit">(may_wait ? Values{0} : Values{1, 2, 4}),
                                  param<"pause">(may_wait ? Values{0, 200, 600} : Values{0}));
  return search_in_process(
      queue, space, options, ending_with(scanned, [](std::size_t i) { return level_at(i + 1); }), size / 64,
      [&](const Configuration& c) {
        pin_policy(queue, algo::ScanPolicy{c["group"], c["bytes"], c["groups_per_unit"], c["pause"]});
        inclusive_scan(x, scanned);
      });
}

TuneResult search_sort(const Queue& queue, std::size_t size, const TuneOptions& options) {
  using sorting::RadixForm;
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
  const Array<std::uint32_t> keys(queue, tabulated(0, size, shuffled));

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
  return search_in_process(queue, space, options, ending_with(keys, key_of),
                           6 * size + (std::size_t{16} << 20U), [&](const Configuration& c) {
                             sorting::radix_sort(
                                 {&region_of(keys), nullptr}, sorting::KeyKind::unsigned_integer,
                                 SortOrder::ascending,
                                 {usual.form, c["group"], c["items"], c["window"], usual.ballots});
                           });
}

}  // namespace

std::vector<AlgorithmSearch> array_searches(std::size_t size) {
  const auto search = [=](std::string_view name, std::string_view record, auto* run) -> AlgorithmSearch {
    return {name, std::string(record), {size}, [=](const Queue& queue, const TuneOptions& options) {
              return run(queue, size, options);
            }};
  };
  return {search("elementwise", record_name(ElementwiseForm::contiguous), search_elementwise),
          search("stencil", record_name(ElementwiseForm::indexed), search_stencil),
          search("transpose", record_name(ElementwiseForm::transposed), search_transpose),
          search("reduce", "reduce", search_reduce),
          search("scan", "scan", search_scan),
          search("sort", sorting::radix_record_name, search_sort)};
}

}  // namespace kiln::cli
