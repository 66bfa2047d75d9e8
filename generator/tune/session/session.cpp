// The main loop of a search: it asks the strategy for points, and has workers try them.
#include <kiln/tune/tune.hpp>

#include "runtime/log.hpp"
#include "tune/session/final_round.hpp"
#include "tune/session/priors.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace kiln::detail::tuning {
namespace {

/// The default and the caller's chosen configurations, or nothing if none are chosen.
std::vector<SearchPoint> chosen_points(const ErasedSpace& space, const TuneOptions& options) {
  if (options.only.empty()) return {};
  std::vector<SearchPoint> points{space.default_point()};
  for (const Configuration& configuration : options.only) {
    SearchPoint point = space.required_point(configuration);
    if (std::ranges::find(points, point) == points.end()) points.push_back(std::move(point));
  }
  return points;
}

struct PriorMessage : SearchPrior {
  auto fields() { return std::tie(points, seconds); }
};

/// Ranks may have different files and records, and must take the same steps. So all get the priors of rank 0.
std::vector<SearchPrior> shared_priors(const SearchProblem& problem, const TuneOptions& options,
                                       Communicator& communicator) {
  std::vector<PriorMessage> own;
  if (communicator.rank() == 0 && (problem.precedents || !options.priors.empty())) {
    const ErasedSpace& space = problem.space;
    for (SearchPrior& prior :
         priors_on(space.axes, space.default_point(), options.priors, problem.precedents))
      own.push_back({std::move(prior)});
  }
  const std::vector<std::vector<PriorMessage>> all = communicator.gather(own);
  return {all.front().begin(), all.front().end()};
}

/// What one rank did in a batch.
struct BatchShare {
  std::vector<std::size_t> jobs;
  std::vector<Outcome> outcomes;
  bool is_out_of_time = false;

  auto fields() { return std::tie(jobs, outcomes, is_out_of_time); }
};

/// Asks the strategy for configurations and measures them, a batch at a time. Every rank of a team takes the
/// same steps, and they divide only the jobs.
class Session {
 public:
  Session(const Queue& queue, const SearchProblem& problem, const TuneOptions& options,
          Communicator& communicator)
      : queue_(queue),
        problem_(problem),
        options_(options),
        communicator_(communicator),
        domain_(problem_.space.domain(chosen_points(problem_.space, options))),
        priors_(shared_priors(problem, options, communicator)),
        budget_(options, domain_.size(), !priors_.empty()),
        strategy_(options.strategy ? options.strategy
                                   : make_strategy(budget_.covers_all() ? "exhaustive" : "default")),
        evaluator_(queue, problem, options, communicator),
        log_(options, budget_, communicator) {}

  TuneResult run() {
    Proposal first = evaluator_.make(problem_.space.default_point());
    const std::vector<JournalTrial> earlier = log_.open(queue_, problem_.space, first);
    workers_ = evaluator_.open(first, std::min(budget_.builds_left(), domain_.size().value_or(SIZE_MAX)));
    strategy_->start(domain_, options_.seed, std::move(priors_));
    strategy_->reserve(first.point);
    begin(std::move(first), earlier);

    bool has_more = communicator_.gather(int{budget_.is_out_of_time()}).front() == 0;
    do {
      has_more = has_more && fill_batch();
      has_more = measure_batch() && has_more;
    } while (has_more);
    require_reference_wins_vote();
    return conclude(run_final_round(evaluator_, log_, communicator_, options_));
  }

 private:
  struct Pending {
    std::size_t place = 0;
    Proposal proposal;
    std::size_t original = 0;  ///< The place of the first trial with the same work.
  };

  /// The default goes first, because it is the reference.
  void begin(Proposal first, const std::vector<JournalTrial>& earlier) {
    const SearchPoint default_at = first.point;
    const auto is_default = [&](const JournalTrial& one) {
      return one.trial.configuration == first.configuration;
    };
    const auto known = std::ranges::find_if(earlier, is_default);
    if (known == earlier.end() || !resume(first, *known)) admit(std::move(first));
    for (const JournalTrial& one : earlier) {
      const auto point = problem_.space.point_of(one.trial.configuration);
      if (!point || *point == default_at || !domain_.contains(*point)) continue;
      Proposal proposal = evaluator_.make(*point);
      resume(proposal, one);
    }
  }

  /// Takes over a journalled trial, unless its code has changed or it would now have more time.
  bool resume(Proposal& proposal, const JournalTrial& earlier) {
    if (!proposal.refusal.ok() || proposal.fingerprint != earlier.fingerprint) return false;
    const bool was_building = earlier.trial.cause.ends_with("build_seconds");
    const double limit = was_building ? options_.build_seconds : options_.run_seconds.value_or(0);
    if (earlier.trial.status == TrialStatus::timed_out && limit > earlier.time_limit) return false;
    if (earlier.trial.duplicate) return false;  // Finding its original again costs nothing.
    if (earlier.trial.ok() && !evaluator_.learn_from(proposal.launches()).ok()) return false;

    const std::size_t place = log_.reserve();
    if (earlier.trial.ok())
      originals_.try_emplace(Evaluator::work_of(proposal, evaluator_.runs_for(proposal)), place);
    Trial trial = earlier.trial;
    trial.resumed = true;
    enter(place, proposal, std::move(trial), earlier.time_limit);
    tell(place);
    return true;
  }

  /// Returns whether there may be more to try afterwards.
  bool fill_batch() {
    const std::size_t size = strategy_->learns() ? budget_.batch_size(workers_) : 4 * workers_;
    // Pruned and duplicate trials are limited too, so that the time budget is checked now and then.
    for (std::size_t asked = 0; asked < size + 64; ++asked) {
      if (jobs_.size() >= budget_.builds_left()) return false;
      if (jobs_.size() >= size) break;
      const std::optional<SearchPoint> point = strategy_->ask();
      if (!point) return !batch_.empty();  // Their results may give the strategy more to propose.
      if (admit(evaluator_.make(*point))) break;
    }
    return true;
  }

  /// Adds a proposal to the batch, or logs its failure. Returns whether it was run as the reference and
  /// failed, which may have taken long.
  bool admit(Proposal proposal) {
    const std::size_t place = log_.reserve();
    const Outcome refusal =
        proposal.refusal.ok() ? evaluator_.learn_from(proposal.launches()) : proposal.refusal;
    if (!refusal.ok()) {
      if (place == 0 && !options_.reference && options_.expected.empty()) {
        write_log(LogLevel::warn,
                  "tune: the default configuration, " + proposal.configuration.to_string() +
                      ", failed, so the first other one that runs is the reference: " + refusal.cause);
      }
      enter(place, proposal, trial_of(proposal, refusal), refusal.time_limit);
      tell(place);
      return proposal.refusal.ok();
    }
    std::vector<TestRun> runs = evaluator_.runs_for(proposal);
    const std::size_t original =
        originals_.try_emplace(Evaluator::work_of(proposal, runs), place).first->second;
    if (original == place)
      jobs_.emplace_back(batch_.size(), Job{{std::move(runs)}, options_.repetitions, true});
    batch_.push_back({place, std::move(proposal), original});
    return false;
  }

  /// Returns whether there is time for more.
  bool measure_batch() {
    const std::size_t ranks = communicator_.size();
    std::vector<std::size_t> own_members;
    std::vector<Job> own_jobs;
    for (auto& [member, job] : jobs_) {
      if (dealt_++ % ranks != communicator_.rank()) continue;
      own_members.push_back(member);
      own_jobs.push_back(std::move(job));
    }
    BatchShare own;
    evaluator_.pool().run(own_jobs, [&](std::size_t job, Outcome outcome) {
      enter_measured(batch_[own_members[job]], outcome, communicator_.rank());
      own.jobs.push_back(own_members[job]);
      own.outcomes.push_back(std::move(outcome));
      return !budget_.is_out_of_time();
    });
    own.is_out_of_time = budget_.is_out_of_time();

    const std::vector<BatchShare> shares = communicator_.gather(own);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      for (std::size_t i = 0; rank != communicator_.rank() && i < shares[rank].jobs.size(); ++i) {
        enter_measured(batch_[shares[rank].jobs[i]], shares[rank].outcomes[i], rank);
      }
    }
    close_batch();
    return std::ranges::none_of(shares, &BatchShare::is_out_of_time);
  }

  /// The strategy hears of results in the order in which it asked, however the workers raced.
  void close_batch() {
    for (const Pending& member : batch_) {
      const auto original = log_.entries().find(member.original);
      if (original == log_.entries().end()) continue;  // Time ran out.
      if (member.original != member.place) {
        Trial trial = original->second.trial;
        trial.configuration = member.proposal.configuration;
        trial.duplicate = true;
        trial.built = trial.resumed = false;
        log_.note_duplicate(member.place, member.original);
        enter(member.place, member.proposal, std::move(trial), original->second.time_limit);
      }
      tell(member.place);
    }
    last_batch_ = std::exchange(batch_, {});
    jobs_.clear();
  }

  void enter_measured(const Pending& member, const Outcome& outcome, std::size_t rank) {
    Trial trial = trial_of(member.proposal, outcome);
    trial.rank = static_cast<int>(rank);
    enter(member.place, member.proposal, std::move(trial), outcome.time_limit);
  }

  void enter(std::size_t place, const Proposal& proposal, Trial trial, double time_limit) {
    evaluator_.pool().note_time(trial.seconds);
    log_.enter(place, proposal, std::move(trial), time_limit);
  }

  void tell(std::size_t place) {
    const TrialLog::Entry& entry = log_.entries().at(place);
    strategy_->tell(entry.point, std::max(entry.trial.seconds, 1e-9));
  }

  void require_reference_wins_vote() {
    const std::string dispute =
        communicator_.gather(communicator_.rank() == 0 ? outvote_reference(evaluator_, log_, options_) : "")
            .front();
    if (dispute.empty()) return;
    log_.conclude({});
    throw UsageError(dispute);
  }

  /// The winner was checked on the copies, and will run on the arrays themselves.
  void require_unchanged(const Proposal& winner) {
    for (const SharedSnapshot& snapshot : std::set(winner.snapshots.begin(), winner.snapshots.end())) {
      if (!has_changed(*snapshot)) continue;
      const std::vector<ArrayArgument> arrays = winner.launches().arrays();
      const auto array = std::ranges::find(arrays, snapshot->buffer.native(),
                                           [](const ArrayArgument& one) { return one.region.native(); });
      if (array == arrays.end()) continue;  // It is another shape's, which is never launched.
      log_.conclude({});
      throw UsageError("tune: the array for '" + array->argument.name +
                       "' was written during the search, so candidates were checked on contents that it has "
                       "lost; let the function given to tune make a new array for each configuration");
    }
  }

  TuneResult conclude(const std::vector<FinalEntry>& ranking) {
    JournalResult result;
    for (const FinalEntry& entry : ranking) result.finalists.push_back(entry.result);
    const std::optional<Candidate> winner =
        ranking.empty() ? std::nullopt : ranking.front().proposal.candidate;
    if (!winner) {
      log_.conclude(result);
      throw TuneError(log_.trials());
    }
    if (problem_.may_write_arrays) require_unchanged(ranking.front().proposal);
    result.source = winner->source();
    std::vector<Program> programs = build(queue_, launches_of(*winner));
    log_.conclude(result);
    communicator_.gather(0);  // The last chance to hear of another rank's failure.
    const auto& entries = log_.entries();
    const auto position = std::distance(entries.begin(), entries.find(ranking.front().place));
    return TuneResult(std::make_shared<ResultData>(ResultData{log_.trials(), result.finalists,
                                                              static_cast<std::size_t>(position), *winner,
                                                              result.source, std::move(programs)}));
  }

  Queue queue_;
  const SearchProblem& problem_;
  const TuneOptions& options_;
  Communicator& communicator_;
  SearchDomain domain_;
  std::vector<SearchPrior> priors_;
  Budget budget_;
  std::shared_ptr<SearchStrategy> strategy_;
  Evaluator evaluator_;
  TrialLog log_;
  std::size_t workers_ = 1;
  std::map<std::string, std::size_t> originals_;  // The place of the first trial of each work.
  std::vector<Pending> batch_;
  std::vector<std::pair<std::size_t, Job>> jobs_;  // With their positions in `batch_`.
  std::vector<Pending> last_batch_;                // Keeps the snapshots that the next may use too.
  std::size_t dealt_ = 0;
};

}  // namespace

TuneResult search(const Queue& queue, const SearchProblem& problem, const TuneOptions& options) {
  Communicator communicator(options.team.get());
  try {
    check_options(queue, options);
    return Session(queue, problem, options, communicator).run();
  } catch (const std::exception& error) {
    communicator.abandon(error.what());
    throw;
  }
}

}  // namespace kiln::detail::tuning
