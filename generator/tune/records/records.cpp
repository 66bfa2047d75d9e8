// Looks up and stores winners for `Records`.
#include <kiln/tune/records.hpp>

#include <algorithm>
#include <utility>

#include "io/files.hpp"
#include "tune/records/record_store.hpp"

namespace kiln {

std::string_view to_string(Match match) noexcept {
  constexpr std::array names{"exact", "nearest shape", "other driver", "related device"};
  return match < Match::none ? names[static_cast<std::size_t>(match)] : "default";
}

Choice::Choice(detail::records::SharedRecord record, Match match) noexcept
    : record_(std::move(record)), match_(match) {}

const Configuration& Choice::configuration() const noexcept { return record_->configuration; }
int Choice::operator[](std::string_view name) const { return configuration()[name]; }
const ProblemShape& Choice::shape() const noexcept { return record_->shape; }
const Target& Choice::target() const noexcept { return record_->target; }

int Choice::value_or(std::string_view name, int otherwise) const noexcept {
  const auto& settings = configuration().settings();
  const auto found = std::ranges::find(settings, name, &Configuration::Setting::name);
  return found != settings.end() ? found->value : otherwise;
}

bool Choice::has_source(std::string_view source) const {
  return detail::stable_hash(source) == record_->source;
}

std::string Choice::reason() const {
  const std::string origin =
      match_ == Match::none ? "no record applies" : "from " + detail::records::record_text(*record_);
  return detail::join(configuration().to_string(), " (", to_string(match_), "): ", origin,
                      notes_ ? *notes_ : "");
}

std::string default_records_folder() {
  const std::string cache = detail::cache_folder();
  return cache.empty() ? "" : cache + "/records";
}

Records::Records() : Records(RecordsOptions{}) {}

Records::Records(RecordsOptions options)
    : store_(std::make_shared<detail::records::RecordStore>(std::move(options))) {}

std::optional<Choice> Records::find(const Queue& queue, std::string_view name, const ProblemShape& shape,
                                    FunctionRef<bool(const Choice&)> accept) const {
  using namespace detail::records;
  const RecordStore::List list = store_->of(name);
  // Searching again for the next closest after each refusal allocates nothing, and refusals are rare.
  using Rank = std::pair<double, std::size_t>;
  for (Rank refused{-1, 0};;) {
    std::optional<Rank> best;
    Match match = Match::none;
    for (std::size_t i = 0; i < list->size(); ++i) {
      const TuningRecord& record = *(*list)[i];
      const auto close = record.basis == Basis::tuned ? closeness(record, queue, shape) : std::nullopt;
      if (!close) continue;
      if (const Rank rank{close->distance, i}; refused < rank && (!best || rank < *best)) {
        best = rank;
        match = close->match;
      }
    }
    if (!best) return std::nullopt;
    if (Choice choice = RecordsAccess::choice((*list)[best->second], match); accept(choice)) return choice;
    refused = *best;
  }
}

void Records::store(const Queue& queue, std::string_view name, const ProblemShape& shape,
                    const TuneResult& result) const {
  store_->add(detail::records::winner_record(queue, name, shape, result));
}

std::vector<std::string> Records::problems() const { return store_->problems(); }

}  // namespace kiln
