// Reads priors, chooses among them, and matches their parameters and values with those of a space.
#include "tune/session/priors.hpp"

#include "io/files.hpp"
#include "tune/records/record_format.hpp"
#include "tune/search/prior_model.hpp"
#include "tune/session/journal.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

namespace kiln {

Prior::Prior(std::string path) : name_(std::move(path)) {}
Prior::Prior(const char* path) : name_(path) {}
Prior::Prior(std::string name, std::vector<Measurement> measurements)
    : name_(std::move(name)), measurements_(std::move(measurements)), is_file_(false) {}

namespace detail::tuning {
namespace {

using Measurements = std::vector<Measurement>;

/// Each prior adds to the time of a choice, and a library may ship hundreds of records under one name.
constexpr std::size_t most_from_one_source = 12;
constexpr std::size_t largest_prior_file = std::size_t{256} << 20U;
/// In doublings of the shape, as in `records::closeness`.
constexpr double other_family_distance = 6;
constexpr double other_rank_distance = 1000;

bool is_journal(std::string_view text) {
  return text.substr(0, text.find('\n')).find(R"("kiln_journal")") != std::string_view::npos;
}

double distance_of(const records::TuningRecord& record, const Precedents& here) {
  if (record.shape.sizes().size() != here.shape.sizes().size()) return other_rank_distance;
  const auto close = closeness(record, here.queue, here.shape);
  return close ? close->distance : other_family_distance + records::shape_distance(record.shape, here.shape);
}

/// The closest first, and of equals the latest. A record with no trials still tells of its winner.
std::vector<Measurements> searches_of(const std::vector<records::SharedRecord>& list,
                                      const Precedents* here) {
  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t n = 0; n < list.size(); ++n)
    if (list[n]->basis == records::Basis::tuned)
      order.emplace_back(here ? distance_of(*list[n], *here) : 0, n);
  std::ranges::sort(order, [&](const auto& a, const auto& b) {
    return std::tie(a.first, list[b.second]->created, a.second) <
           std::tie(b.first, list[a.second]->created, b.second);
  });
  std::vector<Measurements> searches;
  searches.reserve(order.size());
  for (const auto& [distance, n] : order)
    searches.push_back(list[n]->trials.empty() ? Measurements{{list[n]->configuration, 1}} : list[n]->trials);
  return searches;
}

std::vector<Measurements> searches_in(const std::string& path, const Precedents* here) {
  const std::optional<std::string> text = read_whole_file(path_of(path), largest_prior_file);
  if (!text) throw UsageError(join("the prior '", path, "' is beyond the limit of 256 MiB; split it"));
  if (!is_journal_or_records(*text)) {
    throw UsageError(join("the prior '", path, "' is neither a journal nor a file of records in UTF-8; ",
                          "give other times as Prior(name, measurements)"));
  }
  if (is_journal(*text)) {
    std::vector<Measurements> searches;
    for (const JournalSearch& search : parse_journal(*text, path)) {
      Measurements& measurements = searches.emplace_back();
      for (const JournalTrial& one : search.trials)
        measurements.push_back({one.trial.configuration, one.trial.seconds});
    }
    std::ranges::reverse(searches);
    return searches;
  }
  std::vector<records::SharedRecord> list;
  for (records::TuningRecord& record : records::parse_records(*text, join("'", path, "'")))
    list.push_back(std::make_shared<records::TuningRecord>(std::move(record)));
  const auto is_namesake = [&](const auto& record) { return here && record->is_named(here->name); };
  if (std::ranges::any_of(list, is_namesake)) std::erase_if(list, std::not_fn(is_namesake));
  return searches_of(list, here);
}

/// One spelling for a value, whether a file had it as an integer, a floating number or a boolean.
std::string spelling_of(int value, const std::string& label) {
  if (label.empty()) return join(value);
  if (in_lower_case(label) == "true") return "1";
  if (in_lower_case(label) == "false") return "0";
  return label.substr(0, label.size() - (label.ends_with(".0") ? 2 : 0));
}

/// Finds the points that other searches' configurations stand for.
class AxisMatcher {
 public:
  AxisMatcher(const std::vector<ErasedParam>& axes, const SearchPoint& usual) : usual_(usual) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      Positions& positions = axes_[axes[axis].name];
      positions.axis = axis;
      const auto& [name, values, labels, is_ordered] = axes[axis];
      for (std::uint32_t n = 0; n < values.size(); ++n) {
        positions.by_spelling[spelling_of(values[n], labels.empty() ? "" : labels[n])] = n;
        if (!labels.empty() && !is_ordered && values[n] != only_labelled) positions.by_value[values[n]] = n;
      }
    }
  }

  /// Adds the first few searches that have a time for a point. A file may hold several kernels' searches, so
  /// only those that share the most parameters count. Returns whether there were any.
  bool add(std::span<const Measurements> searches, std::vector<SearchPrior>& priors) const {
    std::vector<SearchPrior> chosen;
    std::size_t most_shared = 1;
    for (const Measurements& search : searches) {
      const std::size_t shared = search.empty() ? 0 : shared_with(search.front().configuration);
      if (shared < most_shared || (shared == most_shared && chosen.size() == most_from_one_source)) continue;
      SearchPrior prior = prior_of(search);
      if (!search::has_time(prior)) continue;
      if (std::exchange(most_shared, shared) < shared) chosen.clear();
      chosen.push_back(std::move(prior));
    }
    std::ranges::move(chosen, std::back_inserter(priors));
    return !chosen.empty();
  }

  [[nodiscard]] std::size_t shared_with(const Configuration& configuration) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        configuration.settings(), [&](const auto& setting) { return axes_.contains(setting.name); }));
  }

 private:
  struct Positions {
    std::size_t axis = 0;
    std::map<int, std::uint32_t> by_value;  // Only of types and other unordered labels.
    std::map<std::string, std::uint32_t> by_spelling;
  };

  [[nodiscard]] SearchPrior prior_of(const Measurements& search) const {
    SearchPrior prior;
    for (const auto& [configuration, seconds] : search) {
      std::optional<SearchPoint> point = point_of(configuration);
      if (!point || !(seconds >= 0)) continue;
      prior.points.push_back(std::move(*point));
      prior.seconds.push_back(seconds);
    }
    return prior;
  }

  /// A label comes first, since a type's position may have changed; but compilers spell types differently.
  [[nodiscard]] std::optional<SearchPoint> point_of(const Configuration& configuration) const {
    SearchPoint point = usual_;
    for (const Configuration::Setting& setting : configuration.settings()) {
      const auto found = axes_.find(setting.name);
      if (found == axes_.end()) continue;
      const auto& [axis, by_value, by_spelling] = found->second;
      if (const auto labelled = by_spelling.find(spelling_of(setting.value, setting.label));
          labelled != by_spelling.end())
        point[axis] = labelled->second;
      else if (const auto valued = by_value.find(setting.value); valued != by_value.end())
        point[axis] = valued->second;
      else
        return std::nullopt;
    }
    return point;
  }

  const SearchPoint& usual_;
  std::map<std::string, Positions> axes_;
};

[[noreturn]] void refuse_prior(const Prior& prior, std::span<const Measurements> searches,
                               const std::vector<ErasedParam>& axes, const AxisMatcher& matcher) {
  const std::string subject = join("the prior '", prior.name(), "' ");
  const Measurement* example = nullptr;
  for (const Measurements& search : searches) {
    const auto timed = std::ranges::find_if(
        search, [](const Measurement& one) { return one.seconds >= 0 && std::isfinite(one.seconds); });
    if (timed != search.end() && (!example || matcher.shared_with(timed->configuration) > 0))
      example = &*timed;
  }
  if (!example) throw UsageError(subject + "has no configuration with a time; leave it out");
  const std::string settings = join("\"", example->configuration.to_string(), "\"");
  if (matcher.shared_with(example->configuration) > 0) {
    throw UsageError(join(subject, "has times only for values that the search space lacks, as in ", settings,
                          "; add those values to the space, or leave it out"));
  }
  std::vector<std::string> names;
  names.reserve(axes.size());
  for (const ErasedParam& axis : axes) names.push_back(axis.name);
  throw UsageError(join(subject, "shares no parameter with the search space: it has ", settings,
                        ", and the space has ", join_each(names, ", "), "; give results of the same kernel"));
}

}  // namespace

bool is_journal_or_records(std::string_view text) {
  return is_journal(text) || text.find(R"("kiln-records")") != std::string_view::npos;
}

std::vector<SearchPrior> priors_on(const std::vector<ErasedParam>& axes, const SearchPoint& usual,
                                   const std::vector<Prior>& given, const Precedents* precedents) {
  const AxisMatcher matcher(axes, usual);
  std::vector<SearchPrior> priors;
  for (const Prior& prior : given) {
    const Measurements* const own = prior.measurements();
    const auto read = own ? std::vector<Measurements>() : searches_in(prior.name(), precedents);
    const auto searches = own ? std::span(own, 1) : std::span(read);
    if (!matcher.add(searches, priors)) refuse_prior(prior, searches, axes, matcher);
  }
  if (precedents) matcher.add(searches_of(precedents->records, precedents), priors);
  return priors;
}

}  // namespace detail::tuning
}  // namespace kiln
