// os/channel.hpp on Windows. It uses named pipes, since only those carry both ways and can be waited for.
#include "os/channel.hpp"

#include <algorithm>
#include <list>

#include "os/windows/calls.hpp"

namespace kiln::detail::os {
namespace {

/// One read or write on a pipe. If it has not ended, it is cancelled with this object.
class Transfer {
 public:
  /// `start` is ReadFile or WriteFile.
  Transfer(const Channel& pipe, const auto& start, auto* data, std::size_t bytes) : pipe_(raw(pipe)) {
    state_.hEvent = raw(ended_);
    is_started_ =
        start(pipe_, data, piece_of(bytes), nullptr, &state_) != FALSE || GetLastError() == ERROR_IO_PENDING;
    if (!is_started_) SetEvent(raw(ended_));
  }
  Transfer(const Transfer&) = delete;
  ~Transfer() {
    if (is_started_) CancelIoEx(pipe_, &state_);
    wait();
  }

  [[nodiscard]] HANDLE ended() const { return raw(ended_); }
  /// Returns the number of bytes, which is 0 after a failure.
  std::size_t wait() {
    DWORD count = 0;
    return std::exchange(is_started_, false) && GetOverlappedResult(pipe_, &state_, &count, TRUE) != FALSE
               ? count
               : 0;
  }

 private:
  HANDLE pipe_;
  Handle ended_ = own("CreateEvent", CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED state_{};
  bool is_started_ = false;
};

bool is_ready(const Channel* channel) {
  DWORD bytes = 0;
  return channel != nullptr &&
         (PeekNamedPipe(raw(*channel), nullptr, 0, nullptr, &bytes, nullptr) == FALSE || bytes != 0);
}

}  // namespace

// The pipe takes one client, so no other process can join it without making this call fail.
std::pair<Channel, Channel> Channel::pair() {
  const std::wstring name = LR"(\\.\pipe\)" + random_name();
  constexpr DWORD buffer_bytes = 1 << 18;
  Channel server(
      own("CreateNamedPipe",
          CreateNamedPipeW(name.c_str(),
                           PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE | FILE_FLAG_OVERLAPPED,
                           PIPE_REJECT_REMOTE_CLIENTS, 1, buffer_bytes, buffer_bytes, 0, nullptr)));
  Channel client(own("CreateFile", CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                               OPEN_EXISTING, FILE_FLAG_OVERLAPPED, nullptr)));
  return {std::move(server), std::move(client)};
}

std::size_t Channel::send_some(std::string_view bytes) const {
  return Transfer(*this, WriteFile, bytes.data(), bytes.size()).wait();
}

std::size_t Channel::receive_some(std::span<std::byte> into) const {
  return Transfer(*this, ReadFile, into.data(), into.size()).wait();
}

void Channel::hang_up() { const Handle closed(std::move(*this)); }

std::vector<bool> wait_for_any(const std::vector<const Channel*>& channels, std::chrono::milliseconds limit) {
  {
    // A read of no bytes ends when there are some. Channels beyond the system's limit wait for the others.
    char nothing = 0;
    std::list<Transfer> reads;
    std::vector<HANDLE> events;
    for (const Channel* channel : channels) {
      if (channel != nullptr && events.size() < MAXIMUM_WAIT_OBJECTS)
        events.push_back(reads.emplace_back(*channel, ReadFile, &nothing, 0).ended());
    }
    const auto milliseconds = static_cast<DWORD>(limit.count());
    if (events.empty()) {
      Sleep(milliseconds);
    } else {
      WaitForMultipleObjects(static_cast<DWORD>(events.size()), events.data(), FALSE, milliseconds);
    }
  }
  std::vector<bool> ready(channels.size());
  std::transform(channels.begin(), channels.end(), ready.begin(), is_ready);
  return ready;
}

}  // namespace kiln::detail::os
