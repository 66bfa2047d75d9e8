#include "tune/launch.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

namespace kiln::detail::tuning {

const Launch& launch_of(const Candidate& candidate) noexcept { return *candidate.launch_; }

Target target_of(std::span<const Argument> arguments) {
  const auto array = std::ranges::find_if(arguments, [](const Argument& a) { return a.region != nullptr; });
  return array->region->queue().target();
}

Candidate make_candidate(Generated generated, const Grid& grid, std::span<const Argument> arguments,
                         std::span<const std::string_view> names, std::span<const ElementLayout> layouts) {
  std::vector<OwnedArgument> owned(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& given = arguments[i];
    owned[i].name = names[i];
    owned[i].kind = given.kind;
    owned[i].writable = given.writable;
    owned[i].layout = layouts[i];
    owned[i].bytes = given.bytes;
    if (given.region) owned[i].region = *given.region;
    if (const auto* value = static_cast<const std::byte*>(given.value)) {
      owned[i].value.assign(value, value + given.bytes);
    }
  }
  Candidate result;
  result.launch_ =
      std::make_shared<Launch>(Launch{std::move(generated), target_of(arguments), grid, std::move(owned)});
  return result;
}

Program build(const Queue& queue, const Launch& launch) {
  if (launch.target != queue.target()) {
    throw UsageError(
        "the candidate's arrays belong to a queue with another device or math mode; give tune their queue");
  }
  std::vector<std::string_view> names;
  names.reserve(launch.arguments.size());
  for (const OwnedArgument& argument : launch.arguments) names.emplace_back(argument.name);
  return {queue, launch.generated, queue.build_options(), names};
}

Event run(const Program& program, const Grid& grid, const std::vector<OwnedArgument>& arguments) {
  std::vector<Argument> views;
  views.reserve(arguments.size());
  for (const OwnedArgument& argument : arguments) {
    views.push_back({.kind = argument.kind,
                     .writable = argument.writable,
                     .region = argument.region ? &*argument.region : nullptr,
                     .value = argument.value.data(),
                     .bytes = argument.bytes});
  }
  return program.launch(grid, views);
}

}  // namespace kiln::detail::tuning
