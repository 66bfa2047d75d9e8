// How far the host may run ahead of a queue.

#include <CL/cl.h>

#include <thread>

#include "helpers.hpp"
#include "runtime/backlog.hpp"
#include "support/gate.hpp"
#include "support/null_driver.hpp"

namespace kiln::test {

TEST_CASE("the host runs only a bounded way ahead of the device") {
  const Queue queue;
  Array<int> a(queue, 1);
  const auto add = build_adder(queue, 1);
  add.launch(grid(1), a).wait();
  Event early;
  for (int i = 0; i < 20000; ++i) {
    if (i == 10000) early = queue.marker();
    add(grid(1), a);
  }
  CHECK(early.done());
  CHECK(a[0] == 20001);
}

TEST_CASE("the host waits for a slow queue without limit, unless that may be waiting for the host") {
  NullDriver driver;
  driver.set(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int{CL_RUNNING});
  const auto waits_on = [&](const Queue& queue) {
    const auto launch = build<>(queue, written(""));
    driver.waits = driver.launches = 0;
    for (int i = 0; i < 10000; ++i) launch(grid(1));
    CHECK(driver.launches == 10000);
    return driver.waits;
  };
  const Queue adopted = driver.queue(), own = adopted.sibling();
  CHECK(waits_on(adopted) == 0);
  CHECK(waits_on(own) == (10000 - 8192) / 64);
  CHECK(own.native() != nullptr);
  CHECK(waits_on(own) == 0);
}

TEST_CASE("the host goes on waiting for a queue that may be waiting for it, while that makes progress") {
  const Queue queue;
  std::vector<Gate> steps;
  while (steps.size() < 10) steps.emplace_back(queue);
  const std::jthread device([&] {
    for (const Gate& step : steps) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      step.open();
    }
  });
  detail::Backlog backlog({.step = 1, .markers = 2, .timeout = std::chrono::minutes(1)});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    backlog.add(detail::Reference<cl_event>(Event::adopt(steps[i].event.native()).release()), true);
    if (i >= 2) CHECK(steps[i - 2].event.done());
  }
}

TEST_CASE("PoCL's out-of-order queue is kept short, since its barriers slow down with its length") {
  const Queue owner(find_device("pocl"));
  const detail::Reference<cl_command_queue> raw(clCreateCommandQueue(
      owner.native_context(), owner.device().native(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
  const Queue queue = Queue::adopt(raw.get());
  Array<int> a(queue, 1);
  const auto add = build_adder(queue, 1);
  add.launch(grid(1), a).wait();
  Event early;
  for (int i = 0; i < 10000; ++i) {
    if (i == 9500) early = queue.marker();
    add(grid(1), a);
  }
  CHECK(early.done());

  const Gate gate(queue);
  queue.depend_on(gate.event);
  for (int i = 0; i < 100; ++i) add(grid(1), a);
  gate.open();
  CHECK(a[0] == 10101);
}

TEST_CASE("a long run of launches behind a user event does not deadlock") {
  const Queue gated, follower = gated.sibling();
  Array<int> a(gated, 1), b(follower, 1);
  const auto add_here = build_adder(gated, 1), add_there = build_adder(follower, 1);
  const Gate gate(gated);
  gated.depend_on(gate.event);
  b = a;
  for (int i = 0; i < 8200; ++i) {
    add_here(grid(1), a);
    add_there(grid(1), b);
  }
  gate.open();
  CHECK(a[0] == 8200);
  CHECK(b[0] == 8200);
}

}  // namespace kiln::test
