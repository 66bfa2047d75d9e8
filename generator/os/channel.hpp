// A connection that carries whole messages between two threads or processes.
#pragma once

#include <vector>

#include "os/file.hpp"

namespace kiln::detail::os {

/// One end of a connection.
class Channel : public Handle {
 public:
  explicit Channel(Handle handle) noexcept : Handle(std::move(handle)) {}
  static std::pair<Channel, Channel> pair();

  /// Does nothing if the other end is gone, which the next `receive` shows.
  void send(std::string_view message) const;
  /// Waits for a message. Returns nothing if the other end is gone.
  [[nodiscard]] std::optional<std::string> receive() const;
  /// Ends the connection, even while another thread waits on it.
  void hang_up() const;
};

/// Waits until `receive` would return at once for some of the channels, and says for which. Nulls are
/// skipped.
std::vector<bool> wait_for_any(const std::vector<const Channel*>& channels, std::chrono::milliseconds limit);

}  // namespace kiln::detail::os
