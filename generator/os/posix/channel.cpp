// os/channel.hpp on POSIX systems. It uses sockets, since writing to a closed pipe would raise SIGPIPE in the
// host.
#include "os/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "os/posix/calls.hpp"

namespace kiln::detail::os {

std::size_t Channel::send_some(std::string_view bytes) const {
  const auto call = [&] { return ::send(descriptor(*this), bytes.data(), bytes.size(), MSG_NOSIGNAL); };
  return std::max<ssize_t>(uninterrupted(call), 0);
}

std::size_t Channel::receive_some(std::span<std::byte> into) const {
  const auto call = [&] { return recv(descriptor(*this), into.data(), into.size(), 0); };
  return std::max<ssize_t>(uninterrupted(call), 0);
}

// Closing it would not do, since a child that the host has forked may hold a copy.
void Channel::hang_up() { shutdown(descriptor(*this), SHUT_RDWR); }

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
