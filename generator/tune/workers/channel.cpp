#include "tune/workers/channel.hpp"

#include "tune/system_errors.hpp"

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <span>

namespace kiln::detail::tuning {
namespace {

bool receive_all(int socket, std::span<std::byte> rest) {
  while (!rest.empty()) {
    const ssize_t count = uninterrupted([&] { return recv(socket, rest.data(), rest.size(), 0); });
    if (count <= 0) return false;
    rest = rest.subspan(count);
  }
  return true;
}

}  // namespace

std::pair<Channel, Channel> Channel::pair() {
  std::array<int, 2> ends{};
  succeeded(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connecting to a worker");
  return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

void Channel::send(std::string_view message) const {
  const auto size = static_cast<std::uint32_t>(message.size());
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(message);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count =
        uninterrupted([&] { return ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL); });
    if (count <= 0) return;
    rest.remove_prefix(count);
  }
}

std::optional<std::string> Channel::receive() const {
  std::uint32_t size = 0;
  if (!receive_all(socket_.get(), std::as_writable_bytes(std::span(&size, 1)))) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_all(socket_.get(), std::as_writable_bytes(std::span(message)))) return std::nullopt;
  return message;
}

void Channel::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace kiln::detail::tuning
