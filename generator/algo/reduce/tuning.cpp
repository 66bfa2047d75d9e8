// The search spaces of reductions and histograms.
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/reduce.hpp>

#include "algo/tuning.hpp"

namespace kiln::detail::algo {
namespace {

template <class Param>
auto space_with(const Queue& queue, const Param& loads) {
  return search_space(param<"group">(is_cpu(queue) ? Values{1} : Values{256, 128}), loads,
                      param<"groups_per_unit">(is_cpu(queue) ? Values{16, 4, 64} : Values{8, 4, 16, 32}));
}

auto traversal_space(const Queue& queue) {
  return space_with(queue, param<"bytes">(is_cpu(queue) ? Values{1024, 512, 2048} : Values{64, 128, 32}));
}

TuneResult tune_axis(const TuningRequest& request, bool is_rows) {
  const std::size_t size = request.shape[0], rows = rows_for(size), columns = size / rows;
  const std::vector<float> levels = tabulate(size, test_value);
  std::vector<float> sums(is_rows ? rows : columns);
  for (std::size_t i = 0; i < size; ++i) sums[is_rows ? i / columns : i % columns] += levels[i];
  const Array<float> x(request.queue, levels);
  Array<float> totals(request.queue, sums.size(), -1.0F);
  return request.search(
      space_with(request.queue, param<"loads">(is_rows ? Values{8, 4, 16, 32} : Values{4, 2, 8, 16})),
      {{totals, sums}}, [&] { sum(x, totals, axis(is_rows ? 1 : 0, {rows, columns})); });
}

}  // namespace

TuneResult tune_reduce(const TuningRequest& request) {
  const Array<float> x = test_differences(request.queue, request.shape[0]);
  Array<float> total(request.queue, 1, -1.0F);
  return request.search(traversal_space(request.queue), {{total, std::vector{test_value(x.size())}}},
                        [&] { sum(x, total); });
}

TuneResult tune_rows(const TuningRequest& request) { return tune_axis(request, true); }
TuneResult tune_columns(const TuningRequest& request) { return tune_axis(request, false); }

TuneResult tune_histogram(const TuningRequest& request) {
  const std::vector<float> levels = tabulate(request.shape[0], test_value);
  std::vector<std::uint32_t> wanted(64);
  for (const float level : levels) ++wanted[static_cast<std::size_t>(level)];
  const Array<float> x(request.queue, levels);
  Array<std::uint32_t> counts(request.queue, wanted.size());
  return request.search(traversal_space(request.queue), {{counts, wanted}},
                        [&] { histogram(x, counts, 0, 64); });
}

}  // namespace kiln::detail::algo
