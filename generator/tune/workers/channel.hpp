#pragma once

#include "io/descriptor.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kiln::detail::tuning {

/// One end of a connection that carries whole messages.
class Channel {
 public:
  explicit Channel(Descriptor socket) noexcept : socket_(std::move(socket)) {}
  static std::pair<Channel, Channel> pair();

  /// Does nothing if the other end is gone, which the next `receive` shows.
  void send(std::string_view message) const;
  /// Waits for a message. Returns nothing if the other end is gone.
  [[nodiscard]] std::optional<std::string> receive() const;
  void hang_up() const;
  [[nodiscard]] int descriptor() const noexcept { return socket_.get(); }

 private:
  Descriptor socket_;
};

}  // namespace kiln::detail::tuning
