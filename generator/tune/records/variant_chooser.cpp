// Picks the closest record that still holds, and verifies it where it is unproven.
#include "tune/records/variant_chooser.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/launch/launch_shape.hpp"
#include "runtime/log.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/text.hpp"
#include "tune/records/record_store.hpp"
#include "tune/session/priors.hpp"

namespace kiln::detail::records {
namespace {

/// Each lost worker means starting another, which is too slow to pay at every new shape.
constexpr int most_workers_lost = 3;
/// A program that meets ever new shapes must not fill the folder.
constexpr int most_passes_stored = 64;
constexpr std::size_t most_references_tried = 256;

/// Why one record cannot serve. Unlike a mistake in the call, or an interrupted search, it is passed over.
class UnusableRecord : public Error {
 public:
  using Error::Error;
};

template <class Action>
decltype(auto) unusable_on_error(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw UnusableRecord(error.what());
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

/// Whether a launch that failed in this way would damage the caller's memory, and so is no fallback.
bool is_harmful(TrialStatus status, std::string_view cause) {
  if (status == TrialStatus::crashed) return cause.starts_with("while running");
  return status == TrialStatus::wrong_result && cause.starts_with("it writes ") &&
         !cause.starts_with("it writes nothing");
}

}  // namespace

VariantChooser::VariantChooser(const Queue& queue, std::string name, VariantFamily family,
                               TunedOptions options)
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
  const RecordedVariant& first = emit(default_);
  default_source_ = first.fingerprint;
  parameters_ = first.source.parameters;
}

PreparedLaunch VariantChooser::prepare(const TunedCall& call) {
  std::string notes;
  std::optional<PreparedLaunch> prepared;
  // With no work there is nothing to time or to verify.
  if (std::ranges::count(call.shape.sizes(), 0) == 0) {
    try {
      if (std::string unused; options_.tune_on_first_use && !from_records(call, true, unused))
        tune(call, true);
    } catch (const TuneError& error) {
      if (is_harmful(error.trials().front().status, error.trials().front().cause)) throw;
      notes += join("\ntuning on first use failed: ", error.what());
    } catch (const tuning::Inconclusive& error) {
      notes += join("\ntuning on first use failed: ", error.what());
    }
    prepared = from_records(call, false, notes);
  }
  if (!prepared) {
    RecordedVariant& first = emit(default_);
    const Grid grid = [&] {
      try {
        return checked_grid(first, call.shape);
      } catch (const LimitError& error) {
        throw LimitError(join("tuned kernel '", name_, "': no record applies, and nor does the default, ",
                              default_.to_string(), ": ", error.what(),
                              "; list first the values that suit every shape and device", notes));
      }
    }();
    TuningRecord record = blank_record(queue_, name_, call.shape);
    record.configuration = default_;
    record.source = default_source_;
    prepared = {RecordsAccess::choice(std::make_shared<TuningRecord>(std::move(record)), Match::none),
                program_of(first), grid};
  }
  for (const std::string& problem : options_.records.problems()) notes += "\n" + problem;
  prepared->choice = RecordsAccess::with_notes(prepared->choice, std::move(notes));
  write_log(LogLevel::debug,
            join("'", name_, "' at ", call.shape.to_string(), " runs ", prepared->choice.reason()));
  return *prepared;
}

TuneResult VariantChooser::tune(const TunedCall& call, bool is_first_use) {
  TuneResult result = search(call, is_first_use);
  TuningRecord record = winner_record(queue_, name_, call.shape, result);
  const RecordedVariant& winner = emit(record.configuration);
  record.source = winner.fingerprint;
  record.grid = grid_text(winner.variant.grid(call.shape));
  record.default_source = default_source_;
  RecordsAccess::store_of(options_.records).add(std::move(record));
  return result;
}

std::optional<PreparedLaunch> VariantChooser::from_records(const TunedCall& call, bool own_and_near,
                                                           std::string& notes) {
  std::optional<PreparedLaunch> prepared;
  const auto serves = [&](const Choice& choice) {
    if (own_and_near && (!is_from_here(choice.match()) ||
                         shape_distance(choice.shape(), call.shape) > std::log2(options_.near_enough))) {
      return false;
    }
    try {
      prepared = from_record(choice, call);
    } catch (const UnusableRecord& why) {
      const std::string_view cause = why.what();
      notes += join("\npassed over ", choice.configuration().to_string(), ", ",
                    record_text(RecordsAccess::record_of(choice)), ": ", cause.substr(0, cause.find('\n')));
    }
    return prepared.has_value();
  };
  return options_.records.find(queue_, name_, call.shape, serves) ? prepared : std::nullopt;
}

PreparedLaunch VariantChooser::from_record(const Choice& choice, const TunedCall& call) {
  const TuningRecord& record = RecordsAccess::record_of(choice);
  if (!family_.space.point_of(record.configuration)) throw UnusableRecord("it is not in the search space");
  RecordedVariant& emitted =
      unusable_on_error([&]() -> RecordedVariant& { return emit(record.configuration); });
  unusable_on_error([&] { require_current(record, emitted); });
  const Grid grid = unusable_on_error([&] { return checked_grid(emitted, call.shape); });

  const bool is_close_enough = (choice.match() == Match::exact && is_for_grid(record, grid)) ||
                               (choice.match() == Match::nearest_shape && !options_.verify_each_shape);
  // A device of the same name may have another target, and so get source that nobody has checked.
  const bool trusted =
      (is_close_enough && record.source == emitted.fingerprint) || &emitted == &emit(default_);
  if (!trusted && !has_passed_here(choice, emitted, call.shape)) verify(choice, emitted, call);
  // Built only now, since a compiler may crash on what a worker has not survived.
  return {choice, unusable_on_error([&] { return program_of(emitted); }), grid};
}

// A body may branch on its target, so it is compared as the record's device saw it.
void VariantChooser::require_current(const TuningRecord& record, RecordedVariant& emitted) const {
  if (record.source == emitted.fingerprint) return;
  if (record.target != queue_.target()) {
    if (!emitted.is_current.contains(record.source)) {
      emitted.is_current[record.source] =
          stable_hash(emitted.variant.emit(record.target).generated.text) == record.source;
    }
    if (emitted.is_current[record.source]) return;
  }
  throw UnusableRecord("the kernel's source has changed since");
}

bool VariantChooser::has_passed_here(const Choice& choice, const RecordedVariant& emitted,
                                     const ProblemShape& shape) const {
  const RecordStore::List list = RecordsAccess::store_of(options_.records).of(name_);
  return std::ranges::any_of(*list, [&](const SharedRecord& record) {
    if (record->source != emitted.fingerprint ||
        !std::ranges::is_permutation(record->configuration.settings(), choice.configuration().settings()))
      return false;
    const auto close = closeness(*record, queue_, shape);
    if (close && close->match == Match::exact) return is_for_grid(*record, emitted.variant.grid(shape));
    return close && !options_.verify_each_shape && is_from_here(close->match);
  });
}

void VariantChooser::verify(const Choice& choice, RecordedVariant& emitted, const TunedCall& call) {
  const std::vector sizes(call.shape.sizes().begin(), call.shape.sizes().end());
  if (const auto known = emitted.verdicts.find(sizes); known != emitted.verdicts.end()) {
    if (known->second.empty()) return;
    throw UnusableRecord(known->second);
  }
  if (!emitted.rejection.empty()) throw UnusableRecord(emitted.rejection);
  const RecordedVariant& reference = reference_at(choice, call.shape);
  if (&reference == &emitted) return;
  const tuning::Verifier::Verdict verdict = compare(reference, emitted, call);

  const tuning::Outcome& outcome = verdict.candidate;
  const std::string subject = join("tuned kernel '", name_, "': at the shape ", call.shape.to_string(), ", ");
  if (is_harmful(verdict.reference.status, verdict.reference.cause)) {
    throw UsageError(join(subject, "the default fails: ", verdict.reference.cause,
                          "; repair it, or state its precondition with where"));
  }
  std::string why;
  if (!verdict.reference.ok()) {
    why = join("it could not be verified here, since the default gives nothing to compare with (",
               to_string(verdict.reference.status), "): ", verdict.reference.cause);
  } else if (verdict.writes_more) {
    // Falling back on the default would probably give a wrong result.
    throw UsageError(join(subject, choice.configuration().to_string(),
                          " writes elements that the default leaves out (", outcome.cause,
                          "); repair the wrong one, or state its precondition with where"));
  } else if (!outcome.ok()) {
    why = join("it failed verification here (", to_string(outcome.status), "): ", outcome.cause);
    if (!options_.verify_each_shape) emitted.rejection = why;
  }
  if (verdict.cost_a_worker && ++emitted.workers_lost == most_workers_lost) {
    emitted.rejection = join(
        "it is verified at no further shape, since it or the default crashed, hung or "
        "wrote out of bounds at ",
        most_workers_lost, "; state preconditions with where");
  }
  emitted.verdicts[sizes] = why;
  if (!why.empty()) throw UnusableRecord(why);
  store_pass(choice, emitted, call.shape, outcome.times.front().front());
}

// Where the default does not apply to the shape, the first configuration that does is the reference. That is
// only for a record from this device and driver: any other has never been right here, and could end up
// being compared with itself.
const VariantChooser::RecordedVariant& VariantChooser::reference_at(const Choice& choice,
                                                                    const ProblemShape& shape) {
  const auto suits = [&](const Configuration& configuration) {
    try {
      static_cast<void>(checked_grid(emit(configuration), shape));
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  if (!is_from_here(choice.match()) || suits(default_)) return emit(default_);
  const tuning::ErasedSpace& space = family_.space;
  const auto in_order = make_strategy("exhaustive");
  in_order->start(space.domain(), 0);
  for (std::size_t tried = 0; tried < most_references_tried; ++tried) {
    const std::optional<SearchPoint> point = in_order->ask();
    if (!point) break;
    const Configuration next = space.configuration_of(space.values_at(*point).data());
    if (suits(next)) return emit(next);
  }
  return emit(default_);
}

tuning::Verifier::Verdict VariantChooser::compare(const RecordedVariant& reference,
                                                  const RecordedVariant& emitted, const TunedCall& call) {
  // Verifying reads the arguments. A call that only queues work on its author's machine must not hang here.
  if (is_stalled(queue_, call.arguments)) {
    throw UnusableRecord(
        "it could not be verified here, since the queue is busy, and may be waiting for a user event");
  }
  const auto candidate_of = [&](const RecordedVariant& one) {
    return tuning::make_candidate(one.source.generated, checked_grid(one, call.shape), call.arguments,
                                  names_in(one.source), call.elements);
  };
  try {
    const Candidate first = candidate_of(reference), second = candidate_of(emitted);
    tuning::check_limits(queue_, tuning::launches_of(second));
    // It is put back only if nothing is thrown, since its worker may otherwise be in the middle of a job.
    auto verifier = std::move(verifier_);
    if (!verifier) verifier = std::make_unique<tuning::Verifier>(queue_, options_.tuning, family_.worker);
    auto verdict = verifier->compare(tuning::launches_of(first), tuning::launches_of(second));
    verifier_ = std::move(verifier);
    return verdict;
  } catch (const Error& error) {
    throw UnusableRecord(join("it could not be verified here: ", error.what()));
  }
}

void VariantChooser::store_pass(const Choice& choice, const RecordedVariant& emitted,
                                const ProblemShape& shape, double seconds) {
  RecordStore& store = RecordsAccess::store_of(options_.records);
  const auto is_pass = [&](const SharedRecord& record) {
    return record->basis == Basis::verified && record->source == emitted.fingerprint &&
           is_from_here(closeness(*record, queue_, shape).value_or(Closeness{}).match);
  };
  if (std::ranges::count_if(*store.of(name_), is_pass) >= most_passes_stored) return;
  TuningRecord pass = blank_record(queue_, name_, shape);
  pass.basis = Basis::verified;
  pass.configuration = choice.configuration();
  pass.seconds = seconds;
  pass.source = emitted.fingerprint;
  pass.grid = grid_text(emitted.variant.grid(shape));
  pass.default_source = default_source_;
  store.add(std::move(pass));
}

Grid VariantChooser::checked_grid(const RecordedVariant& emitted, const ProblemShape& shape) const {
  const Grid grid = grid_where_it_holds(emitted.variant, shape);
  static_cast<void>(ShapeRules(emitted.source.generated, queue_.device()).shape_of(grid));
  return grid;
}

const Program& VariantChooser::program_of(RecordedVariant& emitted) const {
  if (emitted.program) return *emitted.program;
  return emitted.program.emplace(queue_, emitted.source.generated, queue_.build_options(),
                                 names_in(emitted.source));
}

VariantChooser::RecordedVariant& VariantChooser::emit(const Configuration& configuration) {
  std::vector<int> values = family_.space.values_of(configuration);
  if (const auto known = emitted_.find(values); known != emitted_.end()) return known->second;
  AnyVariant variant = family_.make(family_.space, values.data());
  NamedSource source = variant.emit(queue_.target());
  std::string digits = stable_hash(source.generated.text);
  RecordedVariant recorded{std::move(variant), std::move(source), std::move(digits)};
  return emitted_.emplace(std::move(values), std::move(recorded)).first->second;
}

TuneResult VariantChooser::search(const TunedCall& call, bool is_first_use) const {
  const auto make = [&](const tuning::ErasedSpace& /*space*/, const int* values) {
    const AnyVariant variant = family_.make(family_.space, values);
    const Grid grid = grid_where_it_holds(variant, call.shape);
    const NamedSource source = variant.emit(queue_.target());
    return tuning::make_candidate(source.generated, grid, call.arguments, names_in(source), call.elements);
  };
  TuneOptions options = options_.tuning;
  // A call is waiting, so it gets a long search only if the options ask for one.
  if (is_first_use && !options.trials && !options.seconds && !options.strategy && options.only.empty())
    options.quick = true;
  const tuning::Precedents precedents{queue_, name_, call.shape,
                                      *RecordsAccess::store_of(options_.records).of(name_)};
  return tuning::search(queue_, {family_.space, make, family_.worker, false, &precedents}, options);
}

}  // namespace kiln::detail::records
