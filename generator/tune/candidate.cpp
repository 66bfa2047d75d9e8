// Makes, joins and launches a `Candidate`.
#include "tune/launches.hpp"
#include "tune/workers/images.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace detail::tuning {

const Launches& launches_of(const Candidate& candidate) noexcept { return *candidate.launches_; }

Target target_of(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (argument.region) return argument.region->queue().target();
  }
  throw UsageError("a candidate needs an array among its arguments, or it has no result to check");
}

Candidate make_candidate(Generated generated, const Grid& grid, std::span<const Argument> arguments,
                         std::span<const std::string_view> names, std::span<const Type> elements) {
  std::vector<OwnedArgument> owned(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& given = arguments[i];
    owned[i].name = names[i].empty() ? "argument" + std::to_string(i + 1) : std::string(names[i]);
    owned[i].kind = given.kind;
    owned[i].writable = given.writable;
    owned[i].element = elements[i];
    owned[i].bytes = given.bytes;
    if (given.region) owned[i].region = *given.region;
    if (given.kind == Argument::Kind::image && given.region && given.region->native()) {
      owned[i].element = pixel_type(*given.region);
    }
    if (given.value) owned[i].value.assign(static_cast<const char*>(given.value), given.bytes);
  }
  return Candidate(Launches{{{std::move(generated), target_of(arguments), grid, std::move(owned)}}, {}, {}});
}

}  // namespace detail::tuning

using detail::tuning::Launches;

Candidate::Candidate(Launches launches) : launches_(std::make_shared<Launches>(std::move(launches))) {}

Candidate Candidate::then(const Candidate& next) const {
  if (!launches_->other_shapes.empty() || !next.launches_->other_shapes.empty()) {
    throw UsageError("a candidate's launches must be complete before also_check adds a shape; call it last");
  }
  Launches both = *launches_;
  std::ranges::copy(next.launches_->steps, std::back_inserter(both.steps));
  std::ranges::copy(next.launches_->scratch, std::back_inserter(both.scratch));
  return Candidate(std::move(both));
}

Candidate Candidate::with_scratch(const detail::Region& region, bool zeroed) const {
  Launches marked = *launches_;
  marked.scratch.push_back({region, zeroed});
  for (Launches& other : marked.other_shapes) other.scratch.push_back({region, zeroed});
  return Candidate(std::move(marked));
}

Candidate Candidate::also_check(const Candidate& other_shape) const {
  Launches all = *launches_;
  for (const Launches* shape : other_shape.launches_->shapes()) {
    all.other_shapes.push_back({shape->steps, shape->scratch, {}});
  }
  return Candidate(std::move(all));
}

Event Candidate::launch() const {
  const Queue& queue = launches_->arrays().front().region.queue();
  return run(build(queue, *launches_), *launches_).back();
}

std::string Candidate::source() const {
  std::string text;
  for (const detail::tuning::Launch& step : launches_->steps) {
    if (text.find(step.generated.text) == std::string::npos)
      text += (text.empty() ? "" : "\n") + step.generated.text;
  }
  return text;
}

}  // namespace kiln
