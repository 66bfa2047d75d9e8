#include "tune/tuned_chooser.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/launch_shape.hpp"
#include "runtime/log.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/text.hpp"
#include "tune/record_store.hpp"

namespace kiln::detail::records {
namespace {

/// Why one record cannot serve. Unlike a mistake in the call, or an interrupted search, it is passed over.
class Unfit : public Error {
 public:
  using Error::Error;
};

template <class Action>
decltype(auto) unfit_on_error(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Unfit(error.what());
  }
}

Grid grid_where_it_holds(const AnyVariant& variant, const ProblemShape& shape) {
  for (const auto& holds : variant.preconditions) {
    if (!holds(shape)) throw LimitError("its precondition does not hold for the shape " + shape.to_string());
  }
  return variant.grid(shape);
}

std::vector<std::string_view> names_in(const NamedSource& source) {
  return {source.parameters.begin(), source.parameters.end()};
}

bool is_from_here(Match match) { return match == Match::exact || match == Match::nearest_shape; }

bool is_stalled(const Queue& queue, std::span<const Argument> arguments) {
  return state_of(queue).is_stalled() || std::ranges::any_of(arguments, [](const Argument& argument) {
           return argument.region != nullptr && state_of(argument.region->queue()).is_stalled();
         });
}

std::string first_line_of(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

}  // namespace

Chooser::Chooser(const Queue& queue, std::string name, VariantFamily family, TunedOptions options)
    : queue_(queue),
      name_(std::move(name)),
      family_(std::move(family)),
      options_(std::move(options)),
      default_(family_.space.default_configuration()) {
  if (name_.empty()) throw UsageError("tuned: the name is empty; give the one to keep its records under");
  if (!std::isfinite(options_.near_enough) || options_.near_enough < 1) {
    throw UsageError("tuned: near_enough is a factor between sizes; it must be finite, and 1 or more");
  }
  if (options_.tuning.reference || !options_.tuning.expected.empty()) {
    throw UsageError(
        "tuned: reference and expected belong to one call's arrays; pass them to tune, and its result to "
        "Records::store");
  }
  const Emitted& first = emit(default_);
  default_source_ = first.fingerprint;
  parameters_ = first.source.parameters;
}

Prepared Chooser::prepare(const TunedCall& call) {
  std::string notes;
  std::optional<Prepared> prepared;
  // With no work there is nothing to time or to verify.
  if (std::ranges::count(call.shape.sizes(), 0) == 0) {
    if (options_.tune_on_first_use) {
      if (std::string unused; !from_records(call, true, unused)) {
        try {
          tune(call);
        } catch (const TuneError& error) {
          notes += join("\ntuning on first use failed: ", error.what());
        }
      }
    }
    prepared = from_records(call, false, notes);
  }
  if (!prepared) {
    Emitted& first = emit(default_);
    const Grid grid = [&] {
      try {
        return checked_grid(first, call.shape);
      } catch (const LimitError& error) {
        throw LimitError(join("tuned kernel '", name_, "': no record applies, and nor does the default, ",
                              default_.to_string(), ": ", error.what(),
                              "; list first the values that suit every shape and device", notes));
      }
    }();
    Record record = blank_record(queue_, name_, call.shape);
    record.configuration = default_;
    record.source = default_source_;
    prepared = {Access::choice(std::make_shared<Record>(std::move(record)), Match::none), program_of(first),
                grid};
  }
  for (const std::string& problem : options_.records.problems()) notes += "\n" + problem;
  prepared->choice = Access::with_notes(prepared->choice, std::move(notes));
  write_log(LogLevel::debug,
            join("'", name_, "' at ", call.shape.to_string(), " runs ", prepared->choice.reason()));
  return *prepared;
}

TuneResult Chooser::tune(const TunedCall& call) {
  TuneResult result = search(call, options_.tuning);
  Record record = winner_record(queue_, name_, call.shape, result);
  record.source = emit(record.configuration).fingerprint;
  record.default_source = default_source_;
  Access::store_of(options_.records).add(std::move(record));
  return result;
}

std::optional<Prepared> Chooser::from_records(const TunedCall& call, bool own_and_near, std::string& notes) {
  std::optional<Prepared> prepared;
  const auto serves = [&](const Choice& choice) {
    if (own_and_near && (!is_from_here(choice.match()) ||
                         shape_distance(choice.shape(), call.shape) > std::log2(options_.near_enough))) {
      return false;
    }
    try {
      prepared = from_record(choice, call);
    } catch (const Unfit& why) {
      notes += join("\npassed over ", choice.configuration().to_string(), ", ",
                    record_text(Access::record_of(choice)), ": ", first_line_of(why.what()));
    }
    return prepared.has_value();
  };
  return options_.records.find(queue_, name_, call.shape, serves) ? prepared : std::nullopt;
}

Prepared Chooser::from_record(const Choice& choice, const TunedCall& call) {
  const Record& record = Access::record_of(choice);
  if (!family_.space.contains(record.configuration)) throw Unfit("it is not in the search space");
  Emitted& emitted = unfit_on_error([&]() -> Emitted& { return emit(record.configuration); });
  unfit_on_error([&] { require_current(record, emitted); });
  const Grid grid = unfit_on_error([&] { return checked_grid(emitted, call.shape); });

  const bool is_close_enough = choice.match() == Match::exact ||
                               (choice.match() == Match::nearest_shape && !options_.verify_each_shape);
  // A device of the same name may have another target, and so get source that nobody has checked.
  const bool trusted =
      (is_close_enough && record.source == emitted.fingerprint) || &emitted == &emit(default_);
  if (!trusted && !is_vouched_for(choice, emitted, call.shape)) verify(choice, emitted, call);
  // Built only now, since a compiler may crash on what a worker has not survived.
  return {choice, unfit_on_error([&] { return program_of(emitted); }), grid};
}

// A body may branch on its target, so it is compared as the record's device saw it.
void Chooser::require_current(const Record& record, Emitted& emitted) const {
  if (record.source == emitted.fingerprint) return;
  if (record.target != queue_.target()) {
    if (!emitted.is_current.contains(record.source)) {
      emitted.is_current[record.source] =
          fingerprint(emitted.variant.emit(record.target).generated.text) == record.source;
    }
    if (emitted.is_current[record.source]) return;
  }
  throw Unfit("the kernel's source has changed since");
}

bool Chooser::is_vouched_for(const Choice& choice, const Emitted& emitted, const ProblemShape& shape) const {
  const Store::List list = Access::store_of(options_.records).of(name_);
  return std::ranges::any_of(*list, [&](const SharedRecord& record) {
    if (record->source != emitted.fingerprint ||
        !std::ranges::is_permutation(record->configuration.settings(), choice.configuration().settings()))
      return false;
    const auto close = closeness(*record, queue_, shape);
    return close && (options_.verify_each_shape ? close->match == Match::exact : is_from_here(close->match));
  });
}

void Chooser::verify(const Choice& choice, Emitted& emitted, const TunedCall& call) {
  if (!emitted.refutation.empty()) throw Unfit(emitted.refutation);
  // Verifying reads the arguments. A call that only queues work on its author's machine must not hang here.
  if (is_stalled(queue_, call.arguments)) {
    throw Unfit(
        "it could not be verified here, since the queue is busy, and may be waiting for a user event");
  }
  const TuneOptions& given = options_.tuning;
  const TuneOptions options{.only = {choice.configuration()},
                            .tolerance = given.tolerance,
                            .poison = given.poison,
                            .repetitions = 1,
                            .finalists = 1,
                            .isolation = given.isolation,
                            .workers = 1,
                            .build_seconds = given.build_seconds,
                            .run_seconds = given.run_seconds,
                            .resume = false};
  std::vector<Trial> trials;
  try {
    trials = search(call, options).trials();
  } catch (const TuneError& error) {
    trials = error.trials();
  } catch (const Error& error) {
    throw Unfit(join("it could not be verified here: ", error.what()));
  }

  // With the default out of the way, the record would be its own reference.
  if (const Trial& first = trials.front(); !first.ok()) {
    throw Unfit(join("it could not be verified here, since the default gives nothing to compare with (",
                     to_string(first.status), "): ", first.cause));
  }
  const Trial& trial = trials.back();
  if (!trial.ok()) {
    const std::string why =
        join("it failed verification here (", to_string(trial.status), "): ", trial.cause);
    if (!options_.verify_each_shape) emitted.refutation = why;
    throw Unfit(why);
  }
  Record voucher = blank_record(queue_, name_, call.shape);
  voucher.basis = Basis::verified;
  voucher.configuration = trial.configuration;
  voucher.seconds = trial.seconds;
  voucher.source = emitted.fingerprint;
  voucher.default_source = default_source_;
  Access::store_of(options_.records).add(std::move(voucher));
}

Grid Chooser::checked_grid(const Emitted& emitted, const ProblemShape& shape) const {
  const Grid grid = grid_where_it_holds(emitted.variant, shape);
  static_cast<void>(ShapeRules(emitted.source.generated, queue_.device()).shape_of(grid));
  return grid;
}

const Program& Chooser::program_of(Emitted& emitted) const {
  if (emitted.program) return *emitted.program;
  return emitted.program.emplace(queue_, emitted.source.generated, queue_.build_options(),
                                 names_in(emitted.source));
}

Chooser::Emitted& Chooser::emit(const Configuration& configuration) {
  std::vector<int> values = family_.space.values_of(configuration);
  if (const auto known = emitted_.find(values); known != emitted_.end()) return known->second;
  AnyVariant variant = family_.make(family_, values.data());
  NamedSource source = variant.emit(queue_.target());
  std::string digits = fingerprint(source.generated.text);
  return emitted_
      .emplace(std::move(values),
               Emitted{std::move(variant), std::move(source), std::move(digits), {}, {}, {}})
      .first->second;
}

TuneResult Chooser::search(const TunedCall& call, const TuneOptions& options) const {
  auto make = [&](const int* values) {
    const AnyVariant variant = family_.make(family_, values);
    const Grid grid = grid_where_it_holds(variant, call.shape);
    const NamedSource source = variant.emit(queue_.target());
    return tuning::make_candidate(source.generated, grid, call.arguments, names_in(source), call.elements);
  };
  const auto call_make = [](const tuning::Problem& problem, const int* values) {
    return (*static_cast<decltype(make)*>(problem.function))(values);
  };
  return tuning::search(queue_, {family_.space, call_make, &make, family_.worker}, options);
}

}  // namespace kiln::detail::records
