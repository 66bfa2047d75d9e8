#include "probe.hpp"

#include <cmath>
#include <sstream>
#include <string>

#include "support/run.hpp"

namespace kiln::test {
namespace {

void compare(std::uint64_t bits, const Probe::Expectation& expected) {
  const double got = expected.decode(bits);
  const double wanted = expected.decode(expected.bits);
  const bool is_near =
      expected.tolerance > 0 && std::abs(got - wanted) <= expected.tolerance * std::abs(wanted);
  std::ostringstream message;
  message << expected.where.file_name() << ':' << expected.where.line() << ": got " << got << ", expected "
          << wanted << std::hex << " (bits " << bits << " and " << expected.bits << ')';
  CHECK_MESSAGE((bits == expected.bits || is_near), message.str());
}

}  // namespace

void on_device(void (*body)(Builder&, Probe&), const ProbeOptions& options) {
  Probe::Tables tables;
  const auto checks = kernel("checks", {"out", "in"},
                             [&](Builder& k, Global<std::uint64_t> out, Global<const std::uint64_t> in) {
                               tables = {.inputs = {0}, .expectations = {}};
                               Probe probe(tables, out, in);
                               body(k, probe);
                             });

  const Queue queue(QueueOptions{.build = {.math = options.math}});
  if (options.uses_half) require_valid(checks, {.fp16 = true});
  if (options.uses_double && !queue.target().fp64) {
    require_valid(checks, {.fp64 = true});
    const auto build = [&] { return queue.compile(checks); };
    CHECK_THROWS_WITH_AS(build(), doctest::Contains(queue.device().name().c_str()), FeatureError);
    CHECK_THROWS_WITH_AS(build(), doctest::Contains("double"), FeatureError);
    return;
  }
  require_valid(checks, queue.target());
  REQUIRE_FALSE(tables.expectations.empty());

  constexpr std::uint64_t never_written = 0x5a5a5a5a5a5a5a5a;
  Array<std::uint64_t> out(queue, tables.expectations.size(), never_written);
  const Array<std::uint64_t> in(queue, tables.inputs);
  queue.launch(checks, grid(1), out, in);
  const std::vector<std::uint64_t> results = out.to_vector();
  for (std::size_t i = 0; i < results.size(); ++i) compare(results[i], tables.expectations[i]);
}

}  // namespace kiln::test
