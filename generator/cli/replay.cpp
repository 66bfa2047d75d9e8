// `kiln replay`, which scores a search strategy on a measured space.
#include <kiln/ir/error.hpp>
#include <kiln/tune/strategy.hpp>

#include <algorithm>
#include <iomanip>
#include <utility>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/priors.hpp"

namespace kiln::cli {
namespace {

// The rows in the order evaluated. The strategy learns a row's time only after it has asked for that row.
std::vector<std::size_t> replay_once(const MeasuredSpace& space, const std::vector<SearchPrior>& priors,
                                     SearchStrategy& strategy, std::uint64_t seed, std::uint64_t budget) {
  std::vector<std::size_t> rows;
  strategy.start(space.domain, seed, priors);
  while (rows.size() < budget) {
    const std::optional<SearchPoint> point = strategy.ask();
    const std::optional<std::size_t> row = point ? space.rows.find(*point) : std::nullopt;
    if (!point || !row) break;
    rows.push_back(*row);
    strategy.tell(*point, space.times[*row] / 1000);
  }
  return rows;
}

class Replay final : public Command {
  std::vector<Argument> arguments() override {
    return {
        {"SPACE.csv", &path_, "A column for each parameter, and time_ms, which is empty for a failure", true},
        {"--budget", &budget_, "Configurations that each search may evaluate"},
        {"--seeds", &seeds_, "The number of searches"},
        {"--first-seed", &first_seed_, "The first search's seed; 0 unless given"},
        {"--strategy", &strategy_, "default, random or exhaustive"},
        prior_argument(priors_)};
  }

  void run(std::ostream& out, bool json) override {
    if (budget_ == 0) throw UsageError("--budget must be at least 1");
    if (seeds_ == 0) throw UsageError("--seeds must be at least 1");
    const std::shared_ptr<SearchStrategy> strategy = make_strategy(strategy_);
    const MeasuredSpace space = read_measured_space(read_input(path_), path_);
    const std::vector<SearchPrior> priors = read_priors(priors_, space);
    const double optimum = std::ranges::min(space.times);

    double sum = 0;
    double worst = 1;
    Json runs = Json::array();
    for (std::uint64_t n = 0; n < seeds_; ++n) {
      const std::vector<std::size_t> rows = replay_once(space, priors, *strategy, first_seed_ + n, budget_);
      double fraction = 0;
      for (const std::size_t row : rows) fraction = std::max(fraction, optimum / space.times[row]);
      sum += fraction;
      worst = std::min(worst, fraction);
      if (json) runs.push_back(rows);
    }

    const double mean = sum / static_cast<double>(seeds_);
    if (json) {
      print_json(out, {{"runs", std::move(runs)}, {"fraction_of_optimum", mean}});
    } else {
      out << "configurations       " << space.times.size() << "\noptimum              " << optimum
          << " ms\nevaluations          " << std::min<std::uint64_t>(budget_, space.times.size())
          << "\nseeds                " << seeds_ << "\nfraction of optimum  " << std::fixed
          << std::setprecision(3) << mean << " on average, " << worst << " at worst\n";
    }
  }

  std::string path_;
  std::uint64_t budget_ = 100;
  std::uint64_t seeds_ = 20;
  std::uint64_t first_seed_ = 0;
  std::string strategy_ = "default";
  std::vector<std::string> priors_;
};

const Add<Replay> replay_command("replay", "Score a search strategy on a space whose times are all known");

}  // namespace
}  // namespace kiln::cli
