#include "tune/search/strategies.hpp"

namespace kiln::detail::search {
namespace {

class RandomStrategy final : public SearchStrategy {
  std::optional<SearchPoint> propose() override { return random_new_point(); }
};

}  // namespace

std::shared_ptr<SearchStrategy> random_strategy() { return std::make_shared<RandomStrategy>(); }

}  // namespace kiln::detail::search
