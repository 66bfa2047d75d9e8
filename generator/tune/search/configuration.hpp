// Looks up a setting without throwing.
#pragma once

#include <kiln/tune/configuration.hpp>

namespace kiln::detail::tuning {

/// The value of a parameter, or `otherwise` if the configuration does not have it.
int value_or(const Configuration& configuration, std::string_view name, int otherwise) noexcept;

}  // namespace kiln::detail::tuning
