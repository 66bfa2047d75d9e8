#pragma once

#include <kiln/tune/strategy.hpp>

namespace kiln::detail::search {

std::shared_ptr<SearchStrategy> bayesian_strategy();
std::shared_ptr<SearchStrategy> exhaustive_strategy();
std::shared_ptr<SearchStrategy> random_strategy();

}  // namespace kiln::detail::search
