#include <kiln/ir/error.hpp>

#include "tune/search/enumerator.hpp"
#include "tune/search/strategies.hpp"

namespace kiln::detail::search {
namespace {

class ExhaustiveStrategy final : public SearchStrategy {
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
  std::optional<Enumerator> enumerator_;
};

}  // namespace

std::shared_ptr<SearchStrategy> exhaustive_strategy() { return std::make_shared<ExhaustiveStrategy>(); }

}  // namespace kiln::detail::search
