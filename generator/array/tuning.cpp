// The search spaces of array statements.
#include <kiln/array/assignment.hpp>
#include <kiln/array/indexing.hpp>

#include "algo/tuning.hpp"
#include "array/policy.hpp"

namespace kiln::detail::algo {
namespace {

using lazy::ElementwiseForm;

auto statement_space(const Queue& queue, ElementwiseForm form, const Values& groups, const Values& bytes,
                     const Values& runs) {
  const lazy::ElementwisePolicy usual = default_elementwise_policy(queue.device(), form);
  return search_space(param<"group">(with_default(usual.group, groups)),
                      param<"bytes">(with_default(usual.bytes, bytes)),
                      param<"runs">(with_default(usual.runs, runs)));
}

}  // namespace

TuneResult tune_elementwise(const TuningRequest& request) {
  const Queue& queue = request.queue;
  const Array<float> x(queue, tabulate(request.shape[0], test_value)), y(queue, x.size(), 1.0F);
  Array<float> z(queue, x.size(), -1.0F);
  const Values bytes = is_cpu(queue) ? Values{16, 32, 64} : Values{8, 16};
  return request.search(statement_space(queue, ElementwiseForm::contiguous, {64, 128, 256}, bytes, {1, 2, 4}),
                        {ending_with(z, [](std::size_t i) { return 2 * test_value(i) + 1; })},
                        [&] { z = 2.0F * x + y; });
}

TuneResult tune_stencil(const TuningRequest& request) {
  const Queue& queue = request.queue;
  const std::size_t size = request.shape[0], rows = rows_for(size), columns = size / rows;
  const Array<float> x(queue, tabulate(size, test_value));
  Array<float> z(queue, size, -1.0F);
  const auto beside = [&](int down, int right) {
    return neighbour(view(x, {rows, columns}), {down, right}, clamped_edges);
  };
  const auto wanted = [&](std::size_t i) {
    return test_value(i < columns ? i : i - columns) + test_value(i + columns < size ? i + columns : i) +
           test_value(i % columns == 0 ? i : i - 1) + test_value((i + 1) % columns == 0 ? i : i + 1);
  };
  const Values groups = is_cpu(queue) ? Values{128} : Values{64, 128, 256};
  return request.search(
      statement_space(queue, ElementwiseForm::indexed, groups, {}, {1, 2, 4, 8}), {ending_with(z, wanted)},
      [&] { view(z, {rows, columns}) = beside(-1, 0) + beside(1, 0) + beside(0, -1) + beside(0, 1); });
}

TuneResult tune_transpose(const TuningRequest& request) {
  const Queue& queue = request.queue;
  const std::size_t size = request.shape[0], rows = rows_for(size), columns = size / rows;
  const Array<float> x(queue, tabulate(size, test_value));
  Array<float> z(queue, size, -1.0F);
  constexpr ElementwiseForm form = ElementwiseForm::transposed;
  return request.search(
      is_cpu(queue) ? statement_space(queue, form, {1, 64}, {128, 256, 512}, {1, 4})
                    : statement_space(queue, form, {128, 256}, {128, 256}, {4, 8, 16}),
      {ending_with(z, [&](std::size_t i) { return test_value(i % columns * rows + i / columns); })},
      [&] { view(z, {rows, columns}) = view(x, {columns, rows}).transposed(); });
}

}  // namespace kiln::detail::algo
