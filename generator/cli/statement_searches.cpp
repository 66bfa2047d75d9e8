#include <kiln/array/assignment.hpp>
#include <kiln/array/indexing.hpp>

#include "algo/workspace.hpp"
#include "cli/array_search.hpp"

namespace kiln::cli {
namespace {

namespace algo = detail::algo;
using algo::ElementwiseForm;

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

}  // namespace

std::vector<AlgorithmSearch> statement_searches(std::size_t size) {
  return {search_at(size, "elementwise", record_name(ElementwiseForm::contiguous), search_elementwise),
          search_at(size, "stencil", record_name(ElementwiseForm::indexed), search_stencil),
          search_at(size, "transpose", record_name(ElementwiseForm::transposed), search_transpose)};
}

}  // namespace kiln::cli
