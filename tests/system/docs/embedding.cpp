#include <CL/cl.h>
#include <doctest/doctest.h>

#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>
#include <span>
#include <vector>

namespace {

constexpr auto clip = kiln::kernel("clip", [](kiln::Builder& k, kiln::Span<float> x, kiln::Val<float> limit) {
  auto i = k.global_id(0);
  k.if_(i < x.size(), [&] { x[i] = clamp(x[i], -limit, limit); });
});

class Clipper {
 public:
  explicit Clipper(cl_command_queue queue) : queue_(kiln::Queue::adopt(queue)), clip_(queue_.compile(clip)) {}

  /// Runs after the events, and returns one that the caller must release.
  [[nodiscard]] cl_event run(cl_mem x, std::size_t n, float limit, std::span<const cl_event> after) const {
    auto elements = kiln::Array<float>::adopt(queue_, x, n);
    queue_.depend_on(after);
    clip_(kiln::grid(n).local(64), elements, limit);
    return queue_.marker().release();
  }

 private:
  kiln::Queue queue_;
  kiln::Compiled<kiln::Span<float>, kiln::Val<float>> clip_;
};

}  // namespace

TEST_CASE("the embedded kernel works on the caller's handles, between the caller's events") {
  const kiln::Queue callers;
  const kiln::Array<float> data(callers, {-5, 1, 5, 9});
  const Clipper clipper(callers.native());
  const kiln::Event gate(clCreateUserEvent(callers.native_context(), nullptr));

  const kiln::Event done(clipper.run(data.native(), 3, 2, std::vector{gate.native()}));
  CHECK(!done.done());
  REQUIRE(clSetUserEventStatus(gate.native(), CL_COMPLETE) == CL_SUCCESS);
  done.wait();
  CHECK(data.to_vector() == std::vector<float>{-2, 1, 2, 9});
  CHECK_THROWS_WITH_AS(static_cast<void>(clipper.run(data.native(), 5, 2, {})),
                       doctest::Contains("5 elements"), kiln::UsageError);
}
