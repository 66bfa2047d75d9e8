// Turns the launches and copies that an algorithm makes into a tuning candidate.
#include "algo/capture.hpp"

#include <kiln/lang/lang.hpp>

#include <algorithm>

#include "runtime/queue_state.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {

Capture::Capture(const Queue& queue) : state_(queue) {
  if (capture_of_thread != nullptr) throw UsageError("the work of tune_policy cannot start another search");
  state_.set_records(algorithm_state(queue).records());
  state_.counter();  // Making it takes a command, which `work` may not queue.
  state_.capture = this;
}

Candidate Capture::launches_of(FunctionRef<void()> work) {
  launches_.reset();
  scratch_.clear();
  state_.scratch.end_leases();  // Candidates run on copies, so they can all have the same memory.
  {
    const auto end = [](Capture* /*self*/) { capture_of_thread = nullptr; };
    const std::unique_ptr<Capture, decltype(end)> scope(this);
    capture_of_thread = this;
    work();
  }
  if (!launches_) throw UsageError("the work of tune_policy launches nothing; give it some elements");
  for (const auto& [region, zeroed] : scratch_) launches_ = launches_->with_scratch(region, zeroed);
  return *launches_;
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
  const Candidate next = tuning::make_candidate(source.generated, grid, arguments, names, elements);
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

void Capture::add_scratch(const Region& region, bool is_zeroed) {
  const auto is_same = [&](const tuning::ScratchRegion& known) {
    return known.region.native() == region.native();
  };
  if (std::ranges::none_of(scratch_, is_same)) scratch_.push_back({region, is_zeroed});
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
