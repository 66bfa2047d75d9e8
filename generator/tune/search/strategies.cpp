// The strategies that `make_strategy` knows by name.
#include <kiln/ir/error.hpp>

#include "tune/search/default_strategy.hpp"
#include "tune/search/enumerator.hpp"

namespace kiln {
namespace {

class RandomStrategy final : public SearchStrategy {
  [[nodiscard]] bool learns() const override { return false; }
  std::optional<SearchPoint> propose() override { return random_new_point(); }
};

class ExhaustiveStrategy final : public SearchStrategy {
  [[nodiscard]] bool learns() const override { return false; }

  void reset() override {
    next_ = 0;
    enumerator_.reset();
    if (!domain().size()) enumerator_.emplace(domain());
  }

  std::optional<SearchPoint> propose() override {
    if (!enumerator_) return next_ < domain().size() ? std::optional(domain()[next_++]) : std::nullopt;
    std::size_t tests = std::size_t{1} << 30;
    if (enumerator_->advance(tests)) return enumerator_->point();
    if (enumerator_->done()) return std::nullopt;
    // Ending here would pass a partial search off as a complete one.
    throw UsageError(
        "the exhaustive search met 2^30 invalid configurations in a row; use the default strategy, or split "
        "the constraints into conditions on a few parameters each");
  }

  std::size_t next_ = 0;
  std::optional<detail::search::Enumerator> enumerator_;
};

}  // namespace

std::shared_ptr<SearchStrategy> make_strategy(std::string_view name) {
  if (name == "default") return std::make_shared<detail::search::DefaultStrategy>();
  if (name == "random") return std::make_shared<RandomStrategy>();
  if (name == "exhaustive") return std::make_shared<ExhaustiveStrategy>();
  throw UsageError("there is no search strategy named '" + std::string(name) +
                   "'; choose default, random or exhaustive");
}

}  // namespace kiln
