// Cuts a channel's bytes into messages, each of which follows its length.
#include "os/channel.hpp"

namespace kiln::detail::os {

void Channel::send(std::string_view message) const {
  const auto size = static_cast<std::uint32_t>(message.size());
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(message);
  for (std::string_view rest = frame; !rest.empty();) {
    const std::size_t count = send_some(rest);
    if (count == 0) return;
    rest.remove_prefix(count);
  }
}

std::optional<std::string> Channel::receive() const {
  const auto receive_all = [this](std::span<std::byte> rest) {
    for (std::size_t count = 1; count != 0 && !rest.empty(); rest = rest.subspan(count))
      count = receive_some(rest);
    return rest.empty();
  };
  std::uint32_t size = 0;
  if (!receive_all(std::as_writable_bytes(std::span(&size, 1)))) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_all(std::as_writable_bytes(std::span(message)))) return std::nullopt;
  return message;
}

}  // namespace kiln::detail::os
