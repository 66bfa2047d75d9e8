// os/channel.hpp on Linux. It uses sockets, since writing to a closed pipe would raise SIGPIPE in the host.
#include "os/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "os/linux/calls.hpp"

namespace kiln::detail::os {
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
  int ends[2]{};
  checked("socketpair", [&] { return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); });
  return {Channel(Handle(ends[0])), Channel(Handle(ends[1]))};
}

void Channel::send(std::string_view message) const {
  const auto size = static_cast<std::uint32_t>(message.size());
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(message);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count =
        uninterrupted([&] { return ::send(descriptor(*this), rest.data(), rest.size(), MSG_NOSIGNAL); });
    if (count <= 0) return;
    rest.remove_prefix(count);
  }
}

std::optional<std::string> Channel::receive() const {
  std::uint32_t size = 0;
  if (!receive_all(descriptor(*this), std::as_writable_bytes(std::span(&size, 1)))) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_all(descriptor(*this), std::as_writable_bytes(std::span(message)))) return std::nullopt;
  return message;
}

void Channel::hang_up() const { shutdown(descriptor(*this), SHUT_RDWR); }

std::vector<bool> wait_for_any(const std::vector<const Channel*>& channels, std::chrono::milliseconds limit) {
  std::vector<pollfd> polled(channels.size());
  for (std::size_t i = 0; i < polled.size(); ++i)
    polled[i] = {channels[i] ? descriptor(*channels[i]) : -1, POLLIN, 0};
  // A signal restarts the wait with only the time that is left, or a fast timer would keep it from ending.
  const auto deadline = std::chrono::steady_clock::now() + limit;
  uninterrupted([&] {
    const auto left = ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    return poll(polled.data(), polled.size(), std::max(0, static_cast<int>(left.count())));
  });
  std::vector<bool> ready(polled.size());
  std::transform(polled.begin(), polled.end(), ready.begin(),
                 [](const pollfd& one) { return one.revents != 0; });
  return ready;
}

}  // namespace kiln::detail::os
