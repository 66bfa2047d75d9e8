// Turns the launches and copies that an algorithm makes into a tuning candidate.
#include "algo/capture.hpp"

#include <kiln/lang/lang.hpp>

#include <algorithm>
#include <list>

#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {

Capture::Capture(const Queue& queue) : state_(queue) {
  if (capture_of_thread != nullptr) throw UsageError("the work of tune_policy cannot start another search");
  state_.set_records(algorithm_state(queue).records());
  state_.group_limits.copy_from(algorithm_state(queue).group_limits);
  state_.zeros();  // Making it takes a command, which `work` may not queue.
  state_.capture = this;
}

Candidate Capture::launches_of(FunctionRef<void()> work) {
  launches_.reset();
  scratch_.clear();
  temporaries_.clear();
  capture_of_thread = this;
  try {
    work();
  } catch (...) {
    capture_of_thread = nullptr;
    invalidate_kept_temporaries();
    throw;
  }
  capture_of_thread = nullptr;
  if (invalidate_kept_temporaries()) {
    throw UsageError(
        "the work of tune_policy keeps an array that it has made, but its launches are not run; make that "
        "array before the search, as by running the work once");
  }
  if (!launches_) throw UsageError("the work of tune_policy launches nothing; give it some elements");
  for (const auto& [region, zeroed] : scratch_) launches_ = launches_->with_scratch(region, zeroed);
  return *launches_;
}

Capture::Temporary* Capture::temporary_of(const Region& region) {
  const auto is_it = [&](const Temporary& known) { return known.buffer.lock().get() == region.buffer(); };
  const auto found = std::ranges::find_if(temporaries_, is_it);
  return found != temporaries_.end() ? &*found : nullptr;
}

/// Makes every use throw of a temporary that outlives the work with no contents. Returns whether there is
/// one.
bool Capture::invalidate_kept_temporaries() {
  bool is_any = false;
  for (const Temporary& temporary : temporaries_) {
    const auto kept = temporary.buffer.lock();
    if (!kept || !temporary.is_written) continue;
    kept->mappings = Buffer::never_written;
    is_any = true;
  }
  return is_any;
}

Candidate Capture::trial(std::string_view name, const Configuration& configuration,
                         FunctionRef<void()> work) {
  name_ = name;
  configuration_ = configuration;
  shape_.reset();
  Candidate launches = launches_of(work);
  if (shape_) return launches;
  throw UsageError(join("the work of tune_policy never asks for the policy '", name,
                        "'; give it the name that the algorithm gives to tuned_policy"));
}

AlgorithmState& Capture::state_for(const Queue& queue) {
  if (&state_of(queue) == &state_of(state_.queue)) return state_;
  throw UsageError(
      "the work of tune_policy uses another queue than the search; give it the queue of the arrays");
}

void Capture::add_launch(const NamedSource& source, const Grid& grid, std::span<const Argument> arguments,
                         std::span<const Type> elements) {
  if (std::ranges::count(grid.size(), 0U) != 0) return;
  const std::vector<std::string_view> names(source.names.begin(), source.names.end());
  std::vector<Argument> owned(arguments.begin(), arguments.end());
  std::list<Region> handles;
  for (Argument& argument : owned) {
    if (argument.region == nullptr) continue;
    const Region& region = *argument.region;
    if (buffer_of(region).mapping_forbids(argument.writable)) buffer_of(region).refuse_mapped("an argument");
    Temporary* const temporary = temporary_of(region);
    const bool is_zeros = region.native() == state_.zeros().native();
    if (temporary != nullptr) {
      // The candidate gets a handle of its own, so the work's handle tells how long the work uses the memory.
      const std::size_t end = region.offset() + region.size();
      argument.region = &handles.emplace_back(
          Region(state_.queue, region.native(), end, region.element_bytes()).slice(region.offset(), end));
      temporary->is_written |= argument.writable;
    }
    const auto is_known = [&](const tuning::ScratchRegion& known) {
      return known.region.native() == region.native();
    };
    if ((is_zeros || (temporary != nullptr && !temporary->is_uploaded)) &&
        std::ranges::none_of(scratch_, is_known))
      scratch_.push_back({is_zeros ? state_.zeros() : *argument.region, is_zeros});
  }
  const Candidate next = tuning::make_candidate(source.generated, grid, owned, names, elements);
  launches_ = launches_ ? launches_->then(next) : next;
}

void Capture::add_copy(const Region& target, const Region& source) {
  state_for(target.queue());
  switch (target.element_bytes()) {
    case 1:
      return add_copy_of<std::uint8_t>(target, source);
    case 2:
      return add_copy_of<std::uint16_t>(target, source);
    case 4:
      return add_copy_of<std::uint32_t>(target, source);
    case 8:
      return add_copy_of<std::uint64_t>(target, source);
    case 16:
      return add_copy_of<Vec<std::uint64_t, 2>>(target, source);
    default:
      throw UsageError(
          "the work of tune_policy can fill and copy only elements of 1, 2, 4, 8 or 16 bytes; use a Call");
  }
}

/// A candidate is made of launches alone, so a kernel stands in for the driver's copy.
template <class Bits>
void Capture::add_copy_of(const Region& target, const Region& source) {
  const auto copy = kernel("copy", [](Builder& k, Span<Bits> out, Span<const Bits> in) {
    const auto i = k.global_id(0);
    k.if_(i < out.size(), [&] { out[i] = in[min(i, in.size() - 1)]; });
  });
  // The tuner compares results in the type of their last launch, so a copy passes on the type that it finds.
  Type element = type_of<Bits>;
  if (launches_) {
    for (const auto& [argument, region] : tuning::launches_of(*launches_).arrays()) {
      if (region.element_bytes() == sizeof(Bits) && (region.overlaps(source) || region.overlaps(target)))
        element = argument.element;
    }
  }
  const std::array<Argument, 2> arguments{
      {{.kind = Argument::Kind::span, .writable = true, .region = &target},
       {.kind = Argument::Kind::span, .region = &source}}};
  add_launch({copy.generate(state_.queue.target()), {"out", "in"}}, grid(target.size()), arguments,
             std::array{element, Type{}});
}

void Capture::add_array(const Region& region) {
  temporaries_.push_back({buffer_of(region).weak_from_this()});
}
void Capture::add_scratch(const Region& region) {
  temporaries_.push_back({buffer_of(region).weak_from_this(), true});
}

void Capture::add_upload(const Region& target) {
  Temporary* const temporary = temporary_of(target);
  if (temporary == nullptr || temporary->is_pooled || temporary->is_written) {
    throw UsageError(
        "the work of tune_policy may write from the host only to a new array, since its launches are not "
        "run; write the others before the search");
  }
  temporary->is_uploaded = true;
}

bool Capture::offer_trial(std::string_view name, const ProblemShape& shape,
                          FunctionRef<Configuration()> fields, FunctionRef<bool(const Configuration&)> take) {
  if (name != name_) return false;
  if (!shape_) shape_ = shape;
  const Configuration usual = fields();
  for (const Configuration::Setting& setting : configuration_.settings()) {
    if (std::ranges::count(usual.settings(), setting.name, &Configuration::Setting::name) != 0) continue;
    throw UsageError(join("the search space has a param '", setting.name,
                          "', which is no field of the policy '", name, "' (", usual.to_string(),
                          "); rename or remove it"));
  }
  if (take(configuration_)) return true;
  throw LimitError(join("the algorithm does not take the policy ", configuration_.to_string(), " here"));
}

}  // namespace kiln::detail::algo
