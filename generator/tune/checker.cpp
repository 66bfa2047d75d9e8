#include "tune/checker.hpp"

#include "tune/sandbox.hpp"

#include <algorithm>
#include <utility>

namespace kiln::detail::tuning {
namespace {

/// The arrays that `launch` may write, as they are now.
std::vector<Output> outputs_of(const Launch& launch) {
  std::vector<Output> outputs;
  for (const OwnedArgument& argument : launch.arguments) {
    if (argument.region && argument.writable) {
      outputs.push_back({argument.name, *argument.region, argument.layout, contents_of(*argument.region)});
    }
  }
  return outputs;
}

bool may_write(const Launch& launch, const Output& output) {
  return std::ranges::any_of(launch.arguments, [&](const OwnedArgument& argument) {
    return argument.region && argument.writable && argument.region->native() == output.region.native();
  });
}

/// What `outputs` hold in `sandbox`.
std::vector<Output> read_back(const Sandbox& sandbox, const std::vector<Output>& outputs) {
  std::vector<Output> results;
  results.reserve(outputs.size());
  for (const Output& output : outputs) {
    results.push_back({output.name, output.region, output.layout, sandbox.read(output.region)});
  }
  return results;
}

bool same_contents(const std::vector<Output>& a, const std::vector<Output>& b) {
  return std::ranges::equal(a, b, {}, &Output::contents, &Output::contents);
}

}  // namespace

Checker::Checker(const Queue& queue, const std::vector<Expected>& expected, std::optional<double> tolerance)
    : queue_(queue), tolerance_(tolerance) {
  if (expected.empty()) return;
  std::vector<Output> after;
  for (const Expected& one : expected) {
    after.push_back(output_of(one));
    after.back().name = "expected[" + std::to_string(after.size() - 1) + "].array";
  }
  std::vector<Output> before = after;
  for (Output& output : before) output.contents = contents_of(output.region);
  given_ = example(std::move(before), std::move(after));
}

std::optional<std::string> Checker::fault(const Program& program, const Launch& launch) {
  std::vector<Output> own_outputs = given_ ? std::vector<Output>() : outputs_of(launch);
  const std::vector<Output>& outputs = given_ ? given_->before : own_outputs;

  Sandbox sandbox(queue_, launch, outputs);
  sandbox.restore();
  sandbox.run(program);
  std::vector<Output> results = read_back(sandbox, outputs);

  if (!given_) {
    Example learned = example(std::move(own_outputs), std::move(results));
    if (auto fault = fault_if_idle(program, launch, learned)) return fault;
    given_ = std::move(learned);
    return std::nullopt;
  }
  if (auto fault = given_->difference_from(results)) {
    const auto is_passed = [&](const Output& output) { return may_write(launch, output); };
    if (!std::ranges::all_of(outputs, is_passed)) {
      *fault +=
          "; it is not given every array that is checked: pass the same arrays to all candidates, or list "
          "those that matter in TuneOptions::expected";
    }
    return fault;
  }
  return fault_if_idle(program, launch, *given_);
}

std::optional<std::string> Checker::fault_if_idle(const Program& program, const Launch& launch,
                                                  const Example& given) {
  const auto is_empty = [](const Output& output) { return output.contents.empty(); };
  if (!given.idle_passes || std::ranges::all_of(given.before, is_empty)) return std::nullopt;

  std::vector<Output> before = given.before;
  unsigned seed = 0;
  for (Output& output : before) output.contents = scrambled(output, ++seed);

  Sandbox sandbox(queue_, launch, before);
  sandbox.restore(before);
  before = read_back(sandbox, before);  // Outputs that overlap have overwritten each other.
  sandbox.run(program);
  std::vector<Output> after = read_back(sandbox, before);

  if (same_contents(before, after)) return "it writes nothing, or only what its arrays already hold";
  if (scrambled_) {
    const auto fault = scrambled_->difference_from(after);
    return fault ? "with other contents in the arrays that it writes, " + *fault : fault;
  }
  scrambled_ = example(std::move(before), std::move(after));
  return std::nullopt;
}

Checker::Example Checker::example(std::vector<Output> before, std::vector<Output> after) const {
  Example result{.before = std::move(before), .after = std::move(after), .tolerances = {}};
  for (std::size_t i = 0; i < result.after.size(); ++i) {
    result.tolerances.push_back(tolerance_for(result.after[i], result.before[i].contents, tolerance_));
  }
  result.idle_passes = !result.difference_from(result.before);
  return result;
}

std::optional<std::string> Checker::Example::difference_from(const std::vector<Output>& actual) const {
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (auto fault = difference(after[i], actual[i].contents, tolerances[i])) {
      return actual[i].contents == before[i].contents ? "it writes nothing new: " + *fault : fault;
    }
  }
  return std::nullopt;
}

}  // namespace kiln::detail::tuning
