// Passes Kiln's log messages to spdlog.
#include "runtime/log.hpp"

#include <spdlog/spdlog.h>

#include <array>

namespace kiln::detail {

void write_log(LogLevel level, std::string_view message) {
  constexpr std::array levels{spdlog::level::trace, spdlog::level::debug, spdlog::level::info,
                              spdlog::level::warn};
  // Looked up each time, so that the host can replace or drop it whenever it likes.
  if (const auto logger = spdlog::get("kiln")) {
    logger->log(levels[static_cast<std::size_t>(level)],
                spdlog::string_view_t(message.data(), message.size()));
  }
}

}  // namespace kiln::detail
