// Random conditions with side effects under &&, || and select must do what C++ does, or be refused.
#include <kiln/kiln.hpp>

#include "random.hpp"
#include "settings.hpp"

#include <doctest/doctest.h>

#include <string_view>
#include <vector>

namespace fuzz {
namespace {

using kiln::Val;

/// A tree of conditions over an input and a counter.
struct Condition {
  enum Form : std::uint8_t {
    bit,
    increment,
    add,
    atomic,
    both,
    either,
    choice,
    choice_that_counts,
    form_count
  };

  Condition(Random& random, int depth)
      : form(static_cast<Form>(random.below(depth == 0 ? both : form_count))),
        is_deferred(!random.one_in(3)),
        number(random.below(4)) {
    for (int i = 0; form >= both && i < 3; ++i) operands.emplace_back(random, depth - 1);
  }

  [[nodiscard]] bool on_host(int input, int& counter) const {
    const auto operand = [&](std::size_t i) { return operands[i].on_host(input, counter); };
    // clang-format off
    switch (form) {
      case bit: return (input >> number & 1) != 0;
      case increment: case atomic: return counter++ < number;
      case add: return (counter += 2) > number;
      case both: return operand(0) && operand(1);
      case either: return operand(0) || operand(1);
      case choice: return operand(0) ? operand(1) : operand(2);
      default: return (operand(0) ? counter++ : -1) < number;
    }
    // clang-format on
  }

  [[nodiscard]] Val<bool> record(const Val<int>& input, Val<int>& counter) const {
    const auto operand = [&](std::size_t i) { return [&, i] { return operands[i].record(input, counter); }; };
    if (form == bit) return (input >> number & 1) != 0;
    if (form == increment) return counter++ < number;
    if (form == add) return (counter += 2) > number;
    if (form == atomic) return atomic_inc(counter) < number;
    if (form == both && is_deferred) return operand(0)() && operand(1);
    if (form == both) return operand(0)() && operand(1)();
    if (form == either && is_deferred) return operand(0)() || operand(1);
    if (form == either) return operand(0)() || operand(1)();
    const Val<bool> condition = operand(0)();
    if (form == choice) return select(condition, operand(1), operand(2));
    if (is_deferred) return select(condition, [&] { return counter++; }, -1) < number;
    return select(condition, counter++, -1) < number;
  }

  Form form;
  bool is_deferred;
  int number;
  std::vector<Condition> operands;
};

auto kernel_of(const std::vector<Condition>& conditions) {
  return kiln::kernel("conditions", [&](kiln::Builder& k, kiln::Span<int> results, kiln::Span<int> counters) {
    const auto input = k.global_id<int>(0);
    for (std::size_t c = 0; c < conditions.size(); ++c) {
      const auto at = 16 * static_cast<int>(c) + input;
      results[at] = conditions[c].record(input, counters[at]);
    }
  });
}

TEST_CASE("random side effects under && and select happen as in C++, or are refused") {
  const kiln::Queue queue = trapping_queue();
  std::vector<Condition> accepted;
  int refused = 0;
  const std::uint64_t first = setting("KILN_FUZZ_SEED", 0);
  for (std::uint64_t seed = first; seed < first + 200; ++seed) {
    Random random(seed);
    const std::vector one{Condition(random, 3)};
    try {
      static_cast<void>(source(kernel_of(one)));
      accepted.push_back(one[0]);
    } catch (const kiln::UsageError& error) {
      CHECK(std::string_view(error.what()).find("has a side effect") != std::string_view::npos);
      ++refused;
    }
  }
  CHECK(refused > 10);
  REQUIRE(accepted.size() > 100);

  kiln::Array<int> results(queue, 16 * accepted.size()), counters(queue, results.size());
  queue.launch(kernel_of(accepted), kiln::grid(16), results, counters);
  std::vector<int> host_results(results.size()), host_counters(results.size());
  for (std::size_t i = 0; i < results.size(); ++i)
    host_results[i] = accepted[i / 16].on_host(static_cast<int>(i % 16), host_counters[i]) ? 1 : 0;
  CHECK(results.to_vector() == host_results);
  CHECK(counters.to_vector() == host_counters);
}

}  // namespace
}  // namespace fuzz
