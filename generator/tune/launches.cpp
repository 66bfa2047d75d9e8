// Checks, builds, queues and fingerprints a candidate's launches.
#include "tune/launches.hpp"

#include "runtime/launch/launch_shape.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/text.hpp"
#include "tune/check/array_contents.hpp"
#include "tune/workers/images.hpp"

#include <algorithm>

namespace kiln::detail::tuning {
namespace {

void check_step(const Queue& queue, const Launch& launch) {
  if (launch.target != queue.target()) {
    throw UsageError(
        "the candidate's arrays belong to a queue with another device or math mode; give tune their queue");
  }
  require_features(launch.generated, queue.device());
  const ShapeRules rules(launch.generated, queue.device());
  static_cast<void>(rules.shape_of(launch.grid));

  std::size_t local_bytes = 0;
  for (std::size_t position = 0; const OwnedArgument& argument : launch.arguments) {
    const ArgumentName name{launch.generated.entry, argument.name, ++position};
    if (argument.kind == Argument::Kind::local) local_bytes = saturated_sum(local_bytes, argument.bytes);
    if (argument.region && argument.region->queue().native_context() != queue.native_context()) {
      throw UsageError(join("the array for ", name.text(),
                            " belongs to another context than the queue; give tune the queue of the arrays"));
    }
  }
  rules.check_local_memory(local_bytes);
}

/// A value without its padding, which may hold anything.
std::string value_text(const OwnedArgument& argument) {
  std::string text = join(argument.bytes, ":");
  if (argument.region || argument.element.scalar == Scalar::none ||
      size_of(argument.element) != argument.value.size()) {
    return text + argument.value;
  }
  for (const ElementLayout::Number& number : layout_of(argument.element).numbers) {
    text += argument.value.substr(number.offset, bytes_of(number.scalar));
  }
  return text;
}

}  // namespace

std::vector<const Launches*> Launches::shapes() const {
  std::vector all{this};
  for (const Launches& other : other_shapes) all.push_back(&other);
  return all;
}

std::vector<ArrayArgument> Launches::arrays() const {
  std::vector<ArrayArgument> all;
  for (const Launch& step : steps) {
    for (const OwnedArgument& argument : step.arguments) {
      if (argument.region) all.push_back({argument, *argument.region});
    }
  }
  return all;
}

const ScratchRegion* Launches::scratch_of(const Region& region) const {
  const auto found =
      std::ranges::find(scratch, region.native(), [](const auto& one) { return one.region.native(); });
  return found == scratch.end() ? nullptr : &*found;
}

void check_limits(const Queue& queue, const Launches& launches) {
  for (const Launches* shape : launches.shapes()) {
    for (const Launch& step : shape->steps) check_step(queue, step);
  }
}

TrialStatus status_of(const std::exception& error, TrialStatus otherwise) {
  const bool is_unsupported = dynamic_cast<const LimitError*>(&error) != nullptr ||
                              dynamic_cast<const FeatureError*>(&error) != nullptr;
  return is_unsupported ? TrialStatus::unsupported : otherwise;
}

std::vector<Program> build(const Queue& queue, const Launches& launches) {
  std::vector<Program> programs;
  for (const Launch& step : launches.steps) {
    check_step(queue, step);
    programs.push_back(program_of(queue, step));
  }
  return programs;
}

std::vector<Event> run(const std::vector<Program>& programs, const Launches& launches) {
  for (const ScratchRegion& scratch : launches.scratch) {
    if (scratch.zeroed) scratch.region.fill_with_zeros();
  }
  std::vector<Event> events;
  std::vector<Argument> views;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    views.clear();
    for (const OwnedArgument& argument : launches.steps[i].arguments) {
      views.push_back({.kind = argument.kind,
                       .writable = argument.writable,
                       .region = argument.region ? &*argument.region : nullptr,
                       .value = argument.value.empty() ? nullptr : argument.value.data(),
                       .bytes = argument.bytes});
    }
    events.push_back(programs[i].launch(launches.steps[i].grid, views));
  }
  return events;
}

std::string fingerprint(const Launches& launches) {
  std::string text;
  std::vector<NativeBuffer> buffers;
  for (const Launches* shape : launches.shapes()) {
    for (const Launch& step : shape->steps) {
      // Stored journals have fingerprints without the name, where that is the source's only kernel.
      const std::string& source = step.generated.text;
      if (step.generated.is_handwritten || source.find("kernel void") != source.rfind("kernel void"))
        text += step.generated.entry;
      text += join(source, "|", extents_text(step.grid.size(), step.grid.dimensions()), "/",
                   extents_text(step.grid.local_size(), 3));
      for (const OwnedArgument& argument : step.arguments) {
        text += join(";", value_text(argument));
        if (!argument.region) continue;
        const Region& region = *argument.region;
        const ScratchRegion* scratch = shape->scratch_of(region);
        buffers.push_back(region.native());
        if (argument.kind == Argument::Kind::image && region.native()) {
          const ImageDescription image = describe_image(region);
          text += join(extents_text(image.extents, 3), " ", image.channel_order, " ", image.channel_type);
        }
        text += join("@", std::ranges::find(buffers, region.native()) - buffers.begin(), "+", region.offset(),
                     "[", region.size(), "]", scratch ? join("scratch", int{scratch->zeroed}) : "");
      }
    }
    text += "|";
  }
  return stable_hash(text);
}

std::string shape_text(const Launches& launches) {
  std::string text;
  std::vector<NativeBuffer> seen;
  for (const auto& [argument, region] : launches.arrays()) {
    if (launches.scratch_of(region) != nullptr || std::ranges::find(seen, region.native()) != seen.end())
      continue;
    seen.push_back(region.native());
    text += join(text.empty() ? "" : " ", argument.name, "[", region.size(), "]");
  }
  return text;
}

}  // namespace kiln::detail::tuning
