#include <kiln/ir/error.hpp>

#include "tune/search/enumerator.hpp"
#include "tune/search/strategies.hpp"

namespace kiln::detail::search {
namespace {

class ExhaustiveStrategy final : public SearchStrategy {
  void reset() override {
    next_ = 0;
    walk_.reset();
    if (!domain().size()) walk_.emplace(domain());
  }

  std::optional<SearchPoint> propose() override {
    if (!walk_) return next_ < domain().size() ? std::optional(domain()[next_++]) : std::nullopt;
    std::size_t tests = std::size_t{1} << 30;
    if (walk_->advance(tests)) return walk_->point();
    if (walk_->done()) return std::nullopt;
    // Ending here would pass a partial search off as a complete one.
    throw UsageError(
        "the exhaustive search met 2^30 invalid configurations in a row; use the default strategy, or split "
        "the constraints into conditions on a few parameters each");
  }

  std::size_t next_ = 0;
  std::optional<Walk> walk_;
};

}  // namespace

std::shared_ptr<SearchStrategy> exhaustive_strategy() { return std::make_shared<ExhaustiveStrategy>(); }

}  // namespace kiln::detail::search
