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
  /// Ends the connection, which wakes whoever waits on the other end.
  void hang_up();

 private:
  // Each waits until it has passed some bytes, and returns their number, or 0 if the other end is gone.
  [[nodiscard]] std::size_t send_some(std::string_view bytes) const;
  [[nodiscard]] std::size_t receive_some(std::span<std::byte> into) const;
};

/// Waits until `receive` would return at once for some of the channels, and says for which. Nulls are
/// skipped.
std::vector<bool> wait_for_any(const std::vector<const Channel*>& channels, std::chrono::milliseconds limit);

}  // namespace kiln::detail::os
