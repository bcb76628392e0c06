#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include <rondo/os/datagram_socket.hpp>
#include <rondo/os/posix/message_batch.hpp>

// Many datagrams in one system call. Linux also carries a run of equal ones through its stack as one packet.
namespace rondo::inline RONDO_ABI::os {

inline result<descriptor> open_datagram_socket(int family, const datagram_settings& chosen) noexcept {
  result<descriptor> socket = open_plain_datagram_socket(family, chosen);
  if (socket) accept_runs(socket->native());
  return socket;
}

// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): a batch fills only the entries that it uses

/// One message of a batch: its peer, its bytes, and the size of its datagrams if there are several.
struct datagram_message {
  static constexpr socklen_t control_bytes = 128;  // with room for what a user turns on, such as timestamps

  msghdr header(socklen_t peer_size, socklen_t control_size) noexcept {
    msghdr made{};
    made.msg_name = peer_size != 0 ? &peer : nullptr;
    made.msg_namelen = peer_size;
    made.msg_iov = &bytes;
    made.msg_iovlen = 1;
    made.msg_control = control_size != 0 ? control.data() : nullptr;  // macOS refuses an empty one
    made.msg_controllen = control_size;
    return made;
  }

  sockaddr_in6 peer;
  iovec bytes;
  alignas(cmsghdr) std::array<char, control_bytes> control;
};

/// The runs of one `sendmmsg`.
class send_batch {
 public:
  /// How many datagrams of this size, which is not zero, can go as one packet.
  static constexpr std::uint32_t longest_run(std::size_t size) noexcept {
    return static_cast<std::uint32_t>(std::clamp<std::size_t>(longest_ipv4_datagram / size, 1, 64));
  }

  [[nodiscard]] bool full() const noexcept { return used_ == capacity; }
  [[nodiscard]] bool begins_with_run() const noexcept { return counts_[0] > 1; }

  void add(const datagram_run& run, const char* bytes) noexcept {
    datagram_message& message = messages_[used_];
    message.peer = run.peer.storage;
    message.bytes = {const_cast<char*>(bytes), run.bytes()};
    counts_[used_] = run.count;
    msghdr& header = headers_[used_++].msg_hdr;
    header = message.header(run.peer.size, run.count > 1 ? run_option_bytes : 0);
    if (run.count > 1) set_size_in_run(header, run.size);
  }

  /// How many datagrams the kernel has taken. An error is that of the first run.
  result<std::size_t> send(int socket) noexcept {
    const result<int> sent = retry("sendmmsg", [&] { return send_messages(socket, headers_.data(), used_); });
    if (!sent) return sent.error();
    std::size_t datagrams = 0;
    for (const std::uint32_t count : std::span{counts_}.first(static_cast<std::size_t>(*sent)))
      datagrams += count;
    return datagrams;
  }

 private:
  static constexpr unsigned capacity = 64;

  std::array<batch_entry, capacity> headers_;
  std::array<datagram_message, capacity> messages_;
  std::array<std::uint32_t, capacity> counts_;
  unsigned used_ = 0;
};

/// What one `recvmmsg` brings. Each call must be given the same room.
class receive_batch {
 public:
  static constexpr std::size_t capacity = 16;
  static constexpr std::size_t message_bytes = 65536;  // with less, the end of a run would be lost

  /// Takes as many messages as fit in `room`, and calls `found` with each run and its bytes.
  result<> receive(int socket, std::span<char> room,
                   std::invocable<const datagram_run&, const char*> auto found) noexcept {
    const auto most = static_cast<unsigned>((std::min)(room.size() / message_bytes, capacity));
    for (unsigned index = 0; index < (std::min)(used_, most); ++index) {
      datagram_message& message = messages_[index];
      message.peer = {};
      message.bytes = {&room[index * message_bytes], message_bytes};
      headers_[index].msg_hdr = message.header(sizeof message.peer, datagram_message::control_bytes);
    }
    const result<int> got =
        retry("recvmmsg", [&] { return receive_messages(socket, headers_.data(), most); });
    used_ = static_cast<unsigned>(got.value_or(0));
    if (!got) return got.error();
    for (std::size_t index = 0; index < used_; ++index) split(index, found);
    return {};
  }

 private:
  // The last datagram of a message may be shorter than the others.
  void split(std::size_t index, auto& found) noexcept {
    msghdr& header = headers_[index].msg_hdr;
    const endpoint peer{messages_[index].peer, header.msg_namelen};
    const auto* const bytes = static_cast<const char*>(messages_[index].bytes.iov_base);
    const unsigned length = headers_[index].msg_len;
    const std::uint16_t size = size_in_run(header);
    const datagram_run whole{peer, size != 0 ? length / size : 0, size};
    const auto rest = static_cast<std::uint16_t>(std::min<std::size_t>(length - whole.bytes(), UINT16_MAX));
    const bool truncated = (header.msg_flags & MSG_TRUNC) != 0;
    if (whole.count != 0) found(whole, bytes);
    if (whole.count == 0 || rest != 0 || truncated)
      found(datagram_run{peer, 1, rest, truncated}, bytes + whole.bytes());
  }

  std::array<batch_entry, capacity> headers_;
  std::array<datagram_message, capacity> messages_;
  unsigned used_ = capacity;  // so many entries are to be filled in again
};

// NOLINTEND(cppcoreguidelines-pro-type-member-init)

}  // namespace rondo::inline RONDO_ABI::os
