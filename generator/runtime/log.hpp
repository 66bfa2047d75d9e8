// Writes to the spdlog logger named `kiln`, if the host has registered one.
#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::detail {

enum class LogLevel : std::uint8_t { trace, debug, info, warn };

void write_log(LogLevel level, std::string_view message);

}  // namespace kiln::detail
