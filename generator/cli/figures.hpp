#pragma once

#include <array>
#include <iomanip>
#include <sstream>
#include <string>

#include "tune/figures.hpp"

namespace kiln::cli {

using detail::tuning::decimal;
using detail::tuning::duration_text;
using detail::tuning::rounded_text;
using detail::tuning::shortened;

/// Such as "1.5 MiB".
inline std::string in_binary_units(std::size_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  std::ostringstream text;
  text << std::setprecision(4) << amount << ' ' << units[unit];
  return text.str();
}

}  // namespace kiln::cli
