#pragma once

#include <kiln/tune/domain.hpp>
#include <kiln/tune/space.hpp>

#include <optional>
#include <vector>

namespace kiln::detail::tuning {

/// The space as a strategy sees it; or if there are any, only the given points of it.
SearchDomain domain_of(const ErasedSpace& space, const std::vector<SearchPoint>& only = {});

std::vector<int> values_at(const ErasedSpace& space, const SearchPoint& point);

/// Nothing unless the space contains the configuration.
std::optional<SearchPoint> point_of(const ErasedSpace& space, const Configuration& configuration);

// These two throw a `UsageError` if there is no such point.
SearchPoint required_point(const ErasedSpace& space, const Configuration& configuration);
SearchPoint default_point(const ErasedSpace& space);

}  // namespace kiln::detail::tuning
