// One queue and the same buffers pass through Boost.Compute, a Kiln kernel and CLBlast, with no copy.
#define CL_TARGET_OPENCL_VERSION 120

#include <kiln/kiln.hpp>

#include <clblast.h>
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/container/vector.hpp>

#include <cstdio>

namespace compute = boost::compute;
using namespace kiln;

constexpr auto add_squares =
    kernel("add_squares", {"y", "x"}, [](Builder& k, Span<float> y, Span<const float> x) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] += x[i] * x[i]; });
    });

int main() {
  constexpr std::size_t n = 1000;

  // Boost.Compute owns the context, the queue and the buffers.
  const compute::device device(default_device().native());
  const compute::context context(device);
  compute::command_queue commands(context, device);
  compute::vector<float> x(n, context), y(n, context);
  compute::iota(x.begin(), x.end(), 0.0f, commands);
  compute::fill(y.begin(), y.end(), 1.0f, commands);

  // Kiln takes references of its own to them.
  const Queue queue = Queue::adopt(commands.get());
  const auto kiln_x = Array<float>::adopt(queue, x.get_buffer().get(), n);
  auto kiln_y = Array<float>::adopt(queue, y.get_buffer().get(), n);
  queue.launch(add_squares, grid(n).local(64), kiln_y, kiln_x);

  // CLBlast takes the raw handles, and its event comes back to Kiln.
  cl_command_queue raw = queue.native();
  cl_event added = nullptr;
  if (clblast::Axpy(n, 2.0f, kiln_x.native(), 0, 1, kiln_y.native(), 0, 1, &raw, &added) !=
      clblast::StatusCode::kSuccess)
    return 1;
  Event(added).wait();

  const auto result = kiln_y.map();
  for (std::size_t i = 0; i < n; ++i) {
    if (result[i] != static_cast<float>((i + 1) * (i + 1))) return 1;
  }
  std::printf("1 + x * x + 2 * x is %g at x = %zu\n", result[n - 1], n - 1);
}
